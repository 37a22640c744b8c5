package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
)

// Collected is what [Gate.Collect] deleted, or would delete in a dry run.
type Collected struct {
	Entries  int   `json:"entries"` // of history
	Archives int   `json:"archives"`
	Bytes    int64 `json:"bytes"`
}

// Collect is the garbage collection of 'knack gc'. It deletes history from before a time, and the archives
// (stored copies of a skill's files) that only that history needed.
//
// Snapshots and pending proposals stay. So do each skill's current content and its merge base, which is the
// source's version that an update merges from. Installed skills are looked for on the shelves in refs, and on
// every shelf that has been written to.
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
	var newestDeletedID int64
	if cut < 0 {
		cut = len(history)
	} else {
		newestDeletedID = history[cut].ID
	}
	keepCurrent(keep, history)
	keepAll(keep, history[:cut])
	collected := Collected{Entries: len(history) - cut}

	if !dryRun {
		cutoff := before.UTC().Format(time.DateTime)
		detail := fmt.Sprintf("history from before %s, of which there were %d entries", cutoff, collected.Entries)
		err = g.audited(ctx, actor, "gc", detail).Forget(ctx, newestDeletedID, before)
		if err != nil {
			return Collected{}, err
		}
	}
	collected.Archives, collected.Bytes, err = g.archives.Sweep(keep, before, dryRun)
	return collected, err
}

// keepCurrent adds to keep the ID of the last archive that history gave each path.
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

// keepAll adds to keep the archive of every version in some entries, and that of its merge base.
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

// heldTrees returns the IDs of the archives that something other than history needs: the database's other
// records, and the shelves' locks and receipts.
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
		location, lockFile := pair[0], pair[1]
		refs = append(refs, g.shelves.Recorded(location, lockFile))
	}
	keep := map[string]bool{}
	for _, id := range held {
		keep[id] = true
	}
	for _, ref := range refs {
		reader := g.Reader(ref)
		lock, _ := reader.ReadLock() // a damaged lock names nothing that the receipts do not
		for _, record := range lock {
			keep[record.Revision] = true
			keep[record.Unpatched().Revision] = true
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
