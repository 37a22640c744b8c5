package api

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// A Backup is a snapshot that a person took.
type Backup struct {
	Snapshot int64    `json:"snapshot"`
	Path     string   `json:"path"`
	Skills   int      `json:"skills"`
	Notes    []string `json:"notes"`
}

// TakeBackup takes a snapshot of one shelf.
var TakeBackup = define(&Route[ShelfInput, Backup]{
	ID:      "backup-curator",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/curator/backup",
	Role:    Owner,
	Summary: "Take a snapshot of an agent's skills, or of the commons",
	Handle:  takeBackup,
})

func takeBackup(ctx context.Context, c *Call, in *ShelfInput) (Backup, error) {
	cur, err := c.curator(ctx, in.Tier, false)
	if err != nil {
		return Backup{}, err
	}
	id, library, err := cur.Backup(ctx)
	if err != nil {
		return Backup{}, err
	}
	return Backup{Snapshot: id, Path: cur.Shelf.Location(), Skills: len(library.Skills), Notes: library.Notes}, nil
}

// A SnapshotInput chooses the shelf and the snapshot for [RollbackShelf].
type SnapshotInput struct {
	ShelfInput
	Body *SnapshotRequest
}

// SnapshotRequest is the request body of [RollbackShelf].
type SnapshotRequest struct {
	Pass
	Snapshot   int64 `json:"snapshot,omitempty" doc:"By default, the latest snapshot that no rollback has taken back."`
	ToSnapshot bool  `json:"toSnapshot,omitempty" doc:"Return all skills to a run's snapshot, as to a backup."`
}

// RollbackShelf takes back the run that took a snapshot, or returns a whole shelf to a snapshot.
var RollbackShelf = define(&Route[SnapshotInput, *curator.Report]{
	ID:      "rollback-curator",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/curator/rollback",
	Role:    Owner,
	Summary: "Take back one run of the curator, or return an agent's skills to a snapshot",
	Handle:  rollbackShelf,
})

func rollbackShelf(ctx context.Context, c *Call, in *SnapshotInput) (*curator.Report, error) {
	req := orZero(in.Body)
	cur, err := c.curator(ctx, in.Tier, req.DryRun)
	if err != nil {
		return nil, err
	}
	snapshot, err := c.chooseSnapshot(ctx, cur, in.Tier, req.Snapshot)
	if err != nil {
		return nil, err
	}

	if snapshot.Shelf != cur.Shelf.Location() {
		cur, err = c.curator(ctx, string(catalog.Commons), req.DryRun)
		if err != nil {
			return nil, err
		}
	}
	opts := req.options()
	opts.ToSnapshot = req.ToSnapshot
	return reported(cur.Rollback(ctx, snapshot, opts))
}

// chooseSnapshot returns the snapshot with an ID, or for 0 the snapshot that the next rollback returns to.
func (c *Call) chooseSnapshot(
	ctx context.Context, cur *curator.Curator, tier string, id int64,
) (store.Snapshot, error) {
	snapshots, err := cur.Store.Snapshots(ctx, "")
	if err != nil {
		return store.Snapshot{}, err
	}

	// With no tier named, an admin's rollback also takes back a curate of the commons.
	withCommons := tier == "" && c.Caller.Role == Admin
	snapshots = slices.DeleteFunc(snapshots, func(s store.Snapshot) bool {
		ofCommons := withCommons && s.Shelf == c.App.Config.Commons.Path && (id != 0 || s.Reason != curator.Backup)
		return s.Shelf != cur.Shelf.Location() && !ofCommons
	})

	if id != 0 {
		i := slices.IndexFunc(snapshots, func(s store.Snapshot) bool { return s.ID == id })
		if i < 0 {
			missing := fault.NotFoundf("%s has no snapshot %d", cur.Shelf.Location(), id)
			return store.Snapshot{}, fault.Hintf(missing,
				"'knack curator status' lists them, and --agent names another agent")
		}
		return snapshots[i], nil
	}

	if len(snapshots) == 0 {
		return store.Snapshot{}, fault.NotFoundf("there is no snapshot yet; 'knack curator backup' takes one")
	}
	next, found, err := cur.NextRollback(ctx, snapshots)
	if err != nil {
		return store.Snapshot{}, err
	}
	if !found {
		return store.Snapshot{}, fault.NotFoundf("there is no earlier snapshot to return to; " +
			"'knack curator status' lists them all")
	}
	return next, nil
}
