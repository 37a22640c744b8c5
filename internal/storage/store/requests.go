package store

import (
	"context"
	"maps"
	"slices"
)

// A Request is what has been asked of an agent's sandbox.
type Request struct {
	Asked  int64 // counts the requests to check the sandbox's content
	Adopt  int64 // the last of those requests that also takes the sandbox over
	Paused bool
	Place  string // the sandbox that is to be taken over
	Home   string // where the sandbox last pulled into
}

// Requests returns every sandbox's requests, by agent.
func (s *Store) Requests(ctx context.Context) (map[string]Request, error) {
	type row struct {
		agent string
		Request
	}
	fields := func(r *row) []any { return []any{&r.agent, &r.Asked, &r.Adopt, &r.Paused, &r.Place, &r.Home} }
	found, err := rows(ctx, s, fields, `SELECT agent, asked, adopt, paused, place, home FROM sandbox_requests`)

	byAgent := make(map[string]Request, len(found))
	for _, r := range found {
		byAgent[r.agent] = r.Request
	}
	return byAgent, err
}

// beginRequests comes before a change to some agents' requests. It takes a revision, and adds any missing row.
func (t *transaction) beginRequests(agents ...string) {
	t.revise(TopicSandboxes, "")
	for _, agent := range agents {
		t.exec(`INSERT INTO sandbox_requests (agent, asked, adopt, paused) VALUES ($1, 0, 0, FALSE)
			ON CONFLICT DO NOTHING`, agent)
	}
}

// Ask requests a check of the content of some agents' sandboxes.
func (s *Store) Ask(ctx context.Context, agents []string) error {
	return s.write(ctx, func(tx *transaction) {
		tx.beginRequests(agents...)
		for _, agent := range agents {
			tx.exec(`UPDATE sandbox_requests SET asked = asked + 1 WHERE agent = $1`, agent)
		}
	})
}

// Adopt is Ask, and also has the sandboxes taken over, whoever filled them. Places gives their addresses by agent.
func (w Writer) Adopt(ctx context.Context, places map[string]string) error {
	return w.change(ctx, func(tx *transaction) {
		tx.beginRequests(slices.Collect(maps.Keys(places))...)
		for agent, place := range places {
			tx.exec(`UPDATE sandbox_requests SET asked = asked + 1, adopt = asked + 1, place = $2 WHERE agent = $1`,
				agent, place)
		}
	})
}

// SetPaused records that the host has paused or resumed an agent's sandbox.
func (s *Store) SetPaused(ctx context.Context, agent string, paused bool) error {
	return s.write(ctx, func(tx *transaction) {
		tx.beginRequests(agent)
		tx.exec(`UPDATE sandbox_requests SET paused = $2 WHERE agent = $1`, agent, paused)
	})
}

// SetPulledHome records the home that an agent's sandbox has pulled its skills into.
func (s *Store) SetPulledHome(ctx context.Context, agent, home string) error {
	return s.write(ctx, func(tx *transaction) {
		tx.beginRequests(agent)
		tx.exec(`UPDATE sandbox_requests SET home = $2 WHERE agent = $1`, agent, home)
	})
}
