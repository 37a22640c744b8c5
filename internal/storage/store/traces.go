package store

import (
	"context"
	"time"
)

// Activity is the kind of trace that any request leaves.
const Activity = "active"

// TraceLife is how long a trace counts.
const TraceLife = 24 * time.Hour

// Trace records that some items of a kind have just happened to an agent. It drops the agent's traces that
// are older than TraceLife, except those of its Activity. With replace it also drops all earlier ones of the kind.
func (s *Store) Trace(ctx context.Context, agent, kind string, at time.Time, replace bool, items ...string) error {
	expired := at.Add(-TraceLife)

	return s.write(ctx, func(tx *transaction) {
		tx.exec(`DELETE FROM traces WHERE agent = $1 AND (kind = $2 AND $3 OR kind <> $5 AND at < $4)`,
			agent, kind, replace, expired.UnixMilli(), Activity)
		for _, item := range items {
			tx.exec(`INSERT INTO traces (agent, kind, item, at) VALUES ($1, $2, $3, $4)
				ON CONFLICT (agent, kind, item) DO UPDATE SET at = excluded.at`, agent, kind, item, at.UnixMilli())
		}
	})
}

// Traces returns when each item of a kind last happened to an agent.
func (s *Store) Traces(ctx context.Context, agent, kind string) (map[string]time.Time, error) {
	return times(ctx, s, `SELECT item, at FROM traces WHERE agent = $1 AND kind = $2`, agent, kind)
}
