package store

import (
	"context"
	"os"
	"path/filepath"
)

// Follow takes the shelves in a home along when the home has been moved, copied or restored
// elsewhere. They are stored by their full paths, and would otherwise mean the old home's.
func (s *Store) Follow(ctx context.Context, home string) error {
	const selectHome = `SELECT path FROM homes`
	recorded, err := rows(ctx, s, oneText, selectHome)
	if err != nil {
		return err
	}
	if len(recorded) > 0 && (recorded[0] == home || sameFolder(recorded[0], home)) {
		return nil
	}

	return s.write(ctx, func(tx *transaction) {
		// Another process may have followed the move since the first look.
		for _, old := range txRows(tx, oneText, selectHome) {
			oldPrefix := old + string(filepath.Separator)
			newPrefix := home + string(filepath.Separator)
			for _, table := range tablesWithShelves {
				tx.exec(`UPDATE OR REPLACE `+table+` SET shelf = $2 || substr(shelf, length($1) + 1)
					WHERE substr(shelf, 1, length($1)) = $1`, oldPrefix, newPrefix)
			}
		}

		tx.exec(`DELETE FROM homes`)
		tx.exec(`INSERT INTO homes (path) VALUES ($1)`, home)
	})
}

func sameFolder(a, b string) bool {
	infoA, _ := os.Stat(a)
	infoB, _ := os.Stat(b)
	return os.SameFile(infoA, infoB)
}

// tablesWithShelves are the tables that name shelves by their full paths.
var tablesWithShelves = []string{"operations", "shelves", "snapshots", "proposals", "stale", "touched", "reports"}
