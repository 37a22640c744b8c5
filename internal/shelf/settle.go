package shelf

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path"
	"path/filepath"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/skill"
)

// The suffixes of a slot's name in the stage.
const (
	aside     = ".old"       // the old folder, on a system without an exchange
	withdrawn = ".withdrawn" // the new folder, after its exchange was taken back
)

// unlimited is for reading what is on the shelf already, which must be kept whatever its size.
var unlimited = skill.Limits{SkillBytes: 1 << 40, Files: math.MaxInt32}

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

// settle is Settle under the lock. It may itself be cut off at any point, and be run again.
func (w *Writer) settle() error {
	intent, err := w.Intent()
	if err != nil {
		return w.unfinished(err)
	}
	if intent != nil && intent.Whole {
		w.resume(intent)
	}
	_, err = w.conclude(intent)
	return err
}

func (w *Writer) unfinished(err error) error { return &UnsettledError{Dir: w.Dir, Err: err} }

// conclude finishes an intent, which may be nil, and clears the stage. It returns the intent's ID in history.
func (w *Writer) conclude(intent *Intent) (id int64, err error) {
	if intent != nil {
		id, err = w.finish(intent)
		if err != nil {
			return 0, w.unfinished(err)
		}
	}

	// The stage goes last: while the intent stands, it is the evidence.
	return id, w.clearStage()
}

// resume makes the exchanges that a crash cut off. It stops at the first that it cannot
// make, since later ones may rest on it.
func (w *Writer) resume(intent *Intent) {
	for _, s := range intent.Steps {
		source := w.slot(s.Slot)
		target := w.Path(s.Path)
		if s.Move != nil {
			// The step that receives the skill makes the rename.
			if s.NewTree == "" || w.moved(&s) {
				continue
			}
			source = w.Path(s.Move.Path)
		} else if holdsTree(target, s.NewTree) {
			continue
		}

		if !holdsTree(source, s.NewTree) || !holdsTree(target, s.OldTree) {
			return
		}
		if err := w.exchange(s); err != nil {
			return
		}
	}
}

// holdsTree reports whether a path holds the tree with an ID, or for "" nothing.
func holdsTree(path, id string) bool {
	current, _, err := tree.Read(path, unlimited)
	return err == nil && current.ID() == id
}

// finish finds out which of an intent's exchanges were made, brings the records into line with the folders,
// and retires the intent. It returns the operation's ID in history, or 0 if no step was made.
func (w *Writer) finish(intent *Intent) (id int64, err error) {
	err = os.MkdirAll(w.state("stage"), 0o755)
	if err != nil {
		return 0, err
	}

	done := make([]bool, len(intent.Steps))
	err = parallel.Try(len(done), func(i int) (err error) {
		done[i], err = w.finishStep(intent, &intent.Steps[i])
		return err
	})
	if err != nil {
		return 0, err
	}

	// In order, since two steps may share a name.
	var made []Step
	for i, s := range intent.Steps {
		standing := s.Old
		if done[i] {
			made = append(made, s)
			standing = s.New
		}
		err = w.writeOrigin(s, standing)
		if err != nil {
			return 0, err
		}
	}

	intent.Steps = made
	if made != nil {
		id, err = w.record(intent)
		if err != nil {
			return 0, err
		}
	}

	err = os.Rename(w.state(intentFile), w.state("stage", finishedFile))
	if err != nil {
		return 0, err
	}
	return id, disk.SyncDir(w.state())
}

// record enters the steps that were made in knack.lock and in history.
func (w *Writer) record(intent *Intent) (id int64, err error) {
	if intent.LockFile != "" {
		intent.LockFile = filepath.Join(w.Dir, intent.LockFile)
	}

	err = errors.Join(w.syncFolders(intent.Steps), w.updateLock(intent))
	if err != nil {
		return 0, err
	}
	return w.Keeper.Record(*intent)
}

// finishStep reports whether the step's exchange was made, and keeps what it displaced.
func (w *Writer) finishStep(intent *Intent, s *Step) (made bool, err error) {
	if s.Move != nil {
		made = w.moved(s)
		if made {
			w.moveAuthorship(s)
		}
		return made, nil
	}

	// A crash may have come between the two renames that stand for an exchange, in either direction.
	slot := w.slot(s.Slot)
	wasWithdrawn := disk.Exists(slot + withdrawn)
	switch {
	case !disk.Exists(slot + aside):
	case wasWithdrawn:
		err = w.fill(*s, slot+aside)
	case disk.Exists(slot):
		err = w.fill(*s, slot)
	}
	if err != nil || wasWithdrawn {
		return false, err
	}
	if s.OldTree == s.NewTree {
		return true, nil
	}

	folder := w.displaced(*s)
	held, litter, err := tree.Read(folder, unlimited)
	if err != nil {
		return false, err
	}
	if held.ID() == s.NewTree || held == nil && s.OldTree != "" {
		return false, nil
	}

	// History gets the old skill as it left, so that an undo brings back a late edit too.
	if held != nil {
		err = w.Keeper.Archive(held, false)
		if err != nil {
			return false, err
		}
		s.OldTree = held.ID()
	}
	return true, w.carryLitter(intent, *s, folder, held, litter)
}

// writeOrigin brings a step's receipt and authorship into line with an origin.
func (w *Writer) writeOrigin(s Step, o Origin) error {
	if s.Name == "" {
		return nil
	}
	dir := w.records(s.Path)

	// A record that cannot be read counts as absent.
	receipt, _ := origin.ReadReceipt(dir, s.Name)
	if !receipt.Equal(o.Receipt) {
		if err := origin.WriteReceipt(dir, s.Name, w.state("stage"), o.Receipt); err != nil {
			return err
		}
	}

	authored, _ := origin.ReadAuthorship(dir, s.Name)
	if authored.Equal(o.Authored) {
		return nil
	}
	return origin.WriteAuthorship(dir, s.Name, w.state("stage"), o.Authored)
}

// updateLock enters an intent's steps in the project's knack.lock, if they change it.
func (w *Writer) updateLock(intent *Intent) error {
	if intent.LockFile == "" {
		return nil
	}
	lock, err := origin.ReadLock(intent.LockFile)
	if err != nil {
		return err
	}

	changed := false
	for _, s := range intent.Steps {
		if s.Name == "" {
			continue
		}
		if err := w.updatePatch(intent.LockFile, s); err != nil {
			return err
		}
		if lock[s.Name].Equal(s.New.Locked) {
			continue
		}

		changed = true
		if s.New.Locked == nil {
			delete(lock, s.Name)
		} else {
			lock[s.Name] = s.New.Locked
		}
	}
	if !changed {
		return nil
	}
	return lock.Write(intent.LockFile, w.state("stage"))
}

// updatePatch writes a step's patch file if the step changes it, and removes the file with the lock's mention of it.
func (w *Writer) updatePatch(lockFile string, s Step) error {
	if bytes.Equal(s.Old.Patch, s.New.Patch) {
		return nil
	}
	return origin.WritePatch(lockFile, s.Name, w.state("stage"), s.New.Patch)
}

// syncFolders waits until the names that some steps have changed are on the disk.
func (w *Writer) syncFolders(steps []Step) error {
	dirs := map[string]bool{w.Dir: true}
	for _, s := range steps {
		if s.Move != nil {
			dirs[w.Path(path.Dir(s.Path))] = true
			dirs[origin.AuthorshipDir(w.records(s.Path))] = true
		}
	}

	for dir := range dirs {
		if err := disk.SyncDir(dir); err != nil && !disk.IsAbsent(err) {
			return err
		}
	}
	return nil
}
