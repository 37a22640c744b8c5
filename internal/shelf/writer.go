package shelf

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// A Writer changes a folder shelf so that a reader, at any moment and after any
// crash, sees each skill whole: the old one or the new.
//
// Under the shelf's lock it archives old and new, stages the new in .knack/stage,
// records its intent, exchanges the folders, and takes the exchanges back if an old folder
// was edited meanwhile. Then it settles: it writes receipts and knack.lock, records history,
// and drops the intent. Settling after a crash is the same step, and tells from what lies
// in the stage which exchanges were made.
type Writer struct {
	Dir      string
	LockFile string // the project's knack.lock; "" outside one
	Limits   skill.Limits
	Cache    string // for listings; "" for none
	Keeper   Keeper
	// Await waits for a lock, and may give up. If it is nil, the wait has no end.
	Await func(what string, lock func() (func(), error)) (unlock func(), err error)
	// Notify hears where an edit was [Recovered] to. It may be nil, and must be safe for concurrent use.
	Notify func(message string)
}

// A Keeper is where a writer's history goes. Each method may be called twice for one thing.
type Keeper interface {
	// Archive stores a tree. If it stays on the shelf, an archive that is there need not be checked.
	Archive(t *tree.Tree, stays bool) error
	Record(Intent) (id int64, err error)
}

// Path returns the real path of a path in the shelf.
func (w *Writer) Path(rel string) string { return filepath.Join(w.Dir, filepath.FromSlash(rel)) }

// state returns a path in the shelf's state folder.
func (w *Writer) state(parts ...string) string {
	return filepath.Join(w.Dir, origin.StateDir, filepath.Join(parts...))
}

// slot returns the place in the stage where a step's new skill waits, and where its old one is put.
func (w *Writer) slot(step int) string { return w.state("stage", strconv.Itoa(step)) }

// records returns the shelf whose state folder has a path's records: this shelf, or its archive.
func (w *Writer) records(path string) string {
	if IsArchived(path) {
		return w.Path(Archive)
	}
	return w.Dir
}

// lock waits for the lock that every change to the shelf holds.
func (w *Writer) lock() (unlock func(), err error) {
	if w.Await == nil {
		return w.takeLock()
	}
	return w.Await("another process's lock on "+w.Dir, w.takeLock)
}

func (w *Writer) takeLock() (unlock func(), err error) {
	if err := os.MkdirAll(w.state(), 0o755); err != nil {
		return nil, w.cannotWrite(err)
	}

	unlock, err = disk.LockFile(w.state("lock"))
	if err != nil {
		return nil, w.cannotWrite(err)
	}
	return unlock, nil
}

// TryLock takes the shelf's lock with a name, or returns nil if another has it. The lock is a file in the
// shelf and not in the home, since homes share shelves.
func (w *Writer) TryLock(name string) (release func(), err error) {
	if err := origin.MakeStateDir(w.Dir); err != nil {
		return nil, w.cannotWrite(err)
	}

	release, err = disk.TryLockFile(w.state(name+".lock"), 0o666)
	if err != nil {
		return nil, w.cannotWrite(err)
	}
	return release, nil
}

func (w *Writer) cannotWrite(err error) error {
	return fmt.Errorf("cannot write in %s: %w", w.Dir, disk.Cause(err))
}
