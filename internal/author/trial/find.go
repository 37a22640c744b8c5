package trial

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

// A Finder turns what a person has named into the subjects of a test, each with the trust that it has.
type Finder struct {
	Catalogs *stack.Catalogs
	Catalog  *catalog.Catalog // the agent's
	Store    *store.Store
	Archives blob.Store
}

// A Found is a subject, and where it lies.
type Found struct {
	Subject
	listed *catalog.Skill
}

// Find returns the skill that a name means or, if arg is a path, the one there.
func (f Finder) Find(ctx context.Context, arg string) (*Found, error) {
	isPath := strings.ContainsAny(arg, `/\`) || strings.HasPrefix(arg, ".") ||
		disk.Exists(filepath.Join(arg, layout.Entry)) || layout.IsMarkdown(arg) && disk.Exists(arg)
	if isPath {
		return f.atPath(ctx, arg)
	}

	view, err := f.Catalog.Rescan(ctx, arg)
	if err != nil {
		return nil, err
	}
	listed, err := view.FindToInspect(arg)
	if err != nil {
		return nil, err
	}
	return f.read(listed)
}

func (f Finder) atPath(ctx context.Context, path string) (*Found, error) {
	if !disk.Exists(path) {
		return nil, fault.NotFoundf("there is no skill at %s", path)
	}
	targets, err := author.AtPath(ctx, path, shelf.Options{Limits: f.Catalog.Settings().Limits})
	if err != nil {
		return nil, err
	}
	if len(targets) > 1 {
		return nil, fault.Invalidf("%s holds %d skills; name one, such as %s", path, len(targets), targets[0].Path)
	}
	opened, err := targets[0].Open()
	if err != nil {
		return nil, fault.Invalidf("cannot read %s: %w", path, err)
	}
	location, err := filepath.Abs(targets[0].Path)
	if err != nil {
		return nil, err
	}

	// Where the agent has this very folder, its catalog knows best how far to trust it.
	listed, err := listedAt(ctx, f.Catalog, opened.Name, location)
	if err != nil {
		return nil, err
	}
	if listed != nil {
		return f.read(listed)
	}
	return f.outsideCatalog(ctx, opened.Name, location)
}

func (f Finder) outsideCatalog(ctx context.Context, name, location string) (*Found, error) {
	folder := location
	if !disk.IsDir(folder) {
		folder = filepath.Dir(folder)
	}
	extended, err := f.Catalogs.WithFolder(f.Catalog, folder)
	if err != nil {
		return nil, err
	}
	listed, err := listedAt(ctx, extended, name, location)
	if err != nil {
		return nil, err
	}
	if listed == nil {
		return nil, fault.Invalidf("%s cannot be loaded; see why with: knack validate %[1]s", location)
	}

	found, err := f.read(listed)
	if err != nil {
		return nil, err
	}
	if found.Trust == catalog.Community {
		return nil, fmt.Errorf("%w, in the project that it is installed in", &UnreviewedError{Name: name})
	}
	return found, f.checkScan(ctx, found.Subject)
}

// listedAt returns the catalog's skill at a location, or nil.
func listedAt(ctx context.Context, skills *catalog.Catalog, name, location string) (*catalog.Skill, error) {
	view, err := skills.Rescan(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, listed := range view.Namesakes(name) {
		if disk.RealPath(listed.Location()) == disk.RealPath(location) {
			return listed, nil
		}
	}
	return nil, nil
}

func (f Finder) read(listed *catalog.Skill) (*Found, error) {
	files, _, err := listed.SharedTree()
	if err == nil {
		files, err = files.Plain(f.Catalog.Settings().Limits)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", listed.Location(), err)
	}
	return &Found{Subject: Subject{Name: listed.Name, Files: files, Trust: listed.Trust()}, listed: listed}, nil
}

// checkScan refuses dangerous files that no catalog has screened, unless a person has reviewed them.
func (f Finder) checkScan(ctx context.Context, s Subject) error {
	if s.Trust == catalog.Reviewed {
		return nil
	}
	report, err := scan.FS(ctx, s.Files.FS(), ".", scan.WithLimits(f.Catalog.Settings().Limits))
	if err != nil {
		return err
	}
	if report.Verdict == scan.Danger {
		return fault.Blockedf("%s is not run, because the scan's verdict is danger (%s); 'knack scan' shows more",
			strings.TrimSpace(s.Name+" "+s.Label), report.Findings[0].Rule)
	}
	return nil
}

// Others returns the agent's other skills that a model can load, and the names of those that are left out
// because they are unreviewed or cannot be read.
func (f Finder) Others(ctx context.Context, except ...string) (others []Subject, leftOut []string, err error) {
	view, err := f.Catalog.View(ctx)
	if err != nil {
		return nil, nil, err
	}
	for listed := range view.Visible(catalog.Model) {
		if slices.Contains(except, listed.Name) {
			continue
		}
		found, err := f.read(listed)
		if err != nil || found.Trust == catalog.Community {
			leftOut = append(leftOut, listed.Name)
			continue
		}
		others = append(others, found.Subject)
	}
	return others, leftOut, nil
}

// Cases reads the skill's cases or, if it has none, those of the plugin that it lies in. No review of a skill
// covers its plugin's files, so a third party's skill does not get them.
func (found *Found) Cases() (*Suite, error) {
	suite, err := CasesOf(found.Name, found.Files)
	if !errors.Is(err, ErrNoCases) || found.listed.IsThirdParty() {
		return suite, err
	}

	plugin := filepath.Dir(filepath.Dir(found.listed.Location()))
	cases := filepath.Join(plugin, casesFolder)
	if disk.Exists(filepath.Join(plugin, ".claude-plugin", "plugin.json")) && disk.IsDir(cases) {
		return CasesAt(found.Name, cases)
	}
	return nil, err
}
