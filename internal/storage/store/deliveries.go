package store

import (
	"context"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A Request is what has been asked of a sandbox.
type Request struct {
	Asked, Adopt int64
	Paused       bool
	Place, Home  string
}

// Requests returns them by agent.
func (s *Store) Requests(ctx context.Context) (map[string]Request, error) {
	type row struct {
		agent string
		Request
	}
	found, err := rows(ctx, s, func(r *row) []any { return []any{&r.agent, &r.Asked, &r.Adopt, &r.Paused, &r.Place, &r.Home} }, `SELECT agent, asked, adopt, paused, place, home FROM sandbox_requests`)
	byAgent := make(map[string]Request, len(found))
	for _, r := range found {
		byAgent[r.agent] = r.Request
	}
	return byAgent, err
}

// request runs a statement on the rows of some agents, which it first makes sure of.
func (s *Store) request(ctx context.Context, agents iter.Seq[string], change func(tx *transaction, agent string)) error {
	return s.write(ctx, func(tx *transaction) { tx.request(agents, change) })
}

func (t *transaction) request(agents iter.Seq[string], change func(tx *transaction, agent string)) {
	t.revise(TopicSandboxes, "")
	for agent := range agents {
		t.exec(`INSERT INTO sandbox_requests (agent, asked, adopt, paused) VALUES ($1, 0, 0, FALSE) ON CONFLICT DO NOTHING`, agent)
	}
	for agent := range agents {
		change(t, agent)
	}
}

// Ask has the content of some agents' sandboxes checked.
func (s *Store) Ask(ctx context.Context, agents []string) error {
	return s.request(ctx, slices.Values(agents), func(tx *transaction, agent string) {
		tx.exec(`UPDATE sandbox_requests SET asked = asked + 1 WHERE agent = $1`, agent)
	})
}

// Adopt is Ask, and also has the sandboxes taken over whoever filled them. Places gives their addresses by agent.
func (w Writer) Adopt(ctx context.Context, places map[string]string) error {
	adopt := func(tx *transaction, agent string) {
		tx.exec(`UPDATE sandbox_requests SET asked = asked + 1, adopt = asked + 1, place = $2 WHERE agent = $1`, agent, places[agent])
	}
	return w.change(ctx, func(tx *transaction) { tx.request(maps.Keys(places), adopt) })
}

// SetPaused records a host's word.
func (s *Store) SetPaused(ctx context.Context, agent string, paused bool) error {
	return s.request(ctx, slices.Values([]string{agent}), func(tx *transaction, agent string) {
		tx.exec(`UPDATE sandbox_requests SET paused = $2 WHERE agent = $1`, agent, paused)
	})
}

// SetPulledHome records a pull's.
func (s *Store) SetPulledHome(ctx context.Context, agent, home string) error {
	return s.request(ctx, slices.Values([]string{agent}), func(tx *transaction, agent string) {
		tx.exec(`UPDATE sandbox_requests SET home = $2 WHERE agent = $1`, agent, home)
	})
}

// A Delivery is a row of deliveries, whose migration says what each field is. It outlives
// its agent, as the sandbox may.
type Delivery struct {
	Agent                     string
	Sent, Delivered, Answered int64
	Sum, Place                string
	Dirty                     bool
	State, Error, Note        string
	At                        time.Time
}

const deliveryColumns = `agent, sent, delivered, answered, sum, place, dirty, state, error, note, at`

// Deliveries returns an agent's, or for "" all, by agent.
func (s *Store) Deliveries(ctx context.Context, agent string) (map[string]Delivery, error) {
	query, args := `SELECT `+deliveryColumns+` FROM deliveries`, []any{}
	if agent != "" {
		query, args = query+` WHERE agent = $1`, append(args, agent)
	}
	found, err := rows(ctx, s, func(d *Delivery) []any {
		return []any{&d.Agent, &d.Sent, &d.Delivered, &d.Answered, &d.Sum, &d.Place, &d.Dirty, &d.State, &d.Error, &d.Note, (*millis)(&d.At)}
	}, query, args...)
	byAgent := make(map[string]Delivery, len(found))
	for _, d := range found {
		byAgent[d.Agent] = d
	}
	return byAgent, err
}

// PutDeliveries never lowers what was sent. It makes no revision, since no mirror holds these.
func (s *Store) PutDeliveries(ctx context.Context, all []Delivery) error {
	slices.SortStableFunc(all, func(a, b Delivery) int { return strings.Compare(a.Agent, b.Agent) }) // or two replicas could deadlock
	return s.write(ctx, func(tx *transaction) {
		for _, d := range all {
			tx.exec(`INSERT INTO deliveries (`+deliveryColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT (agent) DO UPDATE
				SET sent = CASE WHEN $2 > deliveries.sent THEN $2 ELSE deliveries.sent END,
				delivered = $3, answered = $4, sum = $5, place = $6, dirty = $7, state = $8, error = $9, note = $10, at = $11`,
				d.Agent, d.Sent, d.Delivered, d.Answered, d.Sum, d.Place, d.Dirty, d.State, d.Error, d.Note, max(d.At.UnixMilli(), 0))
		}
	})
}

// Installation returns the number that tells this database from any but its copies.
func (s *Store) Installation(ctx context.Context) (id int64, err error) {
	const query = `SELECT value FROM counters WHERE name = 'installation'`
	found, err := rows(ctx, s, oneNumber, query)
	if id = append(found, 0)[0]; err != nil || id != 0 {
		return id, err
	}
	err = s.write(ctx, func(tx *transaction) {
		tx.exec(`UPDATE counters SET value = $1 WHERE name = 'installation' AND value = 0`, 1+rand.Int64N(1<<62))
		id = tx.number(query)
	})
	return id, err
}
