package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
)

// OpenSQLite opens or creates a database file. Holds says what would be lost with the file, for the error
// that reports damage. For mayCreate, see [Server].
func OpenSQLite(ctx context.Context, path, holds string, mayCreate func() error) (*Store, error) {
	if err := createFile(path, mayCreate); err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}

	// With the default journal every write changes this one file, so a stat of
	// it tells a server whether to ask again.
	dsn := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)",
	}
	db, _ := sql.Open("sqlite", dsn.String()) // the driver exists, and connects later
	db.SetMaxOpenConns(1)

	s, err := Open(ctx, db, Server{
		Claim:     claimIn(path + "-locks"),
		MayCreate: mayCreate,
		file:      sqliteFile{path: path, holds: holds},
	})
	if err != nil && !isExplained(err) {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, disk.Cause(err))
	}
	return s, err
}

// createFile makes a missing file, which SQLite would make readable by every user.
func createFile(path string, mayCreate func() error) error {
	if disk.Exists(path) {
		return nil
	}
	if mayCreate != nil {
		// Another process may have made the file, and begun to use it, since the first look.
		if err := mayCreate(); err != nil && !disk.Exists(path) {
			return err
		}
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return disk.Cause(err)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return disk.Cause(err)
	}
	return file.Close()
}

// claimIn returns a [Server.Claim] whose locks are files in a folder, which is made on first need.
func claimIn(dir string) func(context.Context, string) (func(), error) {
	return func(_ context.Context, name string) (func(), error) {
		path := filepath.Join(dir, name)
		release, err := disk.TryLockFile(path, 0o600)
		if !errors.Is(err, os.ErrNotExist) {
			return release, err
		}

		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		return disk.TryLockFile(path, 0o600)
	}
}

// OpenEmpty returns a database in memory, for reading a home that has none without making one.
func OpenEmpty(ctx context.Context) (*Store, error) {
	db, _ := sql.Open("sqlite", ":memory:") // the driver exists
	db.SetMaxOpenConns(1)
	return Open(ctx, db, Server{})
}

// Check reads all of a SQLite file, and fails if any of it is damaged. A server looks after itself.
func (s *Store) Check(ctx context.Context) error {
	if s.server.file.path == "" {
		return nil
	}

	verdict, err := firstRow(ctx, s, oneText, `PRAGMA integrity_check(1)`)
	if err != nil || verdict == "ok" {
		return err
	}
	damage := strings.TrimPrefix(verdict, "*** in database main ***\n")
	return s.server.file.damaged(errors.New(damage))
}
