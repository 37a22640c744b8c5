package shelf

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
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

func (w *Writer) state(parts ...string) string {
	return filepath.Join(w.Dir, origin.StateDir, filepath.Join(parts...))
}

func (w *Writer) slot(step int) string { return w.state("stage", strconv.Itoa(step)) }

// ReadLock returns the project's lock, which is empty outside one.
func (w *Writer) ReadLock() (origin.Lock, error) {
	if w.LockFile == "" {
		return origin.Lock{}, nil
	}
	return origin.ReadLock(w.LockFile)
}

// Read returns what a path holds now.
func (w *Writer) Read(path, name string, lock origin.Lock) (s State, err error) {
	if !filepath.IsLocal(filepath.FromSlash(path)) || path == "." || name != skill.Slug(name) {
		return s, fmt.Errorf("%q is not a skill's place in %s", path, w.Dir)
	}
	if s.Tree, _, err = tree.Read(w.Path(path), w.Limits); err == nil && name != "" {
		s.Locked = lock[name]
		if s.Receipt, err = origin.ReadReceipt(w.records(path), name); err == nil {
			s.Authored, err = origin.ReadAuthorship(w.records(path), name)
		}
	}
	return s, err
}

func (w *Writer) lock() (unlock func(), err error) {
	if w.Await == nil {
		return w.takeLock()
	}
	return w.Await("another process's lock on "+w.Dir, w.takeLock)
}

func (w *Writer) takeLock() (unlock func(), err error) {
	if err = os.MkdirAll(w.state(), 0o755); err == nil {
		unlock, err = lockedfile.MutexAt(w.state("lock")).Lock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w", w.Dir, disk.Cause(err))
	}
	return unlock, nil
}

// Unsettled reports whether a writer has left anything behind, or is at work.
func (w *Writer) Unsettled() bool {
	return disk.Exists(w.state("stage")) || disk.Exists(w.state(intentFile))
}

// Settle completes or takes back whatever a writer was doing when it died.
func (w *Writer) Settle() error {
	unlock, err := w.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return w.settle()
}

// Acknowledge rewrites a receipt, for a skill that something else has brought up to date.
func (w *Writer) Acknowledge(name string, r *origin.Record) error {
	unlock, err := w.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return origin.WriteReceipt(w.Dir, name, w.state(), r)
}

// Commit makes changes, and returns their ID in history, or 0 if all were made already.
// A ChangedError, or any error before the first exchange, leaves everything as it was.
func (w *Writer) Commit(intent Intent, changes []Change) (int64, error) {
	unlock, err := w.lock()
	if err != nil {
		return 0, err
	}
	defer unlock()

	err = w.settle()
	if err != nil {
		return 0, err
	}

	intent.Version = intentVersion
	intent.Token = rand.Text()
	intent.Time = time.Now()
	intent.LockFile = ""
	if w.LockFile != "" {
		intent.LockFile, err = filepath.Rel(w.Dir, w.LockFile)
		if err != nil {
			return 0, err
		}
	}

	moves := movesIn(changes)
	err = w.stage(changes, moves)
	if err == nil {
		err = w.intend(&intent, changes, moves)
	}
	if err != nil || intent.Steps == nil {
		return 0, errors.Join(err, w.settle())
	}

	err = w.swapAll(intent.Steps)
	id, settleErr := w.conclude(&intent)
	waiting, unsettled := errors.AsType[*UnsettledError](settleErr)
	if unsettled {
		waiting.Made = err == nil
	}
	return id, errors.Join(err, settleErr)
}

func (w *Writer) stage(changes []Change, moves map[int]int) error {
	err := os.MkdirAll(w.state("stage"), 0o755)
	if err == nil {
		err = origin.MakeStateDir(w.Dir)
	}
	if err != nil {
		return err
	}
	return parallel.Try(len(changes), func(i int) error {
		c := changes[i]
		_, moved := moves[i]
		for _, t := range []*tree.Tree{c.Old.Tree, c.New.Tree} {
			if t == nil {
				continue
			}
			if err := w.Keeper.Archive(t, moved); err != nil {
				return err
			}
		}
		if !moved && c.New.Tree != nil && c.New.Tree.ID() != c.Old.Tree.ID() {
			if err := c.New.Tree.Write(w.slot(i)); err != nil {
				return fmt.Errorf("cannot write %s: %w", w.Path(c.Path), disk.Cause(firstOf(err)))
			}
		}
		return nil
	})
}

func firstOf(err error) error {
	if many, ok := err.(interface{ Unwrap() []error }); ok {
		return firstOf(many.Unwrap()[0])
	}
	return err
}

// intend checks that every path is still what was read, and writes the intent.
func (w *Writer) intend(intent *Intent, changes []Change, moves map[int]int) error {
	lock, err := w.ReadLock()
	if err != nil {
		return err
	}
	done := make([]bool, len(changes)) // by a rival
	err = parallel.Try(len(changes), func(i int) error {
		now, err := w.Read(changes[i].Path, changes[i].Name, lock)
		if done[i] = now.Equal(changes[i].New); err == nil && !done[i] && !now.Equal(changes[i].Old) {
			err = &ChangedError{w.Path(changes[i].Path)}
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, c := range changes {
		step := Step{i, c.Path, c.Name, c.Old.Tree.ID(), c.New.Tree.ID(), c.Old.Origin, c.New.Origin, nil}
		if other, moved := moves[i]; moved && done[other] != done[i] {
			return &ChangedError{w.Path(c.Path)}
		} else if moved {
			step.Move = &Move{changes[other].Path, changes[other].Name}
		}
		if !done[i] {
			intent.Steps = append(intent.Steps, step)
		}
	}
	if intent.Steps == nil {
		return nil
	}
	// Beside a receipt, a blank lock would count as one that was cut short.
	if len(lock) == 0 && disk.Exists(w.LockFile) && slices.ContainsFunc(intent.Steps, func(s Step) bool { return s.New.Receipt != nil }) {
		if err := lock.Write(w.LockFile, w.state("stage")); err != nil {
			return err
		}
	}
	data, _ := json.Marshal(intent) // plain data
	if err := disk.SyncDir(w.state("stage")); err != nil {
		return err
	}
	return disk.WriteDurably(w.state(intentFile), w.state("stage"), data, 0o644)
}
