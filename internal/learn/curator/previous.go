package curator

import (
	"context"

	"github.com/knack/knack/internal/storage/store"
)

// NextRollback returns the snapshot that a rollback without an ID returns to, of some snapshots
// that are the latest first. It passes over those that earlier rollbacks have returned to, so
// each rollback goes further back. It reports false if none is left.
func (c *Curator) NextRollback(ctx context.Context, snapshots []store.Snapshot) (store.Snapshot, bool, error) {
	reasons := map[int64]string{}
	for _, snapshot := range snapshots {
		reasons[snapshot.ID] = snapshot.Reason
	}

	takenBack := map[string]int64{} // for each shelf, the earliest snapshot that it has been returned to
	for _, snapshot := range snapshots {
		earliest, wentBack := takenBack[snapshot.Shelf]
		if wentBack && snapshot.ID >= earliest {
			continue
		}
		if snapshot.Reason != kindRollback {
			return snapshot, true, nil
		}

		target, err := c.targetOf(ctx, snapshot)
		if err != nil {
			return store.Snapshot{}, false, err
		}
		// Returning to a rollback's own snapshot made the change again, which can be taken back like any.
		if reasons[target] == kindRollback {
			return snapshot, true, nil
		}
		if target != 0 {
			takenBack[snapshot.Shelf] = target
		}
	}
	return store.Snapshot{}, false, nil
}

// targetOf returns the snapshot that a rollback returned to, given the snapshot that it took first.
// It is 0 if the rollback's report does not say, or is no longer kept.
func (c *Curator) targetOf(ctx context.Context, taken store.Snapshot) (int64, error) {
	ids, err := c.Store.ReportIDs(ctx, taken.Shelf)
	if err != nil {
		return 0, err
	}
	for _, id := range ids {
		report, _ := c.Report(ctx, id) // one that cannot be read names no target
		if report != nil && report.Snapshot == taken.ID {
			return report.ReturnsTo, nil
		}
	}
	return 0, nil
}
