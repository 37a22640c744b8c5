package trial

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// previous names the latest version in history that differs from today's.
const previous = "previous"

// Against returns the version that a skill is to be compared with. The argument is "previous", the number of an
// entry in history, a folder, or a revision of the git repository that the skill lies in.
func (f Finder) Against(ctx context.Context, current *Found, arg string) (*Subject, error) {
	entry, err := strconv.ParseInt(arg, 10, 64)
	isEntry := err == nil && entry > 0 && len(arg) < 7 // a longer number is the start of a commit's hash

	var files *tree.Tree
	label := arg
	switch {
	case arg == previous:
		label = "the previous version"
		files, err = f.inHistory(ctx, current, 0)
	case isEntry:
		label = "the version of history's entry " + arg
		files, err = f.inHistory(ctx, current, entry)
	case disk.Exists(arg):
		other, err := f.atPath(ctx, arg)
		if err != nil {
			return nil, err
		}
		other.Label = arg
		return &other.Subject, nil
	default:
		files, err = f.inGit(ctx, current, arg)
	}
	if err != nil {
		return nil, err
	}
	return f.earlier(ctx, current, files, label)
}

// earlier makes a subject of an earlier version. If a third party wrote it, it needs a review of its own.
func (f Finder) earlier(ctx context.Context, current *Found, files *tree.Tree, label string) (*Subject, error) {
	wasInstalled, err := f.Store.HasThirdParty(ctx, files.ID())
	if err != nil {
		return nil, err
	}
	grants, err := registry.Grants(ctx, f.Store)
	if err != nil {
		return nil, err
	}
	plain, err := files.Plain(f.Catalog.Settings().Limits)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", label, err)
	}

	s := &Subject{Name: current.Name, Files: plain, Trust: catalog.Local, Label: label}
	if wasInstalled || current.listed.IsThirdParty() {
		s.Trust = grants.For(f.Catalog.Settings().Agent, current.Name)[files.Digest().String()]
	}
	if s.Trust == "" {
		return nil, &UnreviewedError{Name: s.Name, Label: label}
	}
	return s, f.checkScan(ctx, *s)
}

// inHistory returns the skill as an entry left it or, for the entry 0, its latest version that is not today's.
func (f Finder) inHistory(ctx context.Context, current *Found, entry int64) (*tree.Tree, error) {
	const mostEntries = 50

	shelf := current.listed.Shelf.Path(".")
	history, err := f.Store.History(ctx, store.Filter{
		ID:      entry,
		Shelves: []string{shelf},
		Path:    current.listed.Path,
		Range:   store.Range{Limit: mostEntries},
	})
	if err != nil {
		return nil, err
	}

	var versions []string
	for _, op := range history {
		for _, change := range op.Changes {
			if change.Path == current.listed.Path {
				versions = append(versions, change.New.Tree, change.Old.Tree)
			}
		}
	}
	for _, id := range versions {
		if id == "" {
			continue
		}
		files, err := f.Archives.Get(id)
		if err != nil {
			return nil, err
		}
		shared, _, err := files.AsFolder().Shared("")
		if err != nil {
			return nil, err
		}
		if entry != 0 || shared.Digest() != current.Files.Digest() {
			return files, nil
		}
	}
	return nil, fault.NotFoundf("history has no such version of %s; see 'knack history %s', "+
		"or give --against a folder or a git revision", current.Name, text.ShellWord(current.Name))
}

// inGit reads the skill's folder at a revision. It contacts no remote.
func (f Finder) inGit(ctx context.Context, current *Found, revision string) (*tree.Tree, error) {
	const notFound = "%.80q is not a folder, an entry of history, \"previous\", or a git revision that has %s"

	dir := current.listed.Location()
	if !disk.IsDir(dir) || strings.HasPrefix(revision, "-") {
		return nil, fault.NotFoundf(notFound, revision, current.Name)
	}
	// From a folder of a repository, git archives only that folder.
	cmd := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "archive", "--format=zip", revision)
	cmd.Dir = dir
	archive, err := cmd.Output()
	if _, isRefusal := errors.AsType[*exec.ExitError](err); isRefusal || errors.Is(err, exec.ErrNotFound) {
		return nil, fault.NotFoundf(notFound, revision, current.Name)
	}
	if err != nil {
		return nil, err
	}
	return tree.Unpack(archive, f.Catalog.Settings().Limits)
}
