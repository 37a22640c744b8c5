package store

import (
	"context"
	"time"
)

// ClientLoads count how often a coding agent loaded a skill by itself on one day.
type ClientLoads struct {
	Name       string
	Day, Times int64
}

// A ClientSpan is the days that a coding agent's transcripts have covered.
type ClientSpan struct {
	Client      string
	First, Last int64
}

// StartOf returns the first moment of a [Day].
func StartOf(day int64) time.Time { return time.Unix(day*24*60*60, 0).UTC() }

// MergeClientLoads takes all the loads that a coding agent's transcripts hold, and adds those to an agent's loads
// that are not counted yet. It returns how many that were. No count goes down, since clients delete old transcripts.
func (s *Store) MergeClientLoads(ctx context.Context, agent string, span ClientSpan, all []ClientLoads) (int64, error) {
	const (
		widen = `INSERT INTO client_spans (agent, client, first_day, last_day) VALUES ($1, $2, $3, $4)
			ON CONFLICT (agent, client) DO UPDATE SET
			first_day = CASE WHEN $3 < client_spans.first_day THEN $3 ELSE client_spans.first_day END,
			last_day = CASE WHEN $4 > client_spans.last_day THEN $4 ELSE client_spans.last_day END`
		ask = `SELECT CAST(COALESCE(SUM(counted), 0) AS BIGINT) FROM client_loads
			WHERE agent = $1 AND client = $2 AND name = $3 AND day = $4`
		add = `INSERT INTO loads (agent, name, digest, day, times, last_at) VALUES ($1, $2, '', $3, $4, $5)
			ON CONFLICT (agent, name, digest, day) DO UPDATE SET times = loads.times + excluded.times`
	)

	var added int64
	err := s.write(ctx, func(tx *transaction) {
		// This comes first, since its row makes a second merge wait for this one.
		tx.exec(widen, agent, span.Client, span.First, span.Last)

		for _, l := range all {
			missing := l.Times - tx.number(ask, agent, span.Client, l.Name, l.Day)
			if missing <= 0 {
				continue
			}
			tx.exec(add, agent, l.Name, l.Day, missing, StartOf(l.Day).UnixMilli())
			tx.exec(markCounted, agent, span.Client, l.Name, l.Day, missing)
			added += missing
		}
	})
	return added, err
}

const markCounted = `INSERT INTO client_loads (agent, client, name, day, counted) VALUES ($1, $2, $3, $4, $5)
	ON CONFLICT (agent, client, name, day) DO UPDATE SET counted = client_loads.counted + excluded.counted`

// MarkCounted records that some of a coding agent's loads were counted as they happened, so that
// [Store.MergeClientLoads] leaves them out.
func (s *Store) MarkCounted(ctx context.Context, agent, client string, l ClientLoads) error {
	return s.write(ctx, func(tx *transaction) { tx.exec(markCounted, agent, client, l.Name, l.Day, l.Times) })
}

// ClientSpans returns a span for each coding agent whose transcripts have been read for an agent.
func (s *Store) ClientSpans(ctx context.Context, agent string) ([]ClientSpan, error) {
	const query = `SELECT client, first_day, last_day FROM client_spans WHERE agent = $1 ORDER BY client`
	fields := func(c *ClientSpan) []any { return []any{&c.Client, &c.First, &c.Last} }
	return rows(ctx, s, fields, query, agent)
}
