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
	"github.com/knack/knack/internal/storage/parallel"
)

// A desk is a shelf as one command finds it.
type desk struct {
	Shelf
	reader    shelf.Reader
	operation gate.Operation
	lock      origin.Lock
	entries   []*shelf.Entry
}

func (m *Manager) open(ctx context.Context, s Shelf, action gate.Action) (*desk, error) {
	if err := m.settle(ctx, s); err != nil {
		return nil, err
	}
	d := &desk{Shelf: s, reader: m.Gate.Reader(s.Ref), operation: m.Gate.Begin(m.Actor, s.Ref, action)}
	listing, err := d.reader.List(ctx, false)
	if err != nil {
		return nil, err
	}
	d.entries = listing.Entries
	d.lock, err = d.reader.ReadLock()
	return d, err
}

// specOf is the inverse of recordOf, for the latest version.
func (d *desk) specOf(r *origin.Record) source.Spec {
	spec := source.Spec{Kind: source.Kind(r.Kind), Location: r.Source, Ref: r.Ref, Path: r.Path}
	if spec.Kind == source.Path && !filepath.IsAbs(r.Source) {
		spec.Location = filepath.Join(d.Root(), filepath.FromSlash(r.Source))
	}
	return spec
}

// state is files with a record, in the receipt and in any lock.
func (d *desk) state(files *tree.Tree, r *origin.Record) shelf.State {
	s := shelf.State{Tree: files, Origin: shelf.Origin{Receipt: r}}
	if d.LockFile() != "" && r != nil {
		s.Locked = new(*r)
		s.Locked.Author = ""
	}
	return s
}

// eachShelf plans something for named skills, each on the highest shelf where it is installed,
// or without names for every installed skill.
func (m *Manager) eachShelf(ctx context.Context, names []string, action gate.Action, opts Options, plan planner) (*Report, error) {
	return m.onShelves(ctx, m.Shelves, names, action, opts, plan)
}

// A planner fills in one skill's outcome.
type planner func(d *desk, name string, o *Outcome) error

func (m *Manager) onShelves(ctx context.Context, shelves []Shelf, names []string, action gate.Action, opts Options, plan planner) (*Report, error) {
	all := &Report{Skills: []*Outcome{}}
	left, err := m.resolveNames(ctx, shelves, names)
	if err != nil {
		return all, err
	}

	for _, s := range shelves {
		if len(names) > 0 && len(left) == 0 {
			break
		}
		d, err := m.open(ctx, s, action)
		if err != nil {
			return all, err
		}

		here := d.installed()
		if len(names) > 0 {
			here, left = d.chooseInstalled(here, left)
		}
		outcomes := make([]*Outcome, len(here))
		parallel.Each(len(here), func(i int) {
			outcomes[i] = d.outcome(here[i])
			err := plan(d, here[i], outcomes[i])
			if err != nil {
				outcomes[i].fail(Failed, err)
			}
		})

		report, err := m.apply(ctx, d, outcomes, opts)
		all.Add(report)
		if err != nil {
			return all, err
		}
	}

	for _, missing := range left {
		outcome := &Outcome{Name: missing.name, DryRun: opts.DryRun && !opts.looking}
		outcome.fail(Failed, notFoundf("no skill of that name was installed by knack; 'knack import' adopts those of other installers"))
		all.Skills = append(all.Skills, outcome)
	}
	return all, nil
}

// installed returns the names that have a source's receipt, or are in the lock.
func (d *desk) installed() []string {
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
