package curator

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/storage/store"
)

// NextRollback returns the snapshot that a rollback without an ID is for, of some snapshots
// that are the latest first. It passes over what earlier rollbacks have taken back, so
// each rollback goes further back. It reports false if none is left.
func (c *Curator) NextRollback(ctx context.Context, snapshots []store.Snapshot) (store.Snapshot, bool, error) {
	rollbacks := map[int64]*Report{} // by the snapshot that each took first
	takenBack := map[int64]bool{}
	for _, location := range shelvesOf(snapshots) {
		reports, err := c.reportsOf(ctx, location)
		if err != nil {
			return store.Snapshot{}, false, err
		}
		for _, report := range reports {
			rollbacks[report.Snapshot] = report
			// A run that was already reversed by other means must not hold up the way further back.
			if report.OnlyRun && report.Status == Done && len(report.Actions) == 0 {
				takenBack[report.ReturnsTo] = true
			}
		}
	}

	returnedTo := map[string]int64{} // for each shelf, the earliest snapshot that all of it was returned to
	for _, snapshot := range snapshots {
		earliest, wentBack := returnedTo[snapshot.Shelf]
		if takenBack[snapshot.ID] || wentBack && snapshot.ID >= earliest {
			continue
		}
		if snapshot.Reason != KindRollback {
			return snapshot, true, nil
		}

		rollback := rollbacks[snapshot.ID]
		switch {
		case rollback == nil || rollback.ReturnsTo == 0: // what it was for is no longer known
		case rollback.OnlyRun:
			takenBack[rollback.ReturnsTo] = true
		default:
			returnedTo[snapshot.Shelf] = rollback.ReturnsTo
		}
	}
	return store.Snapshot{}, false, nil
}

func shelvesOf(snapshots []store.Snapshot) []string {
	var locations []string
	for _, snapshot := range snapshots {
		if !slices.Contains(locations, snapshot.Shelf) {
			locations = append(locations, snapshot.Shelf)
		}
	}
	return locations
}
