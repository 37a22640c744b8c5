package store

import (
	"context"
	"database/sql"
	"time"
)

// rows runs a query, and returns its rows. Fields returns where the columns of one row go.
func rows[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	w := s.startWatchdog(ctx)
	found, err := rowsIn(w, s.db, fields, query, args...)
	return found, w.stop(err)
}

// firstRow is rows for a query with at most one row. It returns the zero value if there is none.
func firstRow[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) (T, error) {
	found, err := rows(ctx, s, fields, query, args...)
	if err != nil || len(found) == 0 {
		var none T
		return none, err
	}
	return found[0], nil
}

// count runs a query whose answer is one number.
func (s *Store) count(ctx context.Context, query string, args ...any) (int, error) {
	n, err := firstRow(ctx, s, oneNumber, query, args...)
	return int(n), err
}

// times runs a query whose rows are a key and a time, and returns the times by key.
func times(ctx context.Context, s *Store, query string, args ...any) (map[string]time.Time, error) {
	type row struct {
		key string
		at  time.Time
	}
	fields := func(r *row) []any { return []any{&r.key, (*millis)(&r.at)} }
	found, err := rows(ctx, s, fields, query, args...)

	byKey := make(map[string]time.Time, len(found))
	for _, r := range found {
		byKey[r.key] = r.at
	}
	return byKey, err
}

// groups runs a query whose rows are a key and a text, and returns the texts by key.
func groups(ctx context.Context, s *Store, query string, args ...any) (map[string][]string, error) {
	pairs, err := rows(ctx, s, twoTexts, query, args...)

	byKey := map[string][]string{}
	for _, pair := range pairs {
		key, text := pair[0], pair[1]
		byKey[key] = append(byKey[key], text)
	}
	return byKey, err
}

// A querier is the database, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func rowsIn[T any](w *watchdog, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	found, err := q.QueryContext(w.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer found.Close()

	all := []T{}
	for found.Next() {
		var row T
		if err := found.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)

		// A server that is still sending a long answer is not silent.
		if len(all)%1000 == 0 {
			w.reset()
		}
	}
	return all, found.Err()
}

func oneNumber(n *int64) []any { return []any{n} }

func oneText(s *string) []any { return []any{s} }

func twoTexts(pair *[2]string) []any { return []any{&pair[0], &pair[1]} }

func oneTime(at *time.Time) []any { return []any{(*millis)(at)} }

// millis reads a time that is stored as milliseconds since 1970, and 0 as the zero time.
type millis time.Time

func (m *millis) Scan(src any) error {
	var n sql.NullInt64
	if err := n.Scan(src); err != nil {
		return err
	}
	if n.Int64 != 0 {
		*m = millis(time.UnixMilli(n.Int64).UTC())
	}
	return nil
}

// toMillis returns a time as millis reads it, with 0 for the zero time.
func toMillis(at time.Time) int64 { return max(at.UnixMilli(), 0) }
