package source

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
)

// downloadsAtOnce bounds how many of a skill's files are asked of one server at a time.
const downloadsAtOnce = 6

// loadListedFiles downloads a skill of the older index at base. That index names each file, which lies in a folder
// of the skill's name beside it, and has no digests.
func (f *Fetcher) loadListedFiles(ctx context.Context, base *url.URL, entry indexEntry) (*tree.Tree, error) {
	spec := Spec{Kind: WellKnown, Location: base.String()}
	files, err := f.downloadListedFiles(ctx, base, entry)
	if err != nil {
		return nil, fetchFailure(ctx, spec, err)
	}
	found, err := f.skillAmong(ctx, spec, f.openFS(files.FS(), entry.Name), entry.Name)
	if err != nil {
		return nil, fetchFailure(ctx, spec, err)
	}
	return found.Load(ctx)
}

func (f *Fetcher) downloadListedFiles(ctx context.Context, base *url.URL, entry indexEntry) (*tree.Tree, error) {
	names, err := f.listedFiles(entry)
	if err != nil {
		return nil, err
	}

	var mu sync.Mutex
	var files []tree.File
	budget := tree.Budget{Limits: f.Limits}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(downloadsAtOnce)
	for _, name := range names {
		group.Go(func() error {
			address := *base
			address.Path = path.Join(path.Dir(base.Path), entry.Name, name)
			address.RawPath = ""

			content, err := f.get(ctx, address.String())
			if err == nil && layout.IsEntry(name) {
				err = checkMarkdown(content, name)
			}
			if err != nil {
				return fmt.Errorf("%s/%s: %w", entry.Name, name, err)
			}

			mu.Lock()
			defer mu.Unlock()
			files = append(files, tree.Plain(name, content, false))
			return budget.Spend(int64(len(content)))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return tree.New(files)
}

// listedFiles returns the paths of an entry's files, and refuses an entry that is not a skill within the limits.
func (f *Fetcher) listedFiles(entry indexEntry) ([]string, error) {
	if !fs.ValidPath(entry.Name) || strings.Contains(entry.Name, "/") {
		return nil, fmt.Errorf("the index gives the name %.80q, which is not that of a folder", entry.Name)
	}

	var names []string
	budget := tree.Budget{Limits: f.Limits}
	for _, listed := range entry.Files {
		name := strings.TrimPrefix(listed, "./")
		if !fs.ValidPath(name) || name == "." || !layout.IsPortable(name) {
			return nil, fmt.Errorf("the index lists the file %.80q, which is not within the skill", listed)
		}
		if err := budget.Spend(0); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	if !slices.ContainsFunc(names, layout.IsEntry) {
		return nil, fmt.Errorf("the index lists no %s for %s; tell its publisher", layout.Entry, entry.Name)
	}

	slices.Sort(names)
	return slices.Compact(names), nil
}
