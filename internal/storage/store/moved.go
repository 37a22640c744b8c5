package store

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Follow takes the shelves in a home along when the home has been moved, copied or restored
// elsewhere. They are stored by their full paths, and would otherwise mean the old home's.
func (s *Store) Follow(ctx context.Context, home string) error {
	const query = `SELECT path FROM homes`
	was, err := rows(ctx, s, oneText, query)
	if err != nil || len(was) > 0 && (was[0] == home || sameFolder(was[0], home)) {
		return err
	}
	return s.write(ctx, func(tx *transaction) {
		was, tx.err = rowsIn(tx.watch, tx.tx, oneText, query)
		for _, old := range was {
			for table := range strings.FieldsSeq("operations shelves snapshots proposals stale touched reports") {
				tx.exec(`UPDATE OR REPLACE `+table+` SET shelf = $2 || substr(shelf, length($1) + 1) WHERE substr(shelf, 1, length($1)) = $1`,
					old+string(filepath.Separator), home+string(filepath.Separator))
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
