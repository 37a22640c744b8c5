package store

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Delivery is what has been sent to an agent's sandbox. It outlives its agent, as the sandbox may.
type Delivery struct {
	Agent     string
	Sent      int64  // the highest revision that ever left
	Delivered int64  // the last revision that arrived
	Answered  int64  // the last request that was met
	Sum       string // a hash of the skills that arrived
	Place     string // the sandbox that they arrived in
	Dirty     bool   // a sync has failed, or not ended
	State     string
	Error     string
	Note      string
	At        time.Time
}

const deliveryColumns = `agent, sent, delivered, answered, sum, place, dirty, state, error, note, at`

// Deliveries returns an agent's delivery, or for "" every agent's, by agent.
func (s *Store) Deliveries(ctx context.Context, agent string) (map[string]Delivery, error) {
	if agent == "" {
		return s.DeliveriesOf(ctx, nil)
	}
	return s.DeliveriesOf(ctx, []string{agent})
}

// DeliveriesOf returns at least the deliveries of some agents, by agent. For none, or very many, it returns all.
func (s *Store) DeliveriesOf(ctx context.Context, agents []string) (map[string]Delivery, error) {
	const mostNamed = 500

	query := `SELECT ` + deliveryColumns + ` FROM deliveries`
	var args []any
	if len(agents) > 0 && len(agents) <= mostNamed {
		var placeholders []string
		for _, agent := range agents {
			args = append(args, agent)
			placeholders = append(placeholders, "$"+strconv.Itoa(len(args)))
		}
		query += ` WHERE agent IN (` + strings.Join(placeholders, ", ") + `)`
	}

	fields := func(d *Delivery) []any {
		return []any{
			&d.Agent, &d.Sent, &d.Delivered, &d.Answered, &d.Sum, &d.Place,
			&d.Dirty, &d.State, &d.Error, &d.Note, (*millis)(&d.At),
		}
	}
	found, err := rows(ctx, s, fields, query, args...)

	byAgent := make(map[string]Delivery, len(found))
	for _, d := range found {
		byAgent[d.Agent] = d
	}
	return byAgent, err
}

// PutDeliveries stores deliveries, but never lowers what was sent. It sorts all in place. It makes no
// revision, since no mirror holds deliveries.
func (s *Store) PutDeliveries(ctx context.Context, all []Delivery) error {
	const upsert = `INSERT INTO deliveries (` + deliveryColumns + `)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (agent) DO UPDATE SET sent = CASE WHEN $2 > deliveries.sent THEN $2 ELSE deliveries.sent END,
		delivered = $3, answered = $4, sum = $5, place = $6, dirty = $7, state = $8, error = $9, note = $10, at = $11`

	// Rows are written in one order, or two replicas could deadlock.
	slices.SortStableFunc(all, func(a, b Delivery) int { return strings.Compare(a.Agent, b.Agent) })

	return s.write(ctx, func(tx *transaction) {
		for _, d := range all {
			tx.exec(upsert, d.Agent, d.Sent, d.Delivered, d.Answered, d.Sum, d.Place,
				d.Dirty, d.State, d.Error, d.Note, toMillis(d.At))
		}
	})
}

// Installation returns a random number that tells this database from any but its copies. The first call
// chooses the number.
func (s *Store) Installation(ctx context.Context) (int64, error) {
	const query = `SELECT value FROM counters WHERE name = 'installation'`
	id, err := firstRow(ctx, s, oneNumber, query)
	if err != nil || id != 0 {
		return id, err
	}

	// Another process may choose first, so the number is read back.
	err = s.write(ctx, func(tx *transaction) {
		tx.exec(`UPDATE counters SET value = $1 WHERE name = 'installation' AND value = 0`, 1+rand.Int64N(1<<62))
		id = tx.number(query)
	})
	return id, err
}
