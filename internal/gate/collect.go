package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
)

// Collected is what a collection deleted, or would.
type Collected struct {
	Entries  int   `json:"entries"` // of history
	Archives int   `json:"archives"`
	Bytes    int64 `json:"bytes"`
}

// Collect forgets history from before a time, and deletes the archives that only it needed.
// Each skill's current content and merge base stay, as do snapshots and pending proposals.
func (g *Gate) Collect(
	ctx context.Context, actor Actor, before time.Time, refs []shelf.Ref, dryRun bool,
) (Collected, error) {
	err := requireAdmin(actor, "delete history")
	if err != nil {
		return Collected{}, err
	}
	release, err := g.holdArchives(ctx, true)
	if err != nil {
		return Collected{}, err
	}
	defer release()

	history, err := g.store.History(ctx, store.Filter{})
	if err != nil {
		return Collected{}, err
	}
	keep, err := g.heldTrees(ctx, refs)
	if err != nil {
		return Collected{}, err
	}

	// History is the latest first, so all that is too old is at its end.
	cut := slices.IndexFunc(history, func(op store.Operation) bool { return op.Time.Before(before) })
	var through int64
	if cut < 0 {
		cut = len(history)
	} else {
		through = history[cut].ID
	}
	keepCurrent(keep, history)
	keepAll(keep, history[:cut])
	collected := Collected{Entries: len(history) - cut}

	if !dryRun {
		detail := fmt.Sprintf("history from before %s, of which there were %d entries",
			before.UTC().Format(time.DateTime), collected.Entries)
		err = g.audited(ctx, actor, "gc", detail).Forget(ctx, through, before)
		if err != nil {
			return Collected{}, err
		}
	}
	collected.Archives, collected.Bytes, err = g.archives.Sweep(keep, before, dryRun)
	return collected, err
}

// keepCurrent keeps the last content that history gave each path.
func keepCurrent(keep map[string]bool, history []store.Operation) {
	seen := map[store.Place]bool{}
	for _, op := range history {
		for _, change := range op.Changes {
			place := store.Place{Shelf: op.Shelf, Path: change.Path}
			if !seen[place] {
				seen[place] = true
				keep[change.New.Tree] = true
			}
		}
	}
}

// keepAll keeps every version in some entries, and its merge base.
func keepAll(keep map[string]bool, history []store.Operation) {
	for _, op := range history {
		for _, change := range op.Changes {
			for _, v := range []store.Version{change.Old, change.New} {
				keep[v.Tree] = true
				receipt := OriginOf(v).Receipt
				if receipt != nil {
					keep[receipt.Revision] = true
				}
			}
		}
	}
}

// heldTrees returns the archives that something other than history needs.
func (g *Gate) heldTrees(ctx context.Context, refs []shelf.Ref) (map[string]bool, error) {
	held, err := g.store.HeldTrees(ctx)
	if err != nil {
		return nil, err
	}
	shelves, err := g.store.Shelves(ctx)
	if err != nil {
		return nil, err
	}
	for _, pair := range shelves {
		refs = append(refs, g.shelves.Recorded(pair[0], pair[1]))
	}
	keep := map[string]bool{}
	for _, id := range held {
		keep[id] = true
	}
	for _, ref := range refs {
		reader := g.Reader(ref)
		lock, _ := reader.ReadLock() // a damaged lock names nothing that the receipts do not
		for _, r := range lock {
			keep[r.Revision] = true
		}
		for _, name := range reader.Receipts() {
			stat, err := reader.Stat(name, name)
			if err == nil && stat.Receipt != nil {
				keep[stat.Receipt.Revision] = true
				keep[stat.Tree] = true
			}
		}
	}
	return keep, nil
}
