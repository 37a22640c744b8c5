package store

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Loads count how often one agent has loaded one version of a skill.
type Loads struct {
	Agent, Name, Digest string
	Times               int64
	Last                time.Time
}

// Day returns the number of a time's day in UTC, counted from 1970.
func Day(t time.Time) int64 { return t.Unix() / (24 * 60 * 60) }

// AddLoads counts each batch on the day of its last load.
func (s *Store) AddLoads(ctx context.Context, batches []Loads) error {
	const upsert = `INSERT INTO loads (agent, name, digest, day, times, last_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (agent, name, digest, day) DO UPDATE SET times = loads.times + excluded.times,
		last_at = CASE WHEN excluded.last_at > loads.last_at THEN excluded.last_at ELSE loads.last_at END`

	// Rows are written in one order, or two replicas could each wait for a row that the other has.
	sorted := slices.SortedFunc(slices.Values(batches), compareLoads)

	return s.write(ctx, func(tx *transaction) {
		if len(batches) > 0 {
			tx.exec(beginLoads, batches[0].Last.UnixMilli())
		}
		for _, l := range sorted {
			tx.exec(upsert, l.Agent, l.Name, l.Digest, Day(l.Last), l.Times, l.Last.UnixMilli())
		}
	})
}

func compareLoads(a, b Loads) int {
	return cmp.Or(
		cmp.Compare(a.Agent, b.Agent),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Digest, b.Digest),
		a.Last.Compare(b.Last),
	)
}

// Loads sums an agent's loads, or for "" every agent's, from the first day to the last, the latest first.
func (s *Store) Loads(ctx context.Context, agent string, first, last int64) ([]Loads, error) {
	const query = `SELECT name, digest, CAST(SUM(times) AS BIGINT), MAX(last_at) FROM loads
		WHERE ($1 = '' OR agent = $1) AND day BETWEEN $2 AND $3
		GROUP BY name, digest ORDER BY 4 DESC, 1, 2`
	fields := func(l *Loads) []any { return []any{&l.Name, &l.Digest, &l.Times, (*millis)(&l.Last)} }

	found, err := rows(ctx, s, fields, query, agent, first, last)
	for i := range found {
		found[i].Agent = agent
	}
	return found, err
}

// CountLoaders returns how many agents have ever loaded each skill, by its name.
func (s *Store) CountLoaders(ctx context.Context) (map[string]int, error) {
	type row struct {
		name   string
		agents int
	}
	fields := func(r *row) []any { return []any{&r.name, &r.agents} }
	found, err := rows(ctx, s, fields, `SELECT name, COUNT(DISTINCT agent) FROM loads GROUP BY name`)

	counts := make(map[string]int, len(found))
	for _, r := range found {
		counts[r.name] = r.agents
	}
	return counts, err
}

const beginLoads = `INSERT INTO loads_since (id, at) VALUES (1, $1) ON CONFLICT DO NOTHING`

// BeginLoads records that no load is missing from this time on, unless such a time is on record already.
func (s *Store) BeginLoads(ctx context.Context, at time.Time) error {
	return s.write(ctx, func(tx *transaction) { tx.exec(beginLoads, at.UnixMilli()) })
}

// LoadsSince returns the time from which no load is missing, or the zero time if none is on record.
func (s *Store) LoadsSince(ctx context.Context) (time.Time, error) {
	return firstRow(ctx, s, oneTime, `SELECT at FROM loads_since`)
}

// LoadsByAgent sums each agent's loads of a skill from the first day to the last, the most loads first.
func (s *Store) LoadsByAgent(ctx context.Context, name string, first, last int64) ([]Loads, error) {
	const query = `SELECT agent, name, CAST(SUM(times) AS BIGINT), MAX(last_at) FROM loads
		WHERE name = $1 AND day BETWEEN $2 AND $3 GROUP BY agent, name ORDER BY 3 DESC, 1`
	fields := func(l *Loads) []any { return []any{&l.Agent, &l.Name, &l.Times, (*millis)(&l.Last)} }
	return rows(ctx, s, fields, query, name, first, last)
}

// DailyLoads returns how often an agent, or for "" every agent, loaded a skill on each of some days that end
// with the last.
func (s *Store) DailyLoads(ctx context.Context, agent, name string, last int64, days int) ([]int64, error) {
	type row struct {
		day, times int64
	}
	fields := func(r *row) []any { return []any{&r.day, &r.times} }

	first := last - int64(days) + 1
	query := `SELECT day, CAST(SUM(times) AS BIGINT) FROM loads WHERE name = $1 AND day BETWEEN $2 AND $3`
	args := []any{name, first, last}
	if agent != "" {
		query += ` AND agent = $4`
		args = append(args, agent)
	}
	found, err := rows(ctx, s, fields, query+` GROUP BY day`, args...)

	counts := make([]int64, days)
	for _, r := range found {
		counts[r.day-first] += r.times
	}
	return counts, err
}
