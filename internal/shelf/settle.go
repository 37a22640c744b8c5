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

	"github.com/knack/knack/internal/cachefile"
	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/parallel"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/skill"
)

const (
	intentFile    = "intent.json"
	intentVersion = 1
	aside         = ".old" // where the old folder goes on a system without an exchange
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
		if id, err = w.finish(intent); err != nil {
			return 0, w.unfinished(err)
		}
	}
	// The stage goes last: while the intent stands, it is the evidence.
	return id, disk.RemoveAll(w.state("stage"))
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
	data, err := disk.ReadFile(w.state(intentFile), 1<<30)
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
	if err := os.MkdirAll(w.state("stage"), 0o755); err != nil {
		return 0, err
	}
	done := make([]bool, len(intent.Steps))
	if err := parallel.Try(len(done), func(i int) (err error) {
		done[i], err = w.finishStep(intent, &intent.Steps[i])
		return err
	}); err != nil {
		return 0, err
	}
	// In order, since two steps may share a name.
	var made []Step
	for i, s := range intent.Steps {
		standing := s.Old
		if done[i] {
			made, standing = append(made, s), s.New
		}
		if err := w.writeOrigin(s, standing); err != nil {
			return 0, err
		}
	}
	if intent.Steps = made; made != nil {
		if intent.LockFile != "" {
			intent.LockFile = filepath.Join(w.Dir, intent.LockFile)
		}
		if err := errors.Join(w.syncFolders(made), w.updateLock(intent)); err != nil {
			return 0, err
		}
		if id, err = w.Keeper.Record(*intent); err != nil {
			return 0, err
		}
	}
	if err := os.Remove(w.state(intentFile)); err != nil {
		return 0, err
	}
	return id, disk.SyncDir(w.state())
}

// finishStep reports whether the step's exchange was made, and keeps what it displaced.
func (w *Writer) finishStep(intent *Intent, s *Step) (made bool, err error) {
	if s.Move != nil {
		if made = w.moved(s); made {
			w.moveAuthorship(s)
		}
		return made, nil
	}
	slot, target := w.slot(s.Slot), w.Path(s.Path)
	if disk.Exists(slot + aside) {
		if disk.Exists(slot) && !disk.Exists(target) {
			if err := os.Rename(slot, target); err != nil {
				return false, err
			}
		}
		slot += aside
	}
	inSlot, litter, err := tree.Read(slot, unlimited)
	if err != nil {
		return false, err
	}
	made = s.OldTree == s.NewTree || inSlot.ID() != s.NewTree && (inSlot != nil || s.OldTree == "")
	if made && s.OldTree != s.NewTree {
		err = w.keep(intent, s, inSlot, slot, litter)
	}
	return made, err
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

// keep saves all of the old skill that no archive has: an edit made in the last
// instant, and litter such as .git, which goes to the new skill or waits for an undo.
func (w *Writer) keep(intent *Intent, s *Step, old *tree.Tree, slot string, litter []string) error {
	if old != nil {
		if err := w.Keeper.Archive(old, false); err != nil {
			return err
		}
		s.OldTree = old.ID()
	}
	kept := func(token string) string { return w.state("kept", path.Base(s.Path)+"."+cachefile.Name(token+s.Path)) }
	target := w.Path(s.Path)
	if info, err := os.Lstat(target); s.NewTree == "" || err != nil || !info.IsDir() {
		return moveAll(slot, kept(intent.Token), litter)
	}
	if err := moveAll(slot, target, litter); err != nil || intent.Reverses == "" {
		return err
	}
	_, waiting, err := tree.Read(kept(intent.Reverses), unlimited)
	if err == nil {
		err = moveAll(kept(intent.Reverses), target, waiting)
	}
	if _, left, _ := tree.Read(kept(intent.Reverses), unlimited); err == nil && left == nil {
		err = os.RemoveAll(kept(intent.Reverses))
	}
	return err
}

func moveAll(from, to string, names []string) error {
	for _, name := range names {
		source, target := filepath.Join(from, filepath.FromSlash(name)), filepath.Join(to, filepath.FromSlash(name))
		err := os.MkdirAll(filepath.Dir(target), 0o755)
		if err == nil && !disk.Exists(target) {
			err = os.Rename(source, target)
		}
		// The rest is litter in the plain sense, and not worth stopping for.
		if err != nil && filepath.Base(source) == ".git" {
			return err
		}
	}
	return nil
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
