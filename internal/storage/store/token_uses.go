package store

import (
	"context"
	"maps"
	"slices"
	"time"
)

// TokenUses returns when each token was last used, by its hash.
func (s *Store) TokenUses(ctx context.Context) (map[string]time.Time, error) {
	return times(ctx, s, `SELECT hash, at FROM token_uses`)
}

// PutTokenUses stores when some tokens were used, by their hashes, and never lowers a time. It makes no
// revision, since no mirror holds these times.
func (s *Store) PutTokenUses(ctx context.Context, uses map[string]time.Time) error {
	// Rows are written in one order, or two replicas could deadlock.
	hashes := slices.Sorted(maps.Keys(uses))

	return s.write(ctx, func(tx *transaction) {
		for batch := range slices.Chunk(hashes, rowsPerInsert) {
			var args []any
			for _, hash := range batch {
				args = append(args, hash, uses[hash].UnixMilli())
			}
			tx.exec(`INSERT INTO token_uses (hash, at) VALUES `+valueLists(len(batch), 2)+`
				ON CONFLICT (hash) DO UPDATE SET at = excluded.at WHERE excluded.at > token_uses.at`, args...)
		}
	})
}
