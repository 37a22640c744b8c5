package install

import (
	"context"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
)

// This file is what an install without names does beyond restoring, so that it is all that a pull calls for.

// LockedShelves returns the shelves that an install without names restores: the one for new skills and the
// packages below, as far as they have a lock.
func (m *Manager) LockedShelves() []Shelf {
	var shelves []Shelf
	for i, s := range m.Shelves {
		if (i == 0 || s.Package != "") && disk.Exists(s.LockFile()) {
			shelves = append(shelves, s)
		}
	}
	return shelves
}

// MendLocks merges the two sides of each lock that git has left with conflict markers, and returns those locks.
func (m *Manager) MendLocks() ([]string, error) {
	var mended []string
	for _, s := range m.LockedShelves() {
		if err := m.Gate.Reaches(m.Actor, s.Ref); err != nil {
			return mended, err
		}
		wasMended, err := origin.MendLock(s.LockFile())
		if err != nil {
			return mended, err
		}
		if wasMended {
			mended = append(mended, s.LockFile())
		}
	}
	return mended, nil
}

// planUnlocked removes a skill that knack installed and the lock no longer has, unless that would take away
// somebody's work.
func (m *Manager) planUnlocked(ctx context.Context, d *openShelf, old shelf.State, o *Outcome) error {
	switch {
	case !isAsReceived(old) || old.Receipt.Adopted:
		o.Status = Kept
		o.warnf("the lock no longer has it, but it stays, since it has been edited; "+
			"'knack remove %s' removes it", o.Name)
		return nil
	case origin.IsTracked(o.Path):
		// A pull would have taken the folder too, unless a teammate meant it to stay, as 'update --keep' does.
		o.warnf("the lock no longer has it, but git has its folder, so it stays as the project's own")
		return m.planKeeping(ctx, d, old, o)
	}

	o.Status = Removed
	o.warnf("it has left the project: the lock no longer has it")
	return m.planRemoval(ctx, d, o.Name, o.Name, o)
}
