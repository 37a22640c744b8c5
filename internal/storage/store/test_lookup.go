package store

import "context"

// TestSummary returns the summary of one result, or "" if there is no such result.
func (s *Store) TestSummary(ctx context.Context, id string) (string, error) {
	return firstRow(ctx, s, oneText, `SELECT summary FROM test_results WHERE id = $1`, id)
}
