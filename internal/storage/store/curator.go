package store

import (
	"context"
	"time"
)

// Marks say when skills were found stale, by name.
type Marks map[string]time.Time

// Stale returns a shelf's marks.
func (s *Store) Stale(ctx context.Context, shelf string) (Marks, error) {
	return times(ctx, s, `SELECT name, at FROM stale WHERE shelf = $1`, shelf)
}

// SetStale replaces them.
func (s *Store) SetStale(ctx context.Context, shelf string, marks Marks) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM stale WHERE shelf = $1`, shelf)
		for name, at := range marks {
			tx.exec(`INSERT INTO stale (shelf, name, at) VALUES ($1, $2, $3)`, shelf, name, at.UnixMilli())
		}
	})
}

// A Report is a run of the curator.
type Report struct {
	ID   int64
	JSON string
}

// PutReport replaces a report, or for the ID 0 adds one and keeps only the shelf's latest few.
func (s *Store) PutReport(ctx context.Context, shelf string, r Report, most int) (id int64, err error) {
	err = s.write(ctx, func(tx *transaction) {
		if id = r.ID; id == 0 {
			id = tx.next("reports")
		}
		tx.exec(`INSERT INTO reports (id, shelf, report) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET report = excluded.report`, id, shelf, r.JSON)
		tx.exec(`DELETE FROM reports WHERE shelf = $1 AND id <= (SELECT id FROM reports WHERE shelf = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`, shelf, most)
	})
	return id, err
}

// Report returns the one with an ID, or for 0 a shelf's latest. It is nil if there is none.
func (s *Store) Report(ctx context.Context, shelf string, id int64) (*Report, error) {
	found, err := rows(ctx, s, func(r *Report) []any { return []any{&r.ID, &r.JSON} },
		`SELECT id, report FROM reports WHERE id = $1 OR CAST($1 AS BIGINT) = 0 AND shelf = $2 ORDER BY id DESC LIMIT 1`, id, shelf)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// ReportIDs returns those of a shelf's reports, the latest first.
func (s *Store) ReportIDs(ctx context.Context, shelf string) ([]int64, error) {
	return rows(ctx, s, oneNumber, `SELECT id FROM reports WHERE shelf = $1 ORDER BY id DESC`, shelf)
}

// A Schedule is where one of an agent's jobs stands.
type Schedule struct {
	Paused bool
	Last   time.Time // of its last run or its first look; zero before either
}

// Schedule returns the zero one for a job that was never looked at.
func (s *Store) Schedule(ctx context.Context, agent, job string) (Schedule, error) {
	found, err := rows(ctx, s, func(row *Schedule) []any { return []any{&row.Paused, (*millis)(&row.Last)} },
		`SELECT paused, last_at FROM schedules WHERE agent = $1 AND job = $2`, agent, job)
	return append(found, Schedule{})[0], err
}

// Pause stops or resumes a job. Permit sees what an admin last chose, and may change that or refuse.
func (w Writer) Pause(ctx context.Context, agent, job string, paused bool, permit func(adminChoice *Choice) error) error {
	return w.change(ctx, func(tx *transaction) {
		// Writing the row first makes a rival wait.
		tx.exec(`INSERT INTO schedules (agent, job, paused, last_at) VALUES ($1, $2, $3, 0)
			ON CONFLICT (agent, job) DO UPDATE SET paused = excluded.paused`, agent, job, paused)
		if tx.err != nil {
			return
		}

		var choice Choice
		row := tx.tx.QueryRowContext(tx.ctx, `SELECT admin_choice FROM schedules WHERE agent = $1 AND job = $2`, agent, job)
		tx.err = row.Scan(&choice)
		if tx.err == nil {
			tx.err = permit(&choice)
		}
		tx.exec(`UPDATE schedules SET admin_choice = $3 WHERE agent = $1 AND job = $2`, agent, job, string(choice))
	})
}

// Claim moves a job's last run on from what was read. Of rivals, one gets true.
func (s *Store) Claim(ctx context.Context, agent, job string, read, now time.Time) (claimed bool, err error) {
	err = s.write(ctx, func(tx *transaction) {
		claimed = tx.exec(`INSERT INTO schedules (agent, job, paused, last_at) VALUES ($1, $2, FALSE, $3)
			ON CONFLICT (agent, job) DO UPDATE SET last_at = excluded.last_at WHERE schedules.last_at = $4`,
			agent, job, now.UnixMilli(), max(read.UnixMilli(), 0)) > 0
	})
	return claimed, err
}
