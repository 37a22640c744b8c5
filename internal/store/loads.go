package store

import (
	"context"
	"time"
)

// Loads are those of one version of a skill, by one agent.
type Loads struct {
	Agent, Name, Digest string
	Times               int64
	Last                time.Time
}

// Day numbers the days of UTC.
func Day(t time.Time) int64 { return t.Unix() / (24 * 60 * 60) }

// AddLoads counts each batch on the day of its last load.
func (s *Store) AddLoads(ctx context.Context, batches []Loads) error {
	return s.write(ctx, func(tx *transaction) {
		for _, l := range batches {
			tx.exec(`INSERT INTO loads (agent, name, digest, day, times, last_at) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT (agent, name, digest, day) DO UPDATE SET times = loads.times + excluded.times,
				last_at = CASE WHEN excluded.last_at > loads.last_at THEN excluded.last_at ELSE loads.last_at END`,
				l.Agent, l.Name, l.Digest, Day(l.Last), l.Times, l.Last.UnixMilli())
		}
	})
}

// Loads sums an agent's loads from the first day to the last, the latest first.
func (s *Store) Loads(ctx context.Context, agent string, first, last int64) ([]Loads, error) {
	type row struct {
		Loads
		at int64
	}
	found, err := rows(ctx, s, func(r *row) []any { return []any{&r.Name, &r.Digest, &r.Times, &r.at} },
		`SELECT name, digest, CAST(SUM(times) AS BIGINT), MAX(last_at) FROM loads
		WHERE agent = $1 AND day BETWEEN $2 AND $3 GROUP BY name, digest ORDER BY 4 DESC, 1, 2`, agent, first, last)
	all := make([]Loads, len(found))
	for i, r := range found {
		all[i] = Loads{agent, r.Name, r.Digest, r.Times, time.UnixMilli(r.at).UTC()}
	}
	return all, err
}
