package shelf

import (
	"context"
	"fmt"

	"github.com/gofrs/flock"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
)

// A Reader reads a shelf as a change needs it: exactly, and with the records of each skill.
type Reader interface {
	// Path names a path of the shelf for people.
	Path(rel string) string
	// Has reports whether anything is at a path.
	Has(path string) bool
	// List returns the skills on the shelf, or those in its archive with paths from there.
	List(ctx context.Context, archived bool) (*Listing, error)
	// Read returns what a path holds now. Name is that of its records.
	Read(path, name string, lock origin.Lock) (State, error)
	// Stat is Read without keeping the files.
	Stat(path, name string) (Stat, error)
	ReadLock() (origin.Lock, error)
	// Receipts and Authored return the names that have such a record, outside the archive.
	Receipts() []string
	Authored() []string
	// Receipt returns nil if there is none, or if it cannot be read.
	Receipt(name string) *origin.Record
	Pins() (map[string]bool, error)
	// Intent returns the operation that a crash has left unfinished, or nil.
	Intent() (*Intent, error)
	// Recovered returns the edits that raced with a change, and wait beside the shelf.
	Recovered() []Recovered
}

// A Writable is a shelf as the gate changes it: a folder's [Writer], or one in the database.
// Only package gate makes one, which the linter checks.
type Writable interface {
	Reader

	// Commit makes changes, and returns their ID in history, or 0 if all were made already.
	// It fails with a ChangedError if a path is no longer what was read.
	Commit(Intent, []Change) (int64, error)
	Unsettled() bool
	Settle() error
	Acknowledge(name string, r *origin.Record) error
	// TryLock takes a lock of the shelf's among all processes, or returns nil if another has it.
	TryLock(name string) (release func(), err error)
}

// A Stat is a State with its tree by ID.
type Stat struct {
	Tree string
	Origin
	ByAgent, ReadOnly bool
}

// Has counts a link to nothing.
func (w *Writer) Has(path string) bool { return disk.Exists(w.Path(path)) }

// List reads the folder.
func (w *Writer) List(ctx context.Context, archived bool) (*Listing, error) {
	dir := w.Dir
	if archived {
		dir = w.Path(Archive)
	}
	return NewFolder(dir, Options{Limits: w.Limits, Cache: w.Cache}).List(ctx)
}

// Stat hashes the files.
func (w *Writer) Stat(path, name string) (Stat, error) {
	s, err := w.Read(path, name, nil)
	top, listed := s.Tree.Find(".")
	return Stat{s.Tree.ID(), s.Origin, s.ByAgent(), listed && top.Mode&0o200 == 0}, err
}

// Receipts lists the state folder.
func (w *Writer) Receipts() []string { return origin.ReceiptNames(w.Dir) }

// Authored lists it too.
func (w *Writer) Authored() []string { return origin.AuthoredNames(w.Dir) }

// Receipt reads one.
func (w *Writer) Receipt(name string) *origin.Record {
	r, _ := origin.ReadReceipt(w.Dir, name) // Read tells of a failure
	return r
}

// Pins returns the names that are pinned here.
func (w *Writer) Pins() (map[string]bool, error) { return origin.Pins(w.Dir) }

// TryLock locks a file in the shelf, since homes share shelves.
func (w *Writer) TryLock(name string) (release func(), err error) {
	lock := flock.New(w.state(name+".lock"), flock.SetPermissions(0o666))
	got, err := false, origin.MakeStateDir(w.Dir)
	if err == nil {
		got, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w", w.Dir, disk.Cause(err))
	} else if !got {
		return nil, nil
	}
	return func() { lock.Close() }, nil
}
