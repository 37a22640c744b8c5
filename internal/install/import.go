package install

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// Import adopts the skills in a skills-lock.json or a Pepe folder. With no path, it adopts
// the skills that other installers have put beside a shelf.
func (m *Manager) Import(ctx context.Context, s Shelf, from string, opts Options) (*Report, error) {
	d, err := m.open(ctx, s, gate.Import)
	if err != nil {
		return nil, err
	}
	candidates, err := m.findCandidates(ctx, d, from)
	if err != nil {
		return nil, err
	}
	if len(candidates) == 0 {
		return nil, fault.Invalidf("there is nothing to import; " +
			"give a skills-lock.json, or a Pepe folder such as ~/.pepe")
	}

	var outcomes []*Outcome
	seen := map[string]bool{}
	count := m.counter("Importing", len(candidates))
	for _, candidate := range candidates {
		count(candidate.name)
		if seen[candidate.name] {
			continue
		}
		seen[candidate.name] = true

		o := d.outcome(candidate.name)
		if err := m.planImport(ctx, d, candidate, opts, o); err != nil {
			o.fail(Failed, err)
		}
		outcomes = append(outcomes, o)
	}
	return m.apply(ctx, d, outcomes, opts)
}

func (m *Manager) planImport(ctx context.Context, d *openShelf, c importCandidate, opts Options, o *Outcome) error {
	old, err := d.reader.Read(c.name, c.name, d.lock)
	if err != nil {
		return err
	}
	o.Status = Current

	misread := errors.Is(m.checkImportedSource(d, c.name, old.Known()), ErrMisreadSource)
	// A copy's receipt names no source, and the other installer may know it.
	recorded := old.Known() != nil && old.Known().Kind != origin.Copied
	if recorded && !misread {
		return m.planLockingCommit(ctx, d, c, old, o)
	}
	if c.sourceErr != nil {
		o.fail(Refused, fmt.Errorf("%w; it was not imported, "+
			"but 'knack install --force %s --source SOURCE' takes it over", c.sourceErr, c.name))
		return nil //nolint:nilerr // the outcome holds the refusal
	}

	inSource := filepath.Join(c.source.Location, filepath.FromSlash(c.source.Path))
	if !misread && c.source.Kind == source.Path && old.Tree.IsLink() && sameFile(o.Path, inSource) {
		warning := "it is a link to " + inSource + ", so it is always up to date, and was left as it is"
		o.Warnings = append(o.Warnings, warning)
		return nil
	}
	if c.path != "" {
		return m.planAdoption(ctx, d, c, old, opts, o)
	}

	// The skill is only on the other installer's record, so it is fetched, under the recorded name.
	pick, err := m.pickFrom(ctx, d.Shelf, c.source, c.name, false)
	if err != nil {
		return err
	}
	renamed := *pick.Skill
	renamed.Name = c.name
	pick.Skill = &renamed
	return m.planInstall(ctx, d, pick, opts, o)
}

// planAdoption takes a candidate's files as they are on disk, and records their source if they have one.
func (m *Manager) planAdoption(
	ctx context.Context, d *openShelf, c importCandidate, old shelf.State, opts Options, o *Outcome,
) error {
	hasSource := c.source.Location != ""
	files := old.Tree

	var err error
	if !sameFile(c.path, o.Path) {
		files, err = m.Fetcher.Read(ctx, c.path)
		if err != nil {
			return err
		}
		identical := old.Tree != nil && old.Tree.Revision() == files.Revision()
		if identical && !hasSource {
			return nil
		}
		if old.Tree != nil && !identical && !opts.Force {
			o.fail(Refused, fault.Invalidf("%s is another skill of that name; "+
				"--force replaces it, and keeps it in history", o.Path))
			return nil
		}
	}

	var record *origin.Record
	if hasSource {
		files, record = m.traceImport(ctx, d, c, files, o)

		linked := &origin.Record{Clients: m.linkedClients(d.Shelf, c.name)}
		record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, linked)
		if err != nil {
			return err
		}
	}

	o.Status = Imported
	return m.check(ctx, d, shelf.Change{Path: c.name, Name: c.name, Old: old, New: d.state(files, record)}, o)
}

// traceImport returns the record for a candidate's files, and the files to keep. If the source has the version that
// they came from, that version is recorded, and only a person's edits remain as differences from it.
func (m *Manager) traceImport(
	ctx context.Context, d *openShelf, c importCandidate, found *tree.Tree, o *Outcome,
) (*tree.Tree, *origin.Record) {
	isUntouched := c.untouched != nil && c.untouched(found)
	isRepository := c.source.Kind == source.Git

	// Only a repository has a commit to learn. The hub is not asked, as only Pepe's skills come from there.
	if found.IsFolder() && (isRepository || !isUntouched && c.source.Kind != source.Hub) {
		base, err := m.findImportedBase(ctx, d.Shelf, c, found)
		switch {
		case base != nil:
			o.upstream = base.files
			return base.withoutInstallerMarks(found), m.recordOf(d, base.spec, base.files)
		case isRepository && err != nil:
			o.Warnings = append(o.Warnings, "no commit is locked until you import it again; "+err.Error())
		case isRepository:
			o.Warnings = append(o.Warnings, "no commit is locked, since none of its source's has these files")
		}
	}

	record := m.recordOf(d, c.source, found)
	record.Adopted = !isUntouched
	return found, record
}

// planLockingCommit completes the record of a skill that was imported while its commit could not be found.
func (m *Manager) planLockingCommit(
	ctx context.Context, d *openShelf, c importCandidate, old shelf.State, o *Outcome,
) error {
	known := old.Known()
	if known.IsPatched() {
		return nil // tracing the files would take the patch for an edit
	}
	if old.Tree == nil || known.Commit != "" || c.source.Kind != source.Git || !c.source.SameAs(d.specOf(known)) {
		return nil
	}
	files, record := m.traceImport(ctx, d, c, old.Tree, o)
	if record.Commit == "" {
		return nil
	}

	record.Clients = known.Clients
	o.Status = Imported
	return m.check(ctx, d, shelf.Change{Path: c.name, Name: c.name, Old: old, New: d.state(files, record)}, o)
}
