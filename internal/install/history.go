package install

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
)

// Undo reverses an entry of history, or for 0 the latest on the manager's shelves. Only
// with anywhere may an ID be of another shelf.
func (m *Manager) Undo(ctx context.Context, id int64, anywhere, force bool) (*store.Operation, *Report, error) {
	history, err := m.History(ctx, store.Filter{ID: id}, id != 0 && anywhere)
	switch {
	case err != nil:
		return nil, nil, err
	case len(history) == 0 && id != 0:
		return nil, nil, notFoundf("history has no entry %d; 'knack history --all' lists them", id)
	case len(history) == 0:
		return nil, nil, notFoundf("there is nothing to undo here")
	}
	op := &history[0]
	reversal, err := m.Gate.Undo(ctx, *op, m.Actor, force)
	if err != nil {
		for i := 0; reversal != nil && i < len(reversal.Changes); i++ {
			if c := reversal.Changes[i].Change(); m.wasMade(reversal.Place, c, reversal.ID, err) {
				m.relink(Shelf{Place: reversal.Place}, c.Name, c.Old, c.New)
			}
		}
		return nil, nil, err
	}
	report, s := &Report{Skills: []*Outcome{}}, Shelf{Place: reversal.Place}
	if reversal.ID != 0 {
		report.History = []int64{reversal.ID}
	}
	for _, checked := range reversal.Changes {
		c := checked.Change()
		if shelf.IsArchived(c.Path) { // the other end of the move tells of it
			continue
		}
		o := &Outcome{Name: cmp.Or(c.Name, c.Path), Status: Restored, Path: filepath.Join(s.Dir, c.Path), Scan: checked.Scan}
		if o.describe(c.New); c.Old.Equal(c.New) {
			o.Status = Current
		} else if o.History = reversal.ID; c.New.Tree == nil {
			o.Status = Removed
		}
		o.Links, report.Skills = m.relink(s, c.Name, c.Old, c.New), append(report.Skills, o)
	}
	return op, report, nil
}

// History returns entries, the latest first: those of the manager's shelves, or of all.
func (m *Manager) History(ctx context.Context, f store.Filter, everywhere bool) ([]store.Operation, error) {
	if err := m.settle(ctx, m.Shelves...); err != nil {
		return nil, err
	}
	return m.Gate.Store.History(ctx, m.InReach(f, everywhere))
}

// InReach narrows a filter to the manager's shelves, unless it is to look everywhere.
func (m *Manager) InReach(f store.Filter, everywhere bool) store.Filter {
	if everywhere {
		return f
	}
	f.Shelves = append([]string{}, m.Others...)
	for _, s := range m.Shelves {
		f.Shelves = append(f.Shelves, s.Dir)
	}
	return f
}

// Collect is the gate's, for the manager's shelves and all that history knows.
func (m *Manager) Collect(ctx context.Context, before time.Time, dryRun bool) (gate.Collected, error) {
	if err := m.settle(ctx, m.Shelves...); err != nil {
		return gate.Collected{}, err
	}
	return m.Gate.Collect(ctx, before, m.places(), dryRun)
}

func (m *Manager) places() []gate.Place {
	places := make([]gate.Place, len(m.Shelves))
	for i, s := range m.Shelves {
		places[i] = s.Place
	}
	return places
}
