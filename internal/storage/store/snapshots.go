package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"
)

// A Snapshot is every skill of a shelf at one moment.
type Snapshot struct {
	ID     int64           `json:"id"`
	Time   time.Time       `json:"time"`
	Shelf  string          `json:"shelf"`
	Reason string          `json:"reason"`
	Stale  Marks           `json:"-"`
	Skills []SnapshotSkill `json:"-"` // by path
}

// A SnapshotSkill is one skill in a snapshot.
type SnapshotSkill struct {
	Path, Name string
	Version
}

// AddSnapshot stores the snapshot that comes before a change, and returns its ID.
func (s *Store) AddSnapshot(ctx context.Context, snap Snapshot) (id int64, err error) {
	err = s.write(ctx, func(tx *transaction) { id = tx.addSnapshot(snap) })
	return id, err
}

// AddBackup stores a snapshot that a person has asked for, and returns its ID.
func (w Writer) AddBackup(ctx context.Context, snap Snapshot) (id int64, err error) {
	err = w.write(ctx, func(tx *transaction, entry *Event) bool {
		id = tx.addSnapshot(snap)
		entry.Detail += fmt.Sprintf(", snapshot %d", id)
		return true
	})
	return id, err
}

func (t *transaction) addSnapshot(snap Snapshot) int64 {
	stale, _ := json.Marshal(snap.Stale) // plain data
	id := t.next("snapshots")

	t.exec(`INSERT INTO snapshots (id, at, shelf, reason, stale) VALUES ($1, $2, $3, $4, $5)`,
		id, snap.Time.UnixMilli(), snap.Shelf, snap.Reason, string(stale))
	for _, skill := range snap.Skills {
		t.exec(`INSERT INTO snapshot_skills (snapshot, path, name, tree, origin) VALUES ($1, $2, $3, $4, $5)`,
			id, skill.Path, skill.Name, skill.Tree, skill.Origin)
	}
	return id
}

// Snapshots returns a shelf's snapshots, or for "" every shelf's, the latest first and without their contents.
func (s *Store) Snapshots(ctx context.Context, shelf string) ([]Snapshot, error) {
	const query = `SELECT id, at, shelf, reason FROM snapshots WHERE $1 = '' OR shelf = $1 ORDER BY id DESC`
	fields := func(snap *Snapshot) []any { return []any{&snap.ID, (*millis)(&snap.Time), &snap.Shelf, &snap.Reason} }
	return rows(ctx, s, fields, query, shelf)
}

// ReadSnapshot reads the marks and skills of a snapshot that Snapshots has returned.
func (s *Store) ReadSnapshot(ctx context.Context, snap *Snapshot) error {
	stale, err := rows(ctx, s, oneText, `SELECT stale FROM snapshots WHERE id = $1`, snap.ID)
	if err != nil {
		return err
	}
	if len(stale) == 0 {
		return sql.ErrNoRows
	}
	if err := json.Unmarshal([]byte(stale[0]), &snap.Stale); err != nil {
		return err
	}

	const query = `SELECT path, name, tree, origin FROM snapshot_skills WHERE snapshot = $1 ORDER BY path`
	fields := func(skill *SnapshotSkill) []any { return []any{&skill.Path, &skill.Name, &skill.Tree, &skill.Origin} }
	snap.Skills, err = rows(ctx, s, fields, query, snap.ID)
	return err
}

// TrimSnapshots deletes all but a shelf's latest keep snapshots of each reason, and the one with the ID spare.
func (s *Store) TrimSnapshots(ctx context.Context, shelf string, keep int, spare int64) error {
	const trim = `DELETE FROM snapshots WHERE shelf = $1 AND id <> $2 AND $3 <= (
		SELECT COUNT(*) FROM snapshots later
		WHERE later.shelf = $1 AND later.reason = snapshots.reason AND later.id > snapshots.id)`
	return s.write(ctx, func(tx *transaction) { tx.exec(trim, shelf, spare, keep) })
}
