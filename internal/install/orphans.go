package install

import (
	"context"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
)

// A needGraph is who needs whom on a shelf, once a command's changes are made.
type needGraph struct {
	records map[string]*origin.Record
	needs   map[string][]string // by a record, or by the header of any skill there
	leaving map[string]bool
}

// sweep removes the companions whose last user the outcomes take away, and says who still needs a skill that is
// removed. It returns the outcomes with those of the companions.
func (m *Manager) sweep(ctx context.Context, d *openShelf, outcomes []*Outcome) []*Outcome {
	released := releasedBy(outcomes)
	isRemoval := func(o *Outcome) bool { return o.Status == Removed }
	if len(released) == 0 && !slices.ContainsFunc(outcomes, isRemoval) {
		return outcomes
	}
	g := d.graphAfter(outcomes)

	// An edited companion stays, and then so does what it needs.
	candidates := g.reach(released)
	removals := map[string]*Outcome{}
	var kept []string
	for _, name := range g.orphans(candidates, nil) {
		o := m.planSweeping(ctx, d, name, g.records[name])
		removals[name] = o
		if o.Status != Removed {
			kept = append(kept, name)
		}
	}

	for _, name := range slices.Concat(kept, g.orphans(candidates, kept)) {
		o := removals[name]
		planned := slices.IndexFunc(outcomes, func(other *Outcome) bool { return other.Name == name })
		switch {
		case planned < 0:
			outcomes = append(outcomes, o)
		case o.Status == Removed:
			o.isCompanion = outcomes[planned].isCompanion
			outcomes[planned] = o
		}
		g.leaving[name] = o.Status == Removed
	}

	for _, o := range outcomes {
		if isRemoval(o) {
			m.noteUsers(d, g, o)
		}
	}
	return outcomes
}

// releasedBy returns the skills that some outcome's skill needed, and then will not.
func releasedBy(outcomes []*Outcome) []string {
	var released []string
	for _, o := range outcomes {
		for _, checked := range o.checked {
			change := checked.Change()
			old, next := change.Old.Known(), change.New.Known()
			if old == nil {
				continue
			}
			for _, name := range old.Needs {
				if next == nil || !slices.Contains(next.Needs, name) {
					released = append(released, name)
				}
			}
		}
	}
	return released
}

func (d *openShelf) graphAfter(outcomes []*Outcome) *needGraph {
	g := &needGraph{records: maps.Clone(d.records()), needs: map[string][]string{}, leaving: map[string]bool{}}
	for _, entry := range d.entries {
		if entry.Requires != nil {
			g.needs[entry.Name] = entry.Requires.Skills
		}
	}
	for _, name := range d.reader.Receipts() {
		// A skill that was cut off from its source keeps what came along with it.
		if g.records[name] != nil {
			continue
		}
		if receipt := d.reader.Receipt(name); receipt != nil && !receipt.HasSource() {
			g.needs[name] = slices.Concat(g.needs[name], receipt.Needs)
		}
	}

	for _, o := range outcomes {
		if len(o.checked) == 0 {
			continue
		}
		change := o.change()
		g.leaving[o.Name] = change.New.Tree == nil
		if change.New.Tree.ID() != change.Old.Tree.ID() {
			delete(g.needs, o.Name)
		}
		delete(g.records, change.Name)
		if next := change.New.Known(); next != nil {
			g.records[change.Name] = next
		}
	}

	for name, record := range g.records {
		g.needs[name] = slices.Concat(g.needs[name], record.Needs)
	}
	return g
}

// reach returns some skills with all that they need, directly or not.
func (g *needGraph) reach(names []string) map[string]bool {
	reached := map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, g.needs[queue[0]]...)
		}
	}
	return reached
}

// orphans returns the candidates that only came along, and that no skill which stays needs.
func (g *needGraph) orphans(candidates map[string]bool, kept []string) []string {
	mayGo := func(name string) bool { return candidates[name] && g.records[name] != nil && g.records[name].Indirect }

	staying := slices.Clone(kept)
	for name := range g.needs {
		if !mayGo(name) {
			staying = append(staying, name)
		}
	}
	needed := g.reach(staying)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(candidates)), func(name string) bool {
		return !mayGo(name) || needed[name]
	})
}

// planSweeping plans to remove a companion. If the companion must stay, the outcome says why.
func (m *Manager) planSweeping(ctx context.Context, d *openShelf, name string, record *origin.Record) *Outcome {
	stays := func(why string) *Outcome {
		o := d.outcome(name)
		o.Status = Current
		o.isCompanion = true
		o.warnf("no skill needs it any more, but it stays, since %s", why)
		return o
	}

	now, err := d.reader.Read(name, name, d.lock)
	if err != nil {
		return stays(err.Error())
	}
	if now.Tree != nil && !now.Tree.Is(record.Digest, record.Revision) && !isAsReceived(now) {
		return stays("you have edited it")
	}
	if record.IsPatched() {
		return stays("it has a patch")
	}

	o := d.outcome(name)
	o.Status = Removed
	o.isCompanion = true
	o.Unneeded = true
	err = m.planRemoval(ctx, d, name, name, o)
	if err == nil {
		err = d.operation.Permit(ctx, o.checked...)
	}
	if err != nil {
		return stays(err.Error())
	}
	return o
}

// noteUsers names the skills that still need one which is being removed.
func (m *Manager) noteUsers(d *openShelf, g *needGraph, o *Outcome) {
	var users []string
	for user, needs := range g.needs {
		if !g.leaving[user] && slices.Contains(needs, o.Name) {
			users = append(users, user)
		}
	}

	// A skill in another folder loses what it requires unless a namesake is left.
	if view, err := d.company.view(); err == nil && len(view.Namesakes(o.Name)) == 1 {
		for other := range view.Visible(catalog.Person) {
			isElsewhere := other.Requires != nil && other.Shelf.Path(".") != d.Location()
			if isElsewhere && slices.Contains(other.Requires.Skills, o.Name) {
				users = append(users, other.Name)
			}
		}
	}

	slices.Sort(users)
	o.NeededBy = slices.Compact(users)
	if len(users) > 0 {
		o.warnf("it is still needed by %s, which may not work without it", text.ShortList(o.NeededBy, shownPaths))
	}
}

// isAsReceived reports whether a skill's files are those of its receipt, which a pulled lock may be ahead of.
// A link counts as an edit, and permissions that a umask explains do not.
func isAsReceived(s shelf.State) bool {
	if s.Receipt == nil || !s.Tree.Is(s.Receipt.Digest, s.Receipt.Revision) {
		return false
	}
	isLink := func(file tree.File) bool { return !file.Mode.IsRegular() && !file.Mode.IsDir() }
	return !slices.ContainsFunc(s.Tree.Files, isLink)
}
