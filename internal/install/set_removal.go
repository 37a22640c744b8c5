package install

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
)

// setRemovals returns what takes some sets off a shelf. A skill that another plugin has too only leaves them.
func setRemovals(s Shelf, sets []namedSet) []removal {
	sets = slices.DeleteFunc(slices.Clone(sets), func(set namedSet) bool { return set.shelf != s })
	isLeaving := func(membership origin.Membership) bool {
		return slices.ContainsFunc(sets, func(set namedSet) bool { return set.SamePlugin(membership) })
	}

	var removals []removal
	seen := map[string]bool{}
	for _, set := range sets {
		for _, name := range set.names {
			if seen[name] {
				continue
			}
			seen[name] = true
			record := set.records[name]
			r := removal{name: name, path: name, record: name, ofSet: true}
			r.staysIn = slices.DeleteFunc(slices.Clone(record.Plugins), isLeaving)
			if len(r.staysIn) == 0 && wasNamed(record) {
				r.isNamed = true
				r.staysIn = loneMemberships(record)
			}
			removals = append(removals, r)
		}
	}
	return removals
}

// loneMemberships returns the plugins of a skill that stays without its sets. A plugin that lies outside its
// marketplace is kept, since the skill follows that entry.
func loneMemberships(r *origin.Record) []origin.Membership {
	for _, membership := range r.Plugins {
		if membership.Source != r.Source && membership.Via == "" {
			membership.Alone = true
			membership.Named = false
			membership.Without = nil
			return []origin.Membership{membership}
		}
	}
	return nil
}

// markNeeded finds the members of sets that a skill which stays links to or requires.
func (d *openShelf) markNeeded(removals []removal) {
	if !slices.ContainsFunc(removals, func(r removal) bool { return r.ofSet }) {
		return
	}
	g := d.graphAfter(nil)
	for _, r := range removals {
		g.leaving[r.record] = !r.stays()
		if !r.ofSet {
			delete(g.needs, r.record)
		}
	}

	var staying []string
	for name := range g.needs {
		isCompanion := g.records[name] != nil && g.records[name].Indirect
		if !g.leaving[name] && !isCompanion {
			staying = append(staying, name)
		}
	}
	needed := g.reach(staying)
	for i, r := range removals {
		removals[i].isNeeded = r.ofSet && g.leaving[r.record] && needed[r.record]
	}
}

// planAsCompanion takes a skill out of its plugins, and leaves it to go with the last skill that needs it.
func (m *Manager) planAsCompanion(ctx context.Context, d *openShelf, name string, o *Outcome) error {
	old, err := d.reader.Read(name, name, d.lock)
	if err != nil {
		return err
	}

	next := old
	next.Origin = old.AsCompanion()
	checked, err := d.operation.Check(ctx, shelf.Change{Path: name, Name: name, Old: old, New: next})
	if err != nil {
		return err
	}
	o.checked = append(o.checked, checked)
	o.warnf("it stays, since another skill needs it; 'knack why %s' says which", name)
	return nil
}

// planStaying keeps a skill for its other plugins or for the skills that need it, when one of its sets is removed.
func (m *Manager) planStaying(ctx context.Context, d *openShelf, r removal, o *Outcome) error {
	o.Status = Current
	if r.isNeeded {
		return m.planAsCompanion(ctx, d, r.record, o)
	}

	if r.isNamed {
		o.warnf("it stays, since it was installed by its name; 'knack remove %s' removes it", r.name)
		return m.planMemberships(ctx, d, r.record, r.staysIn, o)
	}

	var plugins []string
	for _, membership := range r.staysIn {
		plugins = append(plugins, membership.Plugin)
	}
	o.Warnings = append(o.Warnings, "it stays, since it also came with "+text.List(plugins, "and"))
	return m.planMemberships(ctx, d, r.record, r.staysIn, o)
}

// planMemberships puts a change of only a skill's plugins before an outcome's other changes.
func (m *Manager) planMemberships(
	ctx context.Context, d *openShelf, name string, memberships []origin.Membership, o *Outcome,
) error {
	old, err := d.reader.Read(name, name, d.lock)
	if err != nil {
		return err
	}

	next := old
	next.Origin = old.WithPlugins(memberships)
	checked, err := d.operation.Check(ctx, shelf.Change{Path: name, Name: name, Old: old, New: next})
	if err != nil {
		return err
	}
	o.checked = slices.Insert(o.checked, 0, checked)
	return nil
}

// planGaps notes in each set which of its skills are being removed, so that an update does not bring them back.
func (m *Manager) planGaps(ctx context.Context, d *openShelf, removals []removal, outcomes []*Outcome) {
	changing := map[string]*Outcome{}
	for i, r := range removals {
		if outcomes[i].checked != nil {
			changing[r.record] = outcomes[i]
		}
	}

	// One remaining member holds the note. It may be in several sets, and is changed once for all.
	notes := map[string][]origin.Membership{}
	carriers := map[string]*Outcome{}
	for _, set := range d.sets() {
		without := set.Without
		var holder string
		var carrier *Outcome
		for _, name := range set.names {
			switch o := changing[name]; {
			case o != nil && o.Status == Removed:
				without = sortedUnion(without, []string{nameInSource(name, set.records[name])})
				carrier = o
			case o == nil && holder == "" && d.reader.Has(name):
				holder = name
			}
		}
		if carrier == nil || holder == "" {
			continue
		}

		if notes[holder] == nil {
			notes[holder] = slices.Clone(set.records[holder].Plugins)
		}
		notes[holder][slices.IndexFunc(notes[holder], set.SamePlugin)].Without = without
		carriers[holder] = carrier
	}

	for holder, memberships := range notes {
		carrier := carriers[holder]
		if err := m.planMemberships(ctx, d, holder, memberships, carrier); err != nil {
			carrier.Warnings = append(carrier.Warnings, "an update of its plugin will add it again: "+err.Error())
		}
	}
}
