package install

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// Undo reverses an entry of history. For the ID 0 that is the latest change that has not been undone, so each
// undo goes further back: a change on the manager's shelves, or the actor's own to settings. Another operator's
// change to settings may reach a whole fleet, and so is undone only by its ID. An admin may name any entry.
func (m *Manager) Undo(ctx context.Context, id int64, opts gate.UndoOptions) (*store.Operation, *Report, error) {
	filter := store.Filter{ID: id}
	if id == 0 {
		filter.SettingsBy = m.Actor.Name()
	}
	entries, err := m.History(ctx, filter, id != 0 && m.Actor.IsAdmin())
	if err != nil {
		return nil, nil, err
	}
	if id != 0 && len(entries) == 0 {
		return nil, nil, notFoundf("history has no entry %d; 'knack history --all' lists them", id)
	}
	if id == 0 {
		entries = slices.DeleteFunc(gate.Undoable(entries), m.switchesOtherProject)
	}

	for _, entry := range entries {
		report, err := m.undoEntry(ctx, entry, opts)
		if err != nil {
			return nil, nil, err
		}
		// A change that was taken back by other means leaves no entry, and would stop every later undo.
		if len(report.History) > 0 || id != 0 {
			return &entry, report, nil
		}
	}
	return nil, nil, notFoundf("there is nothing to undo here")
}

// switchesOtherProject reports whether an entry only turned skills on or off in another project than this one.
func (m *Manager) switchesOtherProject(entry store.Operation) bool {
	here := disk.RealPath(m.Places.Project)
	countsHere := func(change store.SettingChange) bool {
		project := change.SwitchKey().Project
		return change.Kind != store.KindSkillSwitch || project == "" || project == here
	}
	return len(entry.Settings) > 0 && !slices.ContainsFunc(entry.Settings, countsHere)
}

// undoEntry reverses an entry, with any that were made together with it, and mends the links.
func (m *Manager) undoEntry(ctx context.Context, entry store.Operation, opts gate.UndoOptions) (*Report, error) {
	if entry.Group() == "" {
		reversal, err := m.Gate.Undo(ctx, m.Actor, entry, opts)
		if err != nil {
			m.relinkPartial(reversal, err)
			return nil, err
		}
		return m.reportReversal(reversal), nil
	}

	reversals, err := m.Gate.UndoGroup(ctx, m.Actor, entry, opts)
	report := &Report{Skills: []*Outcome{}}
	for _, reversal := range reversals {
		if err != nil {
			m.relinkPartial(reversal, err)
			continue
		}
		report.Skills = append(report.Skills, m.reportReversal(reversal).Skills...)

		// Any one entry stands for the group.
		if reversal.ID != 0 && (report.History == nil || reversal.Undoes == entry.ID) {
			report.History = []int64{reversal.ID}
		}
	}
	return report, err
}

// relinkPartial mends the links of the skills that a failed undo has changed all the same.
func (m *Manager) relinkPartial(reversal *gate.Reversal, failure error) {
	if reversal == nil {
		return
	}
	for _, checked := range reversal.Changes {
		change := checked.Change()
		if m.wasMade(reversal.Shelf, change, reversal.ID, failure) {
			m.relinkRestored(Shelf{Ref: reversal.Shelf}, checked)
		}
	}
}

// relinkRestored mends the links of one skill that an undo has changed. A skill without a receipt came
// with a clone, and an undo is no yes to linking it; 'knack install' asks for that.
func (m *Manager) relinkRestored(s Shelf, checked *gate.Checked) []Link {
	change := checked.Change()
	if checked.Scan() != nil && change.New.Receipt == nil && m.lacksLink(s, change.Name, change.New) {
		if checked.Scan().Verdict.AtLeast(scan.Incomplete) || len(autorun.Find(change.New.Tree)) > 0 {
			return m.brokenLinks(s, change.Name, change.New)
		}
	}
	return m.relink(s, change.Name, change.Old, change.New)
}

