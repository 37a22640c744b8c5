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

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/knack/knack/internal/storage/disk"
)

// OpenSQLite opens or creates a database file. Holds is what would be lost with it. MayCreate is
// that of [Server].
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

	file := sqliteFile{path: path, holds: holds}
	s, err := Open(ctx, db, Server{Claim: claimIn(path + "-locks"), MayCreate: mayCreate, file: file})
	if _, explained := errors.AsType[*fileError](err); err != nil && !explained {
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

func claimIn(dir string) func(context.Context, string) (func(), error) {
	return func(_ context.Context, name string) (func(), error) {
		lock := flock.New(filepath.Join(dir, name))
		got, err := lock.TryLock()
		if errors.Is(err, os.ErrNotExist) && os.MkdirAll(dir, 0o700) == nil {
			got, err = lock.TryLock()
		}
		if !got {
			return nil, err
		}
		return func() { lock.Close() }, nil
	}
}

// OpenEmpty returns a database in memory, for reading a home that has none without making one.
func OpenEmpty(ctx context.Context) (*Store, error) {
	db, _ := sql.Open("sqlite", ":memory:") // the driver exists
	db.SetMaxOpenConns(1)
	return Open(ctx, db, Server{})
}

// A sqliteFile is what an error needs to say of one.
type sqliteFile struct{ path, holds string }

// explain gives each error of the driver its file, its cause and the way out.
func (f sqliteFile) explain(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if _, explained := errors.AsType[*fileError](err); !ok || explained || f.path == "" {
		return err
	}
	const writable = "let this user read and write it and its folder, or set KNACK_HOME to another home"
	problem, remedy := "has failed", "try again, and check it with 'knack doctor'"
	switch failure.Code() & 0xff { // the rest is detail
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return f.damaged(err)
	case codes.SQLITE_FULL:
		problem, remedy = "cannot grow", "free some space on its disk"
	case codes.SQLITE_IOERR:
		problem, remedy = "cannot be read or written", "check that its disk has space and is sound"
	case codes.SQLITE_READONLY, codes.SQLITE_PERM:
		problem, remedy = "is read-only", writable
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED:
		problem, remedy = "is locked by another process", "let that finish or end it, and try again"
	case codes.SQLITE_CANTOPEN:
		problem, remedy = "cannot be opened", writable
		if info, _ := os.Stat(f.path); info != nil && info.IsDir() {
			problem, remedy = "is a folder", "rename that folder"
		} else if denied := disk.MayEdit(f.path); denied != nil {
			problem += " (" + denied.Error() + ")"
		}
	}
	return &fileError{f.path, problem, remedy, err}
}

func (f sqliteFile) damaged(cause error) error {
	return &fileError{f.path, "is damaged", "restore it from a backup, or if there is none move it away, which loses " + f.holds, cause}
}

type fileError struct {
	path, problem, remedy string
	cause                 error
}

func (e *fileError) Error() string {
	return fmt.Sprintf("the database %s %s: %v; %s", e.path, e.problem, e.cause, e.remedy)
}

func (e *fileError) Unwrap() error { return e.cause }

// Check reads all of a SQLite file, and fails if any of it is damaged. A server looks after itself.
func (s *Store) Check(ctx context.Context) error {
	if s.server.file.path == "" {
		return nil
	}
	found, err := rows(ctx, s, oneText, `PRAGMA integrity_check(1)`)
	if err == nil && found[0] != "ok" {
		err = s.server.file.damaged(errors.New(strings.TrimPrefix(found[0], "*** in database main ***\n")))
	}
	return err
}

// isLocked reports whether SQLite has waited for another process, and in vain.
func isLocked(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == codes.SQLITE_BUSY
}
