package store

import "context"

// A Tap is a source in which the names of skills are looked up.
type Tap struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// File is set for a tap that is not stored.
	File string `json:"file,omitempty" doc:"The knack.yaml that names the tap, if one does."`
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

// Taps returns the taps in the order that they were added.
func (s *Store) Taps(ctx context.Context) ([]Tap, error) {
	fields := func(t *Tap) []any { return []any{&t.Name, &t.Source} }
	return rows(ctx, s, fields, `SELECT name, source FROM taps ORDER BY position`)
}