// reportReversal mends the links of what an undo has changed, and describes each skill.
func (m *Manager) reportReversal(reversal *gate.Reversal) *Report {
	report := &Report{Skills: []*Outcome{}}
	if reversal.ID != 0 {
		report.History = []int64{reversal.ID}
	}

	s := Shelf{Ref: reversal.Shelf}
	for _, checked := range reversal.Changes {
		change := checked.Change()
		if shelf.IsArchived(change.Path) { // the other end of the move tells of it
			continue
		}

		o := &Outcome{
			Name:    cmp.Or(checked.SkillName(), change.Name, change.Path),
			Status:  Restored,
			Path:    filepath.Join(s.Location(), change.Path),
			History: reversal.ID,
			Scan:    checked.Scan(),
		}
		o.describe(change.New)
		if store.IsRolloutPath(change.Path) { // "removed" must not read as if the skill had gone
			o.Name += " (rollout)"
		}
		if change.Old.Equal(change.New) {
			o.Status = Current
			o.History = 0
		} else if change.New.Tree == nil {
			o.Status = Removed
		}
		o.Links = m.relinkRestored(s, checked)
		report.Skills = append(report.Skills, o)
	}
	return report
}

// Subject returns the skill that a name means, for choosing its history.
func (m *Manager) Subject(ctx context.Context, name string) (store.Subject, error) {
	if name == "" {
		return store.Subject{}, nil
	}
	view, err := m.Catalog.View(ctx)
	if err != nil {
		return store.Subject{}, err
	}

	// A name with no slug must match nothing, where an empty one would match everything.
	subject := store.Subject{Name: cmp.Or(skill.Slug(name), name)}
	namesakes := view.NamesakesAndRecalled(name)

	// A removed skill keeps its name in history, even if another skill's folder is called the same.
	if len(namesakes) > 0 && namesakes[0].Name != subject.Name {
		entries, err := m.Store.CountHistory(ctx, m.InReach(store.Filter{Skill: subject}, false))
		if err != nil || entries > 0 {
			return subject, err
		}
	}

	for _, found := range namesakes {
		subject.Name = found.Name
		subject.Places = append(subject.Places, store.Place{Shelf: found.Shelf.Path("."), Path: found.Path})
	}
	return subject, nil
}

// History returns entries, the latest first: those of the manager's shelves, or of all.
func (m *Manager) History(ctx context.Context, f store.Filter, everywhere bool) ([]store.Operation, error) {
	if err := m.settle(ctx, m.Shelves...); err != nil {
		return nil, err
	}
	return m.Store.History(ctx, m.InReach(f, everywhere))
}

// InReach narrows a filter to the manager's shelves and its agent's settings, unless it is to look everywhere.
func (m *Manager) InReach(f store.Filter, everywhere bool) store.Filter {
	if everywhere {
		return f
	}
	if !m.Actor.IsAdmin() {
		f.OnlySettingsOf = m.Agent
	}
	if f.SettingsBy == "" {
		f.Agents = []string{m.Agent}
		if m.Actor.IsAdmin() {
			f.Agents = append(f.Agents, store.Everyone)
		}
	}
	// A plain 'knack history' must list the entry that a plain 'knack undo' would take.
	if m.Agent == catalog.DefaultAgent && m.Actor.IsAdmin() {
		f.SettingsBy = m.Actor.Name()
	}

	f.Shelves = []string{}
	for _, ref := range m.Others {
		f.Shelves = append(f.Shelves, ref.Location())
	}
	for _, s := range m.Shelves {
		f.Shelves = append(f.Shelves, s.Location())
	}
	return f
}

// Collect has the gate collect garbage on the manager's shelves, and on all that history knows.
func (m *Manager) Collect(ctx context.Context, before time.Time, dryRun bool) (gate.Collected, error) {
	if err := m.settle(ctx, m.Shelves...); err != nil {
		return gate.Collected{}, err
	}
	return m.Gate.Collect(ctx, m.Actor, before, m.refs(), dryRun)
}

func (m *Manager) refs() []shelf.Ref {
	refs := make([]shelf.Ref, len(m.Shelves))
	for i, s := range m.Shelves {
		refs[i] = s.Ref
	}
	return refs
}
