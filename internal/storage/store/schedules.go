package store

import (
	"context"
	"time"
)

// A Schedule is where one of an agent's jobs stands.
type Schedule struct {
	Paused bool
	Last   time.Time // of its last run or its first look; zero before either
}

// Schedule returns where a job stands, or the zero Schedule for a job that was never looked at.
func (s *Store) Schedule(ctx context.Context, agent, job string) (Schedule, error) {
	fields := func(row *Schedule) []any { return []any{&row.Paused, (*millis)(&row.Last)} }
	return firstRow(ctx, s, fields, `SELECT paused, last_at FROM schedules WHERE agent = $1 AND job = $2`, agent, job)
}

// IsPausedByAdmin reports whether an admin's last word on a job was to pause it.
func (s *Store) IsPausedByAdmin(ctx context.Context, agent, job string) (bool, error) {
	const query = `SELECT admin_choice FROM schedules WHERE agent = $1 AND job = $2`
	choice, err := firstRow(ctx, s, oneText, query, agent, job)
	return Choice(choice) == Off, err
}

// Pause stops or resumes a job. Permit sees what an admin last chose, and may change that or refuse.
func (w Writer) Pause(
	ctx context.Context, agent, job string, paused bool, permit func(adminChoice *Choice) error,
) error {
	return w.change(ctx, func(tx *transaction) {
		// Writing the row first makes any other writer of it wait.
		tx.exec(`INSERT INTO schedules (agent, job, paused, last_at) VALUES ($1, $2, $3, 0)
			ON CONFLICT (agent, job) DO UPDATE SET paused = excluded.paused`, agent, job, paused)
		stored := txRows(tx, oneText, `SELECT admin_choice FROM schedules WHERE agent = $1 AND job = $2`, agent, job)
		if tx.err != nil {
			return
		}

		choice := Choice(stored[0])
		tx.fail(permit(&choice))
		tx.exec(`UPDATE schedules SET admin_choice = $3 WHERE agent = $1 AND job = $2`, agent, job, string(choice))
	})
}

// Claim sets a job's last run to now, provided that it is still the time that was read. Of several
// processes that read the same time, only one gets true.
func (s *Store) Claim(ctx context.Context, agent, job string, read, now time.Time) (claimed bool, err error) {
	const upsert = `INSERT INTO schedules (agent, job, paused, last_at) VALUES ($1, $2, FALSE, $3)
		ON CONFLICT (agent, job) DO UPDATE SET last_at = excluded.last_at WHERE schedules.last_at = $4`

	err = s.write(ctx, func(tx *transaction) {
		claimed = tx.exec(upsert, agent, job, now.UnixMilli(), toMillis(read)) > 0
	})
	return claimed, err
}
