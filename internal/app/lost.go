package app

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/text"
)

// ErrDatabaseLost is a missing or empty database beside the archives of an installation.
var ErrDatabaseLost = errors.New("the database is missing or empty")

// archiveDir is where archives lie if there is no bucket.
func (a *App) archiveDir() string { return filepath.Join(a.opts.Home, "archives") }

// checkNewInstallation is asked before a database gets its first tables. Archives are only ever
// stored after that, so any that exist belong to a database that has been lost. A new one would
// know none of the reviews and tokens, and 'knack gc' would delete every archive.
func (a *App) checkNewInstallation() error {
	const dryRun = true
	count, _, err := a.Archives.Sweep(nil, time.Now().AddDate(100, 0, 0), dryRun) // that counts them all
	if err != nil {
		return fmt.Errorf("looking for the archives of an earlier installation: %w", err)
	}
	if count == 0 {
		return nil
	}

	setting := "skills.db_path or KNACK_DATABASE_URL"
	place, startAnew := a.archiveDir(), "move that folder away"
	if a.opts.Bucket != nil {
		place, startAnew = "the bucket of KNACK_BLOB_URL", "give KNACK_BLOB_URL another prefix"
	}
	return fmt.Errorf("%w, but %s holds %s of an earlier installation; restore the database from a backup, "+
		"or correct %s if it is elsewhere, or to start a new installation %s",
		ErrDatabaseLost, place, text.Count(count, "archive"), setting, startAnew)
}
