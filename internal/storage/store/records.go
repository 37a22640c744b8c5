package store

import "context"

// A Tap is a place in which names are looked up.
type Tap struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

// AddTap puts a tap after the others, and reports whether its name was free.
func (w Writer) AddTap(ctx context.Context, t Tap) (added bool, err error) {
	const insert = `INSERT INTO taps (name, source, position) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`

	err = w.write(ctx, func(tx *transaction, _ *Event) bool {
		added = tx.exec(insert, t.Name, t.Source, tx.next("taps")) > 0
		return added
	})
	return added, err
}

// RemoveTap takes a tap's name or source, and reports whether there was such a tap.
func (w Writer) RemoveTap(ctx context.Context, nameOrSource string) (removed bool, err error) {
	err = w.write(ctx, func(tx *transaction, _ *Event) bool {
		removed = tx.exec(`DELETE FROM taps WHERE name = $1 OR source = $1`, nameOrSource) > 0
		return removed
	})
	return removed, err
}

// Taps returns them in the order that they were added.
func (s *Store) Taps(ctx context.Context) ([]Tap, error) {
	return rows(ctx, s, func(t *Tap) []any { return []any{&t.Name, &t.Source} }, `SELECT name, source FROM taps ORDER BY position`)
}

// Decline notes an update that a person does not want for an agent.
func (w Writer) Decline(ctx context.Context, agent, name, digest string) error {
	return w.change(ctx, func(tx *transaction) {
		tx.exec(`INSERT INTO declined (agent, name, digest) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, agent, name, digest)
	})
}

// Declined returns the digests of an agent's, by name.
func (s *Store) Declined(ctx context.Context, agent string) (map[string][]string, error) {
	pairs, err := rows(ctx, s, twoTexts, `SELECT name, digest FROM declined WHERE agent = $1`, agent)
	return grouped(pairs), err
}
