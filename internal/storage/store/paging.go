package store

import (
	"cmp"
	"context"
	"math"
)

// A Range is part of a table that is read by ID, the latest first. The zero Range is all of it.
type Range struct {
	Before int64 // only IDs below this one
	Offset int   // how many of those to skip
	Limit  int
}

func (r Range) before() int64 { return cmp.Or(r.Before, math.MaxInt64) }

func (r Range) limit() int64 { return cmp.Or(int64(r.Limit), math.MaxInt64) }

// count runs a query whose answer is one number.
func (s *Store) count(ctx context.Context, query string, args ...any) (int, error) {
	found, err := rows(ctx, s, oneNumber, query, args...)
	if err != nil {
		return 0, err
	}
	return int(found[0]), nil
}
