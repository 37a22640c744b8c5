package shelf

import (
	"context"

	"github.com/knack/knack/internal/shelf/origin"
)

// A Reader reads a shelf as a change needs it: exactly, and with the records of each skill.
type Reader interface {
	// Path names a path of the shelf for people.
	Path(rel string) string
	// Has reports whether anything is at a path.
	Has(path string) bool
	// List returns the skills on the shelf, or those in its archive with paths from there.
	List(ctx context.Context, archived bool) (*Listing, error)
	// Read returns what a path holds now. Name is the name that the skill's records are kept under.
	Read(path, name string, lock origin.Lock) (State, error)
	// Stat is Read without keeping the files.
	Stat(path, name string) (Stat, error)
	// ReadLock returns the project's knack.lock, which is empty outside a project.
	ReadLock() (origin.Lock, error)
	// Receipts returns the names that have a receipt, outside the archive.
	Receipts() []string
	// Authored returns the names that an agent is on record as having written, outside the archive.
	Authored() []string
	// Receipt returns a skill's receipt, or nil if there is none or it cannot be read.
	Receipt(name string) *origin.Record
	// Pins returns the names that are pinned.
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
	// Unsettled reports whether a writer has left anything behind, or is at work.
	Unsettled() bool
	// Settle completes or takes back whatever a writer was doing when it died.
	Settle() error
	// Acknowledge rewrites a receipt, for a skill that something else has brought up to date.
	Acknowledge(name string, r *origin.Record) error
	// TryLock takes the shelf's lock with a name, among all processes, or returns nil if another has it.
	TryLock(name string) (release func(), err error)
}
