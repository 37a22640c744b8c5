package store

import (
	"errors"
	"fmt"
	"os"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/knack/knack/internal/storage/disk"
)

// A sqliteFile is what an error needs to say of a database file.
type sqliteFile struct {
	path  string
	holds string // what would be lost with the file
}

// explain gives each error of the driver its file, its cause and the way out. It leaves other errors alone.
func (f sqliteFile) explain(err error) error {
	failure, isDriver := errors.AsType[*sqlite.Error](err)
	if !isDriver || isExplained(err) || f.path == "" {
		return err
	}

	switch primaryCode(failure) {
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return f.damaged(err)
	case codes.SQLITE_FULL:
		return f.failed(err, "cannot grow", "free some space on its disk")
	case codes.SQLITE_IOERR:
		return f.failed(err, "cannot be read or written", "check that its disk has space and is sound")
	case codes.SQLITE_READONLY, codes.SQLITE_PERM:
		return f.failed(err, "is read-only", makeWritable)
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED:
		return f.failed(err, "is locked by another process", "let that finish or end it, and try again")
	case codes.SQLITE_CANTOPEN:
		return f.cannotOpen(err)
	default:
		return f.failed(err, "has failed", "try again, and check it with 'knack doctor'")
	}
}

const makeWritable = "let this user read and write it and its folder, or set KNACK_HOME to another home"

// cannotOpen looks for the reason, which SQLite does not give.
func (f sqliteFile) cannotOpen(cause error) error {
	if info, err := os.Stat(f.path); err == nil && info.IsDir() {
		return f.failed(cause, "is a folder", "rename that folder")
	}
	if denied := disk.MayEdit(f.path); denied != nil {
		return f.failed(cause, fmt.Sprintf("cannot be opened (%v)", denied), makeWritable)
	}
	return f.failed(cause, "cannot be opened", makeWritable)
}

func (f sqliteFile) damaged(cause error) error {
	remedy := "restore it from a backup, or if there is none move it away, which loses " + f.holds
	return f.failed(cause, isDamaged, remedy)
}

const isDamaged = "is damaged"

// IsDamaged reports whether an error says that a SQLite file is damaged.
func IsDamaged(err error) bool {
	failure, ok := errors.AsType[*fileError](err)
	return ok && failure.problem == isDamaged
}

func (f sqliteFile) failed(cause error, problem, remedy string) error {
	return &fileError{path: f.path, problem: problem, remedy: remedy, cause: cause}
}

// A fileError is a failure of a SQLite file, with the way out.
type fileError struct {
	path, problem, remedy string
	cause                 error
}

func (e *fileError) Error() string {
	return fmt.Sprintf("the database %s %s: %v; %s", e.path, e.problem, e.cause, e.remedy)
}

func (e *fileError) Unwrap() error { return e.cause }

func isExplained(err error) bool {
	_, ok := errors.AsType[*fileError](err)
	return ok
}

// isLocked reports whether SQLite has waited for another process, and in vain.
func isLocked(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && primaryCode(failure) == codes.SQLITE_BUSY
}

// primaryCode returns an error's result code without the detail in its higher bits.
func primaryCode(failure *sqlite.Error) int { return failure.Code() & 0xff }
