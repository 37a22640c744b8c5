package gate

import (
	"context"
	"errors"
	"time"

	"github.com/knack/knack/internal/store"
)

// Collected is what a collection deleted, or would.
type Collected struct {
	Entries  int   `json:"entries"` // of history
	Archives int   `json:"archives"`
	Bytes    int64 `json:"bytes"`
}

// Collect forgets history from before a time, and deletes the archives that only it
// needed. Each skill's current content and merge base stay, as do snapshots and
// pending proposals.
func (g *Gate) Collect(ctx context.Context, before time.Time, places []Place, dryRun bool) (c Collected, err error) {
	release, err := g.hold(ctx, true)
	if err != nil {
		return c, err
	}
	defer release()
	history, err := g.Store.History(ctx, store.Filter{})
	if err != nil {
		return c, err
	}
	keep, err := g.heldTrees(ctx, places)
	if err != nil {
		return c, err
	}
	var through int64
	current := map[[2]string]bool{}
	for _, op := range history {
		if through == 0 && op.Time.Before(before) {
			through = op.ID
		}
		if through != 0 {
			c.Entries++
		}
		for _, change := range op.Changes {
			if at := [2]string{op.Shelf, change.Path}; !current[at] {
				current[at], keep[change.New.Tree] = true, true
			}
			for _, v := range []store.Version{change.Old, change.New} {
				if o := OriginOf(v); through == 0 {
					if keep[v.Tree] = true; o.Receipt != nil {
						keep[o.Receipt.Revision] = true
					}
				}
			}
		}
	}
	if !dryRun {
		if err := errors.Join(g.Store.Forget(ctx, through), g.Store.ForgetProposals(ctx, before)); err != nil {
			return c, err
		}
	}
	c.Archives, c.Bytes, err = g.Archives.Sweep(keep, before, dryRun)
	return c, err
}

// heldTrees returns the archives that something other than history needs.
func (g *Gate) heldTrees(ctx context.Context, places []Place) (map[string]bool, error) {
	held, err := g.Store.HeldTrees(ctx)
	if err != nil {
		return nil, err
	}
	shelves, err := g.Store.Shelves(ctx)
	if err != nil {
		return nil, err
	}
	for _, pair := range shelves {
		places = append(places, Place{pair[0], pair[1]})
	}
	keep := map[string]bool{}
	for _, id := range held {
		keep[id] = true
	}
	for _, p := range places {
		w := g.Reader(p)
		lock, _ := w.ReadLock() // a damaged one holds nothing that receipts do not
		for _, r := range lock {
			keep[r.Revision] = true
		}
		for _, name := range w.Receipts() {
			if s, err := w.Stat(name, name); err == nil && s.Receipt != nil {
				keep[s.Receipt.Revision], keep[s.Tree] = true, true
			}
		}
	}
	return keep, nil
}
