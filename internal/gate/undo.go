package gate

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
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
	p := Place{op.Shelf, op.LockFile}
	if err := g.Settle(ctx, p); err != nil {
		return nil, err
	}
	w := g.Reader(p)
	lock, err := w.ReadLock()
	if err != nil {
		return nil, err
	}
	r := &Reversal{Place: p}
	for _, c := range op.Changes {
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
		if !force && !now.Registered.Equal(before.Registered) && !now.Registered.Equal(OriginOf(c.New).Registered) && now.Tree != nil {
			return nil, &EditedError{w.Path(c.Path)}
		}
		if c.Old.Tree != "" {
			if before.Tree, err = g.Archives.Get(c.Old.Tree); err != nil {
				return nil, err
			}
		}
		checked, err := g.Return(ctx, shelf.Change{Path: c.Path, Name: c.Name, Old: now, New: before})
		if err != nil {
			return nil, err
		}
		r.Changes = append(r.Changes, checked)
	}
	r.ID, err = g.commit(ctx, p, shelf.Intent{Action: "undo", Actor: actor, Undoes: op.ID, Reverses: op.Token}, r.Changes)
	return r, err
}
