package install

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/parallel"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/source"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/skill"
)

// A desk is a shelf as one command finds it.
type desk struct {
	Shelf
	reader  shelf.Desk
	lock    origin.Lock
	entries []*shelf.Entry
}

func (m *Manager) open(ctx context.Context, s Shelf) (*desk, error) {
	if err := m.settle(ctx, s); err != nil {
		return nil, err
	}
	d := &desk{Shelf: s, reader: m.Gate.Reader(s.Place)}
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
	if d.LockFile != "" && r != nil {
		s.Locked = new(*r)
		s.Locked.Author = ""
	}
	return s
}

// eachShelf plans something for named skills, each on the highest shelf that has
// it, or for every installed skill. With anySkill, hand-written ones count too.
func (m *Manager) eachShelf(ctx context.Context, names []string, anySkill bool, action string, opts Options, plan planner) (*Report, error) {
	return m.onShelves(ctx, m.Shelves, names, anySkill, action, opts, plan)
}

// A planner fills in one skill's outcome.
type planner func(d *desk, name string, o *Outcome) error

func (m *Manager) onShelves(ctx context.Context, shelves []Shelf, names []string, anySkill bool, action string, opts Options, plan planner) (*Report, error) {
	all, left := &Report{Skills: []*Outcome{}}, make([]string, len(names))
	for i, name := range names {
		left[i] = skill.Slug(name)
	}
	for _, s := range shelves {
		if len(names) > 0 && len(left) == 0 {
			break
		}
		d, err := m.open(ctx, s)
		if err != nil {
			return all, err
		}
		here := d.installed()
		if len(names) > 0 {
			here, left = d.choose(here, left, anySkill)
		}
		outcomes := make([]*Outcome, len(here))
		parallel.Each(len(here), func(i int) {
			outcomes[i] = d.outcome(here[i])
			if err := plan(d, here[i], outcomes[i]); err != nil {
				outcomes[i].fail(Failed, err)
			}
		})
		report, err := m.apply(ctx, d, action, outcomes, opts)
		if all.Add(report); err != nil {
			return all, err
		}
	}
	for _, name := range left {
		all.Skills = append(all.Skills, (&Outcome{Name: name, DryRun: opts.DryRun && !opts.looking}).fail(Failed, errNotHere(anySkill)))
	}
	return all, nil
}

func errNotHere(anySkill bool) error {
	if anySkill {
		return notFoundf("no folder that knack writes has a skill of that name; 'knack why NAME' says where one is")
	}
	return notFoundf("no skill of that name was installed by knack; 'knack import' adopts those of other installers")
}

// choose divides names into those that this shelf has, by their records' names, and the rest.
func (d *desk) choose(installed, names []string, anySkill bool) (here, rest []string) {
	for _, name := range names {
		if i := slices.IndexFunc(d.entries, func(e *shelf.Entry) bool { return e.Name == name }); i >= 0 && !slices.Contains(installed, name) {
			if recorded := gate.NameAt(d.entries[i]); anySkill || slices.Contains(installed, recorded) {
				here = append(here, recorded)
				continue
			}
		}
		if slices.Contains(installed, name) || anySkill && name != "" && d.reader.Has(name) {
			here = append(here, name)
		} else {
			rest = append(rest, name)
		}
	}
	slices.Sort(here)
	return slices.Compact(here), rest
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
