package database

import (
	"errors"
	"fmt"
	"time"

	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/text"
)

// ErrLost is a missing or empty database beside the archives of an installation.
var ErrLost = errors.New("the database is missing or empty")

// CheckNewInstallation is asked before a database gets its first tables. Archives are only ever
// stored after that, so any that exist belong to a database that has been lost. A new database would
// know none of the reviews and tokens, and 'knack gc' would delete every archive.
//
// The folder is where the archives lie, or "" if they are in a bucket.
func CheckNewInstallation(archives blob.Store, folder string) error {
	// A dry run of a sweep that keeps nothing counts them all.
	const dryRun = true
	count, _, err := archives.Sweep(nil, time.Now().AddDate(100, 0, 0), dryRun)
	if err != nil {
		return fmt.Errorf("looking for the archives of an earlier installation: %w", err)
	}
	if count == 0 {
		return nil
	}

	place := folder
	startAnew := "move that folder away"
	if folder == "" {
		place = "the bucket of KNACK_BLOB_URL"
		startAnew = "give KNACK_BLOB_URL another prefix"
	}
	return fmt.Errorf("%w, but %s holds %s of an earlier installation; restore the database from a backup, "+
		"or correct skills.db_path or KNACK_DATABASE_URL if it is elsewhere, or to start a new installation %s",
		ErrLost, place, text.Count(count, "archive"), startAnew)
}
