package install

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// An openShelf is a shelf as one command finds it, with the operation that collects the command's changes.
type openShelf struct {
	Shelf
	reader    shelf.Reader
	operation gate.Operation
	lock      origin.Lock
	entries   []*shelf.Entry
	action    gate.Action
	company   *company
}

// open settles any change that a crash cut off, and reads a shelf's skills and its lock.
func (m *Manager) open(ctx context.Context, s Shelf, action gate.Action) (*openShelf, error) {
	if err := m.settle(ctx, s); err != nil {
		return nil, err
	}

	d := m.forReading(s)
	d.operation = m.Gate.Begin(m.Actor, s.Ref, action)
	d.action = action
	d.company = m.newCompany(ctx)
	listing, err := d.reader.List(ctx, false)
	if err != nil {
		return nil, err
	}
	d.entries = listing.Entries
	d.lock, err = d.reader.ReadLock()
	return d, err
}

// forReading returns a shelf with only its reader, for looking up records.
func (m *Manager) forReading(s Shelf) *openShelf {
	return &openShelf{Shelf: s, reader: m.Gate.Reader(s.Ref)}
}

// specOf is the inverse of recordOf, for the latest version.
func (d *openShelf) specOf(r *origin.Record) source.Spec {
	spec := source.Spec{Kind: source.Kind(r.Kind), Location: r.Source, Ref: r.Ref, Path: r.Path}
	if spec.Kind == source.Path && !filepath.IsAbs(r.Source) {
		spec.Location = filepath.Join(d.Root(), filepath.FromSlash(r.Source))
	}
	return spec.At(r.Tag)
}

// state returns files with a record, which goes in the receipt and in any lock.
func (d *openShelf) state(files *tree.Tree, r *origin.Record) shelf.State {
	s := shelf.State{Tree: files, Origin: shelf.Origin{Receipt: r}}
	if d.LockFile() != "" && r != nil {
		locked := *r
		locked.Author = ""
		s.Locked = &locked
	}
	return s
}

// entriesNamed returns the skills on the shelf that have a name, whatever their folders are called.
func (d *openShelf) entriesNamed(name string) []*shelf.Entry {
	var named []*shelf.Entry
	for _, entry := range d.entries {
		if entry.Name == name {
			named = append(named, entry)
		}
	}
	return named
}

// A planner fills in one skill's outcome.
type planner func(d *openShelf, name string, o *Outcome) error

// onShelves plans and applies a change to named skills, each on the highest shelf where it is
// installed, or without names to every installed skill.
func (m *Manager) onShelves(
	ctx context.Context, shelves []Shelf, names []string, action gate.Action, opts Options, plan planner,
) (*Report, error) {
	all := &Report{Skills: []*Outcome{}}
	remaining, err := m.resolveNames(ctx, shelves, names)
	if err != nil {
		return all, err
	}

	for _, s := range shelves {
		if len(names) > 0 && len(remaining) == 0 {
			break
		}
		d, err := m.open(ctx, s, action)
		if err != nil && s.Package != "" && ctx.Err() == nil {
			all.Skills = append(all.Skills, unopenedPackage(s, err)) // the other packages do not depend on it
			continue
		}
		if err != nil {
			return all, err
		}

		here := d.installed()
		if len(names) > 0 {
			here, remaining = d.chooseInstalled(here, remaining)
		}
		members := make([]*member, len(here))
		for i, name := range here {
			members[i] = &member{name: name, plan: func(o *Outcome) error { return plan(d, name, o) }}
		}

		if opts.joining != nil {
			members, remaining = m.addJoiners(ctx, d, opts, plan, members, remaining)
		}

		report, err := m.apply(ctx, d, m.planAll(ctx, d, "Checking", members, opts), opts)
		all.Add(report)
		if err != nil {
			return all, err
		}
	}

	for _, missing := range remaining {
		outcome := &Outcome{Name: missing.name, DryRun: opts.DryRun && !opts.readOnly}
		outcome.fail(Failed, fault.Hintf(notFoundf("no skill of that name was installed by knack"),
			"'knack import' adopts those of other installers"))
		all.Skills = append(all.Skills, outcome)
	}
	return all, nil
}

// installed returns the names that have a source's receipt, or are in the lock.
func (d *openShelf) installed() []string {
	names := slices.DeleteFunc(d.reader.Receipts(), func(name string) bool {
		r := d.reader.Receipt(name)
		return r != nil && !r.HasSource()
	})
	for name := range d.lock {
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
