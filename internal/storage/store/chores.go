package store

import "context"

// IsDone reports whether a chore that an installation needs once has been done.
func (s *Store) IsDone(ctx context.Context, chore string) (bool, error) {
	found, err := rows(ctx, s, oneNumber, `SELECT value FROM counters WHERE name = $1`, "done:"+chore)
	return len(found) > 0, err
}

// MarkDone records that a chore has been done. Its counter stays at 0, so the database still counts as unused.
func (s *Store) MarkDone(ctx context.Context, chore string) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`INSERT INTO counters (name, value) VALUES ($1, 0) ON CONFLICT DO NOTHING`, "done:"+chore)
	})
}
