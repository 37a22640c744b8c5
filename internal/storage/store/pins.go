package store

import "context"

// Pins returns the names that are pinned on each of the registry's shelves.
func (s *Store) Pins(ctx context.Context) (map[string][]string, error) {
	return groups(ctx, s, `SELECT shelf, name FROM pins`)
}

// SetPin pins or unpins a name on one of the registry's shelves.
func (w Writer) SetPin(ctx context.Context, shelf, name string, pinned bool) error {
	return w.change(ctx, func(tx *transaction) {
		tx.revise(TopicPins, "")
		tx.exec(`DELETE FROM pins WHERE shelf = $1 AND name = $2`, shelf, name)
		if pinned {
			tx.exec(`INSERT INTO pins (shelf, name) VALUES ($1, $2)`, shelf, name)
		}
	})
}
