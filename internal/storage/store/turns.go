package store

import (
	"context"
	"time"
)

// AddTurn records a turn, and keeps only the agent's latest keep turns.
func (s *Store) AddTurn(ctx context.Context, agent string, at time.Time, turn string, keep int) error {
	return s.write(ctx, func(tx *transaction) {
		id := tx.next("turns")
		tx.exec(`INSERT INTO turns (id, agent, at, turn) VALUES ($1, $2, $3, $4)`, id, agent, at.UnixMilli(), turn)
		tx.exec(`DELETE FROM turns WHERE agent = $1
			AND id <= (SELECT id FROM turns WHERE agent = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`, agent, keep)
	})
}

// Turns returns an agent's recorded turns, the latest first.
func (s *Store) Turns(ctx context.Context, agent string) ([]string, error) {
	return rows(ctx, s, oneText, `SELECT turn FROM turns WHERE agent = $1 ORDER BY id DESC`, agent)
}

// CountTurns returns how many of an agent's turns are recorded.
func (s *Store) CountTurns(ctx context.Context, agent string) (int, error) {
	count, err := firstRow(ctx, s, oneNumber, `SELECT COUNT(*) FROM turns WHERE agent = $1`, agent)
	return int(count), err
}

// ForgetTurns drops every agent's turns from before a time, and all of one agent's.
func (s *Store) ForgetTurns(ctx context.Context, before time.Time, allOf string) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM turns WHERE at < $1 OR agent = $2`, before.UnixMilli(), allOf)
	})
}
