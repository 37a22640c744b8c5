package store

import "context"

// A KnownUpdate is what the last check of a skill's source found.
type KnownUpdate struct {
	Shelf    string
	Name     string
	Revision string // that was installed at the time
	Digest   string // of the update, or "" if there was none
}

// KnownUpdates returns the updates that were last found for an agent.
func (s *Store) KnownUpdates(ctx context.Context, agent string) ([]KnownUpdate, error) {
	fields := func(u *KnownUpdate) []any { return []any{&u.Shelf, &u.Name, &u.Revision, &u.Digest} }
	return rows(ctx, s, fields, `SELECT shelf, name, revision, digest FROM known_updates WHERE agent = $1`, agent)
}

// NoteUpdates replaces what is known of some skills. It decides nothing, and so is not in the audit log.
func (s *Store) NoteUpdates(ctx context.Context, agent string, updates []KnownUpdate) error {
	const (
		forget = `DELETE FROM known_updates WHERE agent = $1 AND shelf = $2 AND name = $3`
		insert = `INSERT INTO known_updates (agent, shelf, name, revision, digest) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT DO NOTHING`
	)
	return s.write(ctx, func(tx *transaction) {
		for _, u := range updates {
			tx.exec(forget, agent, u.Shelf, u.Name)
			if u.Digest != "" {
				tx.exec(insert, agent, u.Shelf, u.Name, u.Revision, u.Digest)
			}
		}
	})
}
