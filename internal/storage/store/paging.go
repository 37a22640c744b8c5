package store

import (
	"cmp"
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
