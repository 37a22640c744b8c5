package shelf

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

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

	intent.Token = cmp.Or(intent.Token, rand.Text())
	intent.Time = time.Now()
	intent.LockFile = ""
	if w.LockFile != "" {
		intent.LockFile, err = filepath.Rel(w.Dir, w.LockFile)
		if err != nil {
			return 0, err
		}
	}

	err = w.prepare(&intent, changes)
	if err != nil || intent.Steps == nil {
		return 0, errors.Join(err, w.settle())
	}

	swapErr := w.swapAll(intent.Steps)
	id, settleErr := w.conclude(&intent)
	if unsettled, ok := errors.AsType[*UnsettledError](settleErr); ok {
		unsettled.Made = swapErr == nil
	}
	return id, errors.Join(swapErr, settleErr)
}

// stage archives the old and new tree of each change, and writes each new skill into its slot.
func (w *Writer) stage(changes []Change, moves map[int]int) error {
	if err := os.MkdirAll(w.state("stage"), 0o755); err != nil {
		return err
	}
	if err := origin.MakeStateDir(w.Dir); err != nil {
		return err
	}

	return parallel.Try(len(changes), func(i int) error {
		c := changes[i]
		_, isMove := moves[i]
		for _, t := range []*tree.Tree{c.Old.Tree, c.New.Tree} {
			if t == nil {
				continue
			}
			if err := w.Keeper.Archive(t, isMove); err != nil {
				return err
			}
		}

		if isMove || c.New.Tree == nil || c.New.Tree.ID() == c.Old.Tree.ID() {
			return nil
		}
		if err := c.New.Tree.Write(w.slot(i)); err != nil {
			return fmt.Errorf("cannot write %s: %w", w.Path(c.Path), disk.Cause(firstError(err)))
		}
		return nil
	})
}

// firstError returns the first of several joined errors, and any other error as it is.
func firstError(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return firstError(joined.Unwrap()[0])
	}
	return err
}

// planSteps returns a step for each change that another writer has not made already. It fails with a
// ChangedError if a path holds neither what was read nor what is wanted.
func (w *Writer) planSteps(changes []Change, moves map[int]int, lock origin.Lock) ([]Step, error) {
	done := make([]bool, len(changes))
	err := parallel.Try(len(changes), func(i int) error {
		c := changes[i]
		current, err := w.Read(c.Path, c.Name, lock)
		if err != nil {
			return err
		}

		done[i] = current.Equal(c.New)
		if !done[i] && !current.Equal(c.Old) {
			return &ChangedError{Path: w.Path(c.Path)}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	var steps []Step
	for i, c := range changes {
		partner, isMove := moves[i]
		if isMove && done[partner] != done[i] {
			return nil, &ChangedError{Path: w.Path(c.Path)}
		}
		if done[i] {
			continue
		}

		step := Step{
			Slot:    i,
			Path:    c.Path,
			Name:    c.Name,
			OldTree: c.Old.Tree.ID(),
			NewTree: c.New.Tree.ID(),
			Old:     c.Old.Origin,
			New:     c.New.Origin,
		}
		if isMove {
			step.Move = &Move{Path: changes[partner].Path, Name: changes[partner].Name}
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// prepare does all that comes before the first exchange: it stages the changes, gives the intent its steps,
// and stores the intent. If every change has been made already, the intent gets no steps and is not stored.
func (w *Writer) prepare(intent *Intent, changes []Change) error {
	moves := movesIn(changes)
	if err := w.stage(changes, moves); err != nil {
		return err
	}

	lock, err := w.ReadLock()
	if err != nil {
		return err
	}
	steps, err := w.planSteps(changes, moves, lock)
	if err != nil {
		return err
	}
	intent.Steps = append(intent.Steps, steps...)
	if intent.Steps == nil {
		return nil
	}

	// Beside a receipt, a blank knack.lock would count as one that was cut short.
	writesReceipt := slices.ContainsFunc(intent.Steps, func(s Step) bool { return s.New.Receipt != nil })
	if writesReceipt && len(lock) == 0 && disk.Exists(w.LockFile) {
		if err := lock.Write(w.LockFile, w.state("stage")); err != nil {
			return err
		}
	}
	return w.writeIntent(intent)
}
