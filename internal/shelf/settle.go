package shelf

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/skill"
)

const (
	intentFile    = "intent.json"
	finishedFile  = "finished.json" // the intent, in the stage, once it is on record
	intentVersion = 1
	maxIntent     = 1 << 30
)

// The suffixes of a slot's name in the stage.
const (
	aside     = ".old"       // the old folder, on a system without an exchange
	withdrawn = ".withdrawn" // the new folder, after its exchange was taken back
)

// An Intent is an operation that a writer has begun.
type Intent struct {
	Version  int       `json:"version"`
	Token    string    `json:"token"`
	Time     time.Time `json:"time"`
	Action   string    `json:"action"`
	Actor    string    `json:"actor"`
	Undoes   int64     `json:"undoes,omitempty"`
	Reverses string    `json:"reverses,omitempty"` // the token of the operation that it undoes
	LockFile string    `json:"lockFile,omitempty"` // from the shelf
	// Whole says that after a crash the rest of it is made, as far as nothing has changed.
	Whole bool   `json:"whole,omitempty"`
	Steps []Step `json:"steps"`
	// Live says that this process began the intent, and did not find it on the disk.
	Live bool `json:"-"`
}

// A Step is a Change with its trees by ID.
type Step struct {
	Slot    int    `json:"slot"`
	Path    string `json:"path"`
	Name    string `json:"name"`
	OldTree string `json:"oldTree"`
	NewTree string `json:"newTree"`
	Old     Origin `json:"old"`
	New     Origin `json:"new"`
	Move    *Move  `json:"move,omitempty"`
}

var unlimited = skill.Limits{SkillBytes: 1 << 40, Files: math.MaxInt32}

// settle may itself be cut off at any point, and be run again.
func (w *Writer) settle() error {
	intent, err := w.Intent()
	if err != nil {
		return w.unfinished(err)
	}
	if intent != nil && intent.Whole {
		w.goOn(intent)
	}
	_, err = w.conclude(intent)
	return err
}

func (w *Writer) unfinished(err error) error { return &UnsettledError{Dir: w.Dir, Err: err} }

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

// goOn makes the exchanges that a crash cut off. It stops at the first that it cannot
// make, since later ones may rest on it.
func (w *Writer) goOn(intent *Intent) {
	holds := func(path, id string) bool {
		now, _, err := tree.Read(path, unlimited)
		return err == nil && now.ID() == id
	}
	for _, s := range intent.Steps {
		source, target := w.slot(s.Slot), w.Path(s.Path)
		if s.Move != nil {
			if source = w.Path(s.Move.Path); s.NewTree == "" || w.moved(&s) {
				continue
			}
		} else if holds(target, s.NewTree) {
			continue
		}
		if !holds(source, s.NewTree) || !holds(target, s.OldTree) || w.exchange(s) != nil {
			return
		}
	}
}

// Intent returns the one that stands, or nil.
func (w *Writer) Intent() (*Intent, error) {
	data, err := disk.ReadFile(w.state(intentFile), maxIntent)
	if disk.IsAbsent(err) {
		return nil, nil
	} else if errors.Is(err, os.ErrPermission) {
		return nil, err
	}
	var intent Intent
	if err == nil {
		err = json.Unmarshal(data, &intent)
	}
	// A repository can bring such a file with it, so its paths are not believed.
	escapes := func(s Step) bool {
		return slices.ContainsFunc([]*Move{{s.Path, s.Name}, s.Move}, func(at *Move) bool {
			return at != nil && (!filepath.IsLocal(filepath.FromSlash(at.Path)) || at.Name != skill.Slug(at.Name))
		})
	}
	if err != nil || intent.Version != intentVersion || slices.ContainsFunc(intent.Steps, escapes) ||
		intent.LockFile != "" && intent.Whole || intent.LockFile != "" && filepath.Clean(intent.LockFile) != filepath.Join("..", "..", origin.LockName) {
		return nil, fmt.Errorf("%s is damaged, or from a newer knack; keep what you need of the stage beside it, and delete both", w.state(intentFile))
	}
	return &intent, nil
}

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

func (w *Writer) writeOrigin(s Step, o Origin) (err error) {
	if s.Name == "" {
		return nil
	}
	dir := w.records(s.Path)
	if now, _ := origin.ReadReceipt(dir, s.Name); !now.Equal(o.Receipt) {
		err = origin.WriteReceipt(dir, s.Name, w.state("stage"), o.Receipt)
	}
	if now, _ := origin.ReadAuthorship(dir, s.Name); err == nil && !now.Equal(o.Authored) {
		err = origin.WriteAuthorship(dir, s.Name, w.state("stage"), o.Authored)
	}
	return err
}

// carryLitter saves what no archive has, such as .git. It goes to the new skill, or waits for an undo.
func (w *Writer) carryLitter(intent *Intent, s Step, folder string, old *tree.Tree, litter []string) error {
	kept := func(token string) string {
		return w.state("kept", path.Base(s.Path)+"."+cachefile.Name(token+s.Path))
	}

	target := w.Path(s.Path)
	info, err := os.Lstat(target)
	if s.NewTree == "" || err != nil || !info.IsDir() {
		moveLitter(folder, kept(intent.Token), old, litter)
		return nil //nolint:nilerr // no folder is there to take it
	}

	moveLitter(folder, target, old, litter)
	if intent.Reverses == "" {
		return nil
	}

	waiting := kept(intent.Reverses)
	held, litter, err := tree.Read(waiting, unlimited)
	if err != nil {
		return err
	}
	moveLitter(waiting, target, held, litter)
	_ = os.Remove(waiting) // unless something could not be moved
	return nil
}

// moveLitter leaves behind what it cannot move. It removes the folders that held only litter, so that
// from still reads as the tree that it was.
func moveLitter(from, to string, was *tree.Tree, litter []string) {
	for _, name := range litter {
		local := filepath.FromSlash(name)
		err := rename(filepath.Join(from, local), filepath.Join(to, local))

		for dir := path.Dir(name); err == nil && dir != "."; dir = path.Dir(dir) {
			_, inTree := was.Find(dir)
			if inTree {
				break
			}
			err = os.Remove(filepath.Join(from, filepath.FromSlash(dir)))
		}
	}
}

func (w *Writer) updateLock(intent *Intent) error {
	if intent.LockFile == "" {
		return nil
	}
	lock, err := origin.ReadLock(intent.LockFile)
	changed := false
	for _, s := range intent.Steps {
		if err != nil || s.Name == "" || lock[s.Name].Equal(s.New.Locked) {
			continue
		}
		if lock[s.Name], changed = s.New.Locked, true; s.New.Locked == nil {
			delete(lock, s.Name)
		}
	}
	if !changed {
		return err
	}
	return lock.Write(intent.LockFile, w.state("stage"))
}
