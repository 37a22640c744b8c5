package shelf

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

const (
	intentFile   = "intent.json"
	finishedFile = "finished.json" // the intent, in the stage, once it is on record
	maxIntent    = 1 << 30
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

// A Move is the other end of a step that is half of a rename.
type Move struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// Intent returns the operation that a writer has begun and not finished, or nil.
func (w *Writer) Intent() (*Intent, error) {
	file := w.state(intentFile)
	data, err := disk.ReadFile(file, maxIntent)
	if disk.IsAbsent(err) {
		return nil, nil
	}
	if errors.Is(err, os.ErrPermission) {
		return nil, err
	}

	var intent Intent
	if err != nil || json.Unmarshal(data, &intent) != nil || !intent.isValid() {
		const remedy = "keep what you need of the stage beside it, and delete both"
		return nil, fmt.Errorf("%s is damaged, or from a newer knack; %s", file, remedy)
	}
	return &intent, nil
}

// isValid reports whether an intent that was read from the disk is of a known version, and touches only the
// shelf and its project's knack.lock. A repository can bring such a file with it, so its paths are not believed.
func (in *Intent) isValid() bool {
	if in.Version < 1 || in.Version > origin.LatestVersion {
		return false
	}

	if in.LockFile != "" {
		projectLock := filepath.Join("..", "..", origin.LockName)
		if in.Whole || filepath.Clean(in.LockFile) != projectLock {
			return false
		}
	}

	for _, s := range in.Steps {
		if !staysInShelf(s.Path, s.Name) {
			return false
		}
		if s.Move != nil && !staysInShelf(s.Move.Path, s.Move.Name) {
			return false
		}
	}
	return true
}

// staysInShelf reports whether a skill's path, and the records under its name, lie within the shelf.
func staysInShelf(path, name string) bool {
	return filepath.IsLocal(filepath.FromSlash(path)) && name == skill.Slug(name)
}

// writeIntent stores an intent durably, once the names in the stage are on the disk.
func (w *Writer) writeIntent(intent *Intent) error {
	if err := disk.SyncDir(w.state("stage")); err != nil {
		return err
	}

	// An older knack must not finish an operation whose records it would cut short.
	intent.Version = 1
	for _, step := range intent.Steps {
		intent.Version = max(intent.Version, step.Old.version(), step.New.version())
	}

	data, _ := json.Marshal(intent) // plain data
	return disk.WriteDurably(w.state(intentFile), w.state("stage"), data, 0o644)
}
