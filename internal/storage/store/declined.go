package store

import "context"

// Decline notes an update that a person does not want for an agent.
func (w Writer) Decline(ctx context.Context, agent, name, digest string) error {
	const insert = `INSERT INTO declined (agent, name, digest) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	return w.change(ctx, func(tx *transaction) { tx.exec(insert, agent, name, digest) })
}

// Reconsider forgets the declined updates of a skill for an agent, and reports whether there were any.
func (w Writer) Reconsider(ctx context.Context, agent, name string) (found bool, err error) {
	err = w.write(ctx, func(tx *transaction, _ *Event) bool {
		found = tx.exec(`DELETE FROM declined WHERE agent = $1 AND name = $2`, agent, name) > 0
		return found
	})
	return found, err
}

// Declined returns the digests of the updates that were declined for an agent, by the skill's name.
func (s *Store) Declined(ctx context.Context, agent string) (map[string][]string, error) {
	return groups(ctx, s, `SELECT name, digest FROM declined WHERE agent = $1`, agent)
}
