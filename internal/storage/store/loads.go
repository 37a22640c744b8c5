package store

import (
	"cmp"
	"context"
	"slices"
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
		if len(batches) > 0 {
			tx.exec(beginLoads, batches[0].Last.UnixMilli())
		}
		// In one order, or two replicas could each wait for a row that the other has.
		for _, l := range slices.SortedFunc(slices.Values(batches), func(a, b Loads) int {
			return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest, b.Digest), a.Last.Compare(b.Last))
		}) {
			tx.exec(`INSERT INTO loads (agent, name, digest, day, times, last_at) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT (agent, name, digest, day) DO UPDATE SET times = loads.times + excluded.times,
				last_at = CASE WHEN excluded.last_at > loads.last_at THEN excluded.last_at ELSE loads.last_at END`,
				l.Agent, l.Name, l.Digest, Day(l.Last), l.Times, l.Last.UnixMilli())
		}
	})
}

// Loads sums an agent's loads, or for "" every agent's, from the first day to the last, the latest first.
func (s *Store) Loads(ctx context.Context, agent string, first, last int64) ([]Loads, error) {
	return rows(ctx, s, func(l *Loads) []any {
		l.Agent = agent
		return []any{&l.Name, &l.Digest, &l.Times, (*millis)(&l.Last)}
	}, `SELECT name, digest, CAST(SUM(times) AS BIGINT), MAX(last_at) FROM loads
		WHERE ($1 = '' OR agent = $1) AND day BETWEEN $2 AND $3 GROUP BY name, digest ORDER BY 4 DESC, 1, 2`, agent, first, last)
}

const beginLoads = `INSERT INTO loads_since (id, at) VALUES (1, $1) ON CONFLICT DO NOTHING`

// BeginLoads says that no load is missing from this time on, unless an earlier one was said.
func (s *Store) BeginLoads(ctx context.Context, at time.Time) error {
	return s.write(ctx, func(tx *transaction) { tx.exec(beginLoads, at.UnixMilli()) })
}

// LoadsSince returns that time, or the zero one.
func (s *Store) LoadsSince(ctx context.Context) (time.Time, error) {
	found, err := rows(ctx, s, func(at *time.Time) []any { return []any{(*millis)(at)} }, `SELECT at FROM loads_since`)
	return append(found, time.Time{})[0], err
}

// DailyLoads returns how often an agent loaded a skill on each of some days that end with the last.
func (s *Store) DailyLoads(ctx context.Context, agent, name string, last int64, days int) ([]int64, error) {
	first, counts := last-int64(days)+1, make([]int64, days)
	found, err := rows(ctx, s, func(r *[2]int64) []any { return []any{&r[0], &r[1]} },
		`SELECT day, times FROM loads WHERE agent = $1 AND name = $2 AND day BETWEEN $3 AND $4`, agent, name, first, last)
	for _, r := range found {
		counts[r[0]-first] += r[1]
	}
	return counts, err
}
