package store

import (
	"context"
	"time"
)

// An Operation is one entry of history: changes that were made together, on one shelf.
type Operation struct {
	ID       int64
	Token    string
	Time     time.Time
	Action   string
	Actor    string
	Shelf    string
	LockFile string // "" outside a project
	Undoes   int64
	Changes  []Change // by path
}

// A Change is one path of a shelf, before and after.
type Change struct {
	Path, Name string
	Old, New   Version
}

// A Version is what a path held.
type Version struct {
	Tree   string // an archive's ID; "" for nothing
	Origin string // JSON that the store does not read
}

// Record adds an operation, unless one with its token is there, and returns its ID.
func (s *Store) Record(ctx context.Context, op Operation) (id int64, err error) {
	err = s.write(ctx, func(tx *transaction) {
		if id = tx.number(`SELECT COALESCE(MAX(id), 0) FROM operations WHERE token = $1`, op.Token); id != 0 {
			return
		}
		id = tx.next("operations")
		tx.exec(`INSERT INTO shelves (shelf, lock_file) VALUES ($1, $2) ON CONFLICT DO NOTHING`, op.Shelf, op.LockFile)
		tx.exec(`INSERT INTO operations (id, token, at, action, actor, shelf, lock_file, undoes) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			id, op.Token, op.Time.UnixMilli(), op.Action, op.Actor, op.Shelf, op.LockFile, op.Undoes)
		for _, c := range op.Changes {
			tx.exec(`INSERT INTO changes (operation, path, name, old_tree, new_tree, old_origin, new_origin) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
				id, c.Path, c.Name, c.Old.Tree, c.New.Tree, c.Old.Origin, c.New.Origin)
		}
	})
	return id, err
}

// A Filter chooses operations. A zero field chooses all.
type Filter struct {
	ID   int64
	Name string // of a skill that it changed
}

// History returns operations, the latest first.
func (s *Store) History(ctx context.Context, f Filter) ([]Operation, error) {
	type row struct {
		Operation
		at int64
		Change
	}
	found, err := rows(ctx, s, func(r *row) []any {
		return []any{&r.ID, &r.Token, &r.at, &r.Action, &r.Actor, &r.Shelf, &r.LockFile, &r.Undoes, &r.Path, &r.Name, &r.Old.Tree, &r.New.Tree, &r.Old.Origin, &r.New.Origin}
	}, `SELECT o.id, o.token, o.at, o.action, o.actor, o.shelf, o.lock_file, o.undoes, c.path, c.name, c.old_tree, c.new_tree, c.old_origin, c.new_origin
		FROM operations o JOIN changes c ON c.operation = o.id
		WHERE (CAST($1 AS BIGINT) = 0 OR o.id = $1) AND ($2 = '' OR o.id IN (SELECT operation FROM changes WHERE name = $2))
		ORDER BY o.id DESC, c.path`, f.ID, f.Name)
	var history []Operation
	for _, r := range found {
		if len(history) == 0 || history[len(history)-1].ID != r.ID {
			r.Time = time.UnixMilli(r.at).UTC()
			history = append(history, r.Operation)
		}
		last := &history[len(history)-1]
		last.Changes = append(last.Changes, r.Change)
	}
	return history, err
}

// Forget drops operations up to an ID.
func (s *Store) Forget(ctx context.Context, through int64) error {
	return s.write(ctx, func(tx *transaction) { tx.exec(`DELETE FROM operations WHERE id <= $1`, through) })
}

// A Snapshot is every skill of a shelf at one moment.
type Snapshot struct {
	ID     int64
	Time   time.Time
	Shelf  string
	Reason string
	Skills []SnapshotSkill // by path
}

// A SnapshotSkill is one of them.
type SnapshotSkill struct {
	Path, Name string
	Version
}

// AddSnapshot returns the new snapshot's ID.
func (s *Store) AddSnapshot(ctx context.Context, snap Snapshot) (id int64, err error) {
	err = s.write(ctx, func(tx *transaction) {
		id = tx.next("snapshots")
		tx.exec(`INSERT INTO snapshots (id, at, shelf, reason) VALUES ($1, $2, $3, $4)`, id, snap.Time.UnixMilli(), snap.Shelf, snap.Reason)
		for _, sk := range snap.Skills {
			tx.exec(`INSERT INTO snapshot_skills (snapshot, path, name, tree, origin) VALUES ($1, $2, $3, $4, $5)`, id, sk.Path, sk.Name, sk.Tree, sk.Origin)
		}
	})
	return id, err
}

// Snapshot returns one snapshot, or nil.
func (s *Store) Snapshot(ctx context.Context, id int64) (*Snapshot, error) {
	var at int64
	found, err := rows(ctx, s, func(snap *Snapshot) []any { return []any{&snap.ID, &at, &snap.Shelf, &snap.Reason} },
		`SELECT id, at, shelf, reason FROM snapshots WHERE id = $1`, id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	snap := &found[0]
	snap.Time = time.UnixMilli(at).UTC()
	snap.Skills, err = rows(ctx, s, func(sk *SnapshotSkill) []any { return []any{&sk.Path, &sk.Name, &sk.Tree, &sk.Origin} },
		`SELECT path, name, tree, origin FROM snapshot_skills WHERE snapshot = $1 ORDER BY path`, id)
	return snap, err
}

// HeldTrees returns the archives that snapshots, reviews and pending proposals refer to.
func (s *Store) HeldTrees(ctx context.Context) ([]string, error) {
	return rows(ctx, s, oneText, `SELECT tree FROM snapshot_skills UNION SELECT tree FROM grants
		UNION SELECT base_tree FROM proposals WHERE status = $1 UNION SELECT new_tree FROM proposals WHERE status = $1`, Pending)
}

// Shelves returns every shelf that has been written to, with its lock file.
func (s *Store) Shelves(ctx context.Context) ([][2]string, error) {
	return rows(ctx, s, func(pair *[2]string) []any { return []any{&pair[0], &pair[1]} }, `SELECT shelf, lock_file FROM shelves`)
}
