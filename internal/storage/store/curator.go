package store

import (
	"context"
	"time"
)

// Marks say when skills were found stale, by name.
type Marks map[string]time.Time

// Stale returns when each of a shelf's stale skills was found stale.
func (s *Store) Stale(ctx context.Context, shelf string) (Marks, error) {
	return times(ctx, s, `SELECT name, at FROM stale WHERE shelf = $1`, shelf)
}

// SetStale replaces all of a shelf's marks.
func (s *Store) SetStale(ctx context.Context, shelf string, marks Marks) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM stale WHERE shelf = $1`, shelf)
		for name, at := range marks {
			tx.exec(`INSERT INTO stale (shelf, name, at) VALUES ($1, $2, $3)`, shelf, name, at.UnixMilli())
		}
	})
}

// A Report is the record of one run of the curator.
type Report struct {
	ID   int64
	JSON string
}

// PutReport replaces a report, or for the ID 0 adds one. It keeps only the shelf's latest keep reports.
func (s *Store) PutReport(ctx context.Context, shelf string, r Report, keep int) (id int64, err error) {
	id = r.ID
	err = s.write(ctx, func(tx *transaction) {
		if id == 0 {
			id = tx.next("reports")
		}
		tx.exec(`INSERT INTO reports (id, shelf, report) VALUES ($1, $2, $3)
			ON CONFLICT (id) DO UPDATE SET report = excluded.report`, id, shelf, r.JSON)
		tx.exec(`DELETE FROM reports WHERE shelf = $1
			AND id <= (SELECT id FROM reports WHERE shelf = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`, shelf, keep)
	})
	return id, err
}

// Report returns the report with an ID, or for 0 a shelf's latest. It returns nil if there is none.
func (s *Store) Report(ctx context.Context, shelf string, id int64) (*Report, error) {
	const query = `SELECT id, report FROM reports WHERE id = $1 OR CAST($1 AS BIGINT) = 0 AND shelf = $2
		ORDER BY id DESC LIMIT 1`
	fields := func(r *Report) []any { return []any{&r.ID, &r.JSON} }

	found, err := rows(ctx, s, fields, query, id, shelf)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// ReportIDs returns the IDs of a shelf's reports, the latest first.
func (s *Store) ReportIDs(ctx context.Context, shelf string) ([]int64, error) {
	return rows(ctx, s, oneNumber, `SELECT id FROM reports WHERE shelf = $1 ORDER BY id DESC`, shelf)
}
