package store

import (
	"context"
	"slices"
	"time"
)

// Forget drops operations up to an ID, and the proposals from before a time that have been decided.
func (w Writer) Forget(ctx context.Context, through int64, before time.Time) error {
	return w.change(ctx, func(tx *transaction) {
		tx.exec(`INSERT INTO touched (shelf, path, at)
			SELECT o.shelf, c.path, MAX(o.at) FROM operations o JOIN changes c ON c.operation = o.id
			WHERE o.id <= $1 AND c.new_tree <> '' GROUP BY o.shelf, c.path
			ON CONFLICT (shelf, path) DO UPDATE SET at = excluded.at`, through)
		tx.exec(`DELETE FROM operations WHERE id <= $1`, through)
		tx.exec(`DELETE FROM proposals WHERE status <> $1 AND at <= $2`, Pending, before.UnixMilli())
	})
}

// Touched returns when each path of a shelf was last given content, even if history has forgotten that change.
func (s *Store) Touched(ctx context.Context, shelf string) (map[string]time.Time, error) {
	const query = `SELECT path, MAX(at) FROM (
			SELECT path, at FROM touched WHERE shelf = $1
			UNION ALL
			SELECT c.path, o.at FROM operations o JOIN changes c ON c.operation = o.id
			WHERE o.shelf = $1 AND c.new_tree <> ''
		) AS writes GROUP BY path`
	return times(ctx, s, query, shelf)
}

// HeldTrees returns the archives that the registry, snapshots, reviews and pending proposals refer to.
func (s *Store) HeldTrees(ctx context.Context) ([]string, error) {
	const query = `SELECT tree FROM snapshot_skills
		UNION SELECT tree FROM grants
		UNION SELECT tree FROM registry
		UNION SELECT tree FROM agent_grants
		UNION SELECT base_tree FROM proposals WHERE status = $1
		UNION SELECT new_tree FROM proposals WHERE status = $1`
	return rows(ctx, s, oneText, query, Pending)
}

// NamedTrees returns every archive that anything in the database refers to.
func (s *Store) NamedTrees(ctx context.Context) ([]string, error) {
	held, err := s.HeldTrees(ctx)
	if err != nil {
		return nil, err
	}
	past, err := rows(ctx, s, oneText, `SELECT old_tree FROM changes UNION SELECT new_tree FROM changes`)
	if err != nil {
		return nil, err
	}

	all := slices.Concat(held, past)
	return slices.DeleteFunc(all, func(id string) bool { return id == "" }), nil
}
