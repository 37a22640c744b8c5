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

// A SnapshotSkill is one of them.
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

// Snapshots returns a shelf's, or for "" all, the latest first and without their contents.
func (s *Store) Snapshots(ctx context.Context, shelf string) ([]Snapshot, error) {
	return rows(ctx, s, func(snap *Snapshot) []any { return []any{&snap.ID, (*millis)(&snap.Time), &snap.Shelf, &snap.Reason} },
		`SELECT id, at, shelf, reason FROM snapshots WHERE $1 = '' OR shelf = $1 ORDER BY id DESC`, shelf)
}

// Fill reads a snapshot's contents.
func (s *Store) Fill(ctx context.Context, snap *Snapshot) error {
	stale, err := rows(ctx, s, oneText, `SELECT stale FROM snapshots WHERE id = $1`, snap.ID)
	if err == nil && len(stale) == 0 {
		err = sql.ErrNoRows
	} else if err == nil {
		err = json.Unmarshal([]byte(stale[0]), &snap.Stale)
	}
	if err == nil {
		snap.Skills, err = rows(ctx, s, func(sk *SnapshotSkill) []any { return []any{&sk.Path, &sk.Name, &sk.Tree, &sk.Origin} },
			`SELECT path, name, tree, origin FROM snapshot_skills WHERE snapshot = $1 ORDER BY path`, snap.ID)
	}
	return err
}

// TrimSnapshots keeps a shelf's latest few of each reason, and one other.
func (s *Store) TrimSnapshots(ctx context.Context, shelf string, most int, spare int64) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM snapshots WHERE shelf = $1 AND id <> $2 AND $3 <= (SELECT COUNT(*) FROM snapshots later
			WHERE later.shelf = $1 AND later.reason = snapshots.reason AND later.id > snapshots.id)`, shelf, spare, most)
	})
}
