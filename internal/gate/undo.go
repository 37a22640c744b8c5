package gate

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/skill"
)

// A Reversal is the result of going back to earlier content.
type Reversal struct {
	ID      int64 // in history; 0 if all was so already
	Place   Place
	Changes []*Checked
}

// An EditedError says that going back would overwrite a later change.
type EditedError struct{ Path string }

func (e *EditedError) Error() string {
	return e.Path + " has changed since, and was left alone; --force goes back anyway, and keeps the present version in history"
}

// Undo reverses one entry of history, as a new entry. The scan reports on what
// comes back, and does not block it: it was there before.
func (g *Gate) Undo(ctx context.Context, op store.Operation, actor string, force bool) (*Reversal, error) {
	if project := filepath.Dir(op.LockFile); op.LockFile != "" && !disk.Exists(project) {
		return nil, fmt.Errorf("the project is no longer at %s; move it back, or make that folder to get the files there", project)
	}
	return g.goBack(ctx, Place{op.Shelf, op.LockFile}, shelf.Intent{Action: "undo", Actor: actor, Undoes: op.ID, Reverses: op.Token}, op.Changes, force)
}

// goBack gives each path its Old version, provided that it holds its New one.
func (g *Gate) goBack(ctx context.Context, p Place, intent shelf.Intent, changes []store.Change, force bool) (*Reversal, error) {
	if err := g.Settle(ctx, p); err != nil {
		return nil, err
	}
	w := g.Reader(p)
	lock, err := w.ReadLock()
	if err != nil {
		return nil, err
	}
	r := &Reversal{Place: p}
	for _, c := range changes {
		now, err := w.Read(c.Path, c.Name, lock)
		if err != nil {
			return nil, err
		}
		before := shelf.State{Origin: OriginOf(c.Old)}
		if id := now.Tree.ID(); !force && id != c.New.Tree && id != c.Old.Tree && now.Tree != nil {
			return nil, &EditedError{w.Path(c.Path)}
		}
		if !force && now.Locked != nil && !now.Locked.Equal(before.Locked) && !now.Locked.Equal(OriginOf(c.New).Locked) {
			return nil, &EditedError{"the entry of " + c.Name + " in " + p.LockFile}
		}
		if c.Old.Tree != "" {
			if before.Tree, err = g.Archives.Get(c.Old.Tree); err != nil {
				return nil, err
			}
		}
		checked, err := g.inspect(ctx, shelf.Change{Path: c.Path, Name: c.Name, Old: now, New: before})
		if err != nil {
			return nil, err
		}
		checked.Waived, r.Changes = true, append(r.Changes, checked)
	}
	r.ID, err = g.commit(ctx, p, intent, r.Changes)
	return r, err
}

// Snapshot archives every skill of a shelf, and returns the snapshot's ID.
func (g *Gate) Snapshot(ctx context.Context, p Place, reason string) (id int64, err error) {
	if err := g.Settle(ctx, p); err != nil {
		return 0, err
	}
	listing, err := shelf.NewFolder(p.Dir, shelf.Options{Limits: g.Limits}).List(ctx)
	if err != nil {
		return 0, err
	}
	w := g.writer(ctx, p)
	lock, err := w.ReadLock()
	if err != nil {
		return 0, err
	}
	snap := store.Snapshot{Time: time.Now(), Shelf: p.Dir, Reason: reason}
	err = g.holding(func() error {
		for _, e := range listing.Entries {
			name := NameAt(e)
			state, err := w.Read(e.Path, name, lock)
			if err == nil && state.Tree != nil {
				err = w.Keeper.Archive(state.Tree)
			}
			if err != nil {
				return err
			}
			snap.Skills = append(snap.Skills, store.SnapshotSkill{Path: e.Path, Name: name, Version: version(state.Tree.ID(), state.Origin)})
		}
		id, err = g.Store.AddSnapshot(ctx, snap)
		return err
	})
	return id, err
}

// NameAt returns the name under which a skill's origin is recorded: its folder's,
// which an edit of its header does not change.
func NameAt(e *shelf.Entry) string {
	if e.Depth() == 1 && !e.Loose() && e.Path == skill.Slug(e.Path) {
		return e.Path
	}
	return e.Name
}

// Rollback gives a snapshot's skills back, as one entry of history. It leaves
// alone the skills that came later, and without force any that was last changed
// outside the gate.
func (g *Gate) Rollback(ctx context.Context, p Place, snapshot int64, actor string, force bool) (*Reversal, error) {
	snap, err := g.Store.Snapshot(ctx, snapshot)
	if err == nil && (snap == nil || snap.Shelf != p.Dir) {
		err = fmt.Errorf("%s has no snapshot %d", p.Dir, snapshot)
	}
	if err != nil {
		return nil, err
	}
	history, err := g.Store.History(ctx, store.Filter{})
	if err != nil {
		return nil, err
	}
	latest := map[string]store.Version{}
	for _, op := range slices.Backward(history) {
		for _, c := range op.Changes {
			if op.Shelf == p.Dir {
				latest[c.Path] = c.New
			}
		}
	}
	changes := make([]store.Change, len(snap.Skills))
	for i, s := range snap.Skills {
		changes[i] = store.Change{Path: s.Path, Name: s.Name, Old: s.Version, New: latest[s.Path]}
	}
	return g.goBack(ctx, p, shelf.Intent{Action: "rollback", Actor: actor}, changes, force)
}
