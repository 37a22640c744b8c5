package shelf

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/skill"
)

// recoveredDir, in the state folder, holds the copies of skills that were edited during a change.
const recoveredDir = "recovered"

// A Recovered is a copy of a skill that was edited while knack replaced or removed it, and that
// could not be put back. It is a plain folder, or a loose skill's file, and knack never deletes it.
type Recovered struct {
	Name string // of the skill's folder
	Path string
}

func (r Recovered) String() string {
	return fmt.Sprintf("%s was being edited while knack changed it; the edited copy is in %s", r.Name, r.Path)
}

// Recovered lists the copies that wait for a person, oldest first.
func (w *Writer) Recovered() []Recovered {
	var all []Recovered
	times, _ := os.ReadDir(w.state(recoveredDir)) // most shelves have none
	for _, when := range times {
		copies, _ := os.ReadDir(w.state(recoveredDir, when.Name())) // a stray file holds none
		for _, c := range copies {
			all = append(all, Recovered{Name: c.Name(), Path: w.state(recoveredDir, when.Name(), c.Name())})
		}
	}
	return all
}

// recoverEdit moves an edited copy of a step's skill to where a person can open it, and says so.
func (w *Writer) recoverEdit(s Step, from string) error {
	when := time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
	name := path.Base(s.Path)
	if name != filepath.Base(name) || !filepath.IsLocal(name) || name == "." {
		name = skill.Slug(name) // a repository can bring a stage with it
	}

	to := w.state(recoveredDir, when, name)
	err := rename(from, to)
	if err != nil {
		return fmt.Errorf("cannot keep the edited copy of %s: %w", w.Path(s.Path), err)
	}

	if w.Notify != nil {
		w.Notify(Recovered{Name: name, Path: to}.String())
	}
	return disk.SyncDir(filepath.Dir(to))
}

// clearStage deletes the stage, after it has recovered each folder there that history does not have.
// A program that had a file open, or its working directory in the skill, goes on writing to the old
// folder after the exchange, so this look comes as late as it can.
func (w *Writer) clearStage() error {
	data, err := disk.ReadFile(w.state("stage", finishedFile), maxIntent)
	if err != nil && !disk.IsAbsent(err) {
		return err
	}

	// Without a finished intent no exchange was made, and the stage has only what knack wrote.
	var finished Intent
	_ = json.Unmarshal(data, &finished)

	err = parallel.Try(len(finished.Steps), func(i int) error { return w.clearSlot(finished.Steps[i]) })
	if err != nil {
		return err
	}

	// The intent goes first, or a folder that a crash left half deleted would pass for an edit.
	err = os.Remove(w.state("stage", finishedFile))
	if err != nil && !disk.IsAbsent(err) {
		return err
	}
	return disk.RemoveAll(w.state("stage"))
}

// clearSlot recovers each folder of a step's slot whose content history does not have.
func (w *Writer) clearSlot(s Step) error {
	slot := w.slot(s.Slot)
	for _, folder := range []string{slot, slot + aside, slot + withdrawn} {
		if !disk.Exists(folder) || w.isArchived(s, folder) {
			continue
		}

		err := w.recoverEdit(s, folder)
		if err != nil {
			return err
		}
	}
	return nil
}

// isArchived reports whether deleting a folder in the stage would lose nothing.
func (w *Writer) isArchived(s Step, folder string) bool {
	if isBeingWritten(folder) {
		return false
	}

	held, litter, err := tree.Read(folder, unlimited)
	if err != nil || held == nil || slices.ContainsFunc(litter, isRepository) {
		return false
	}

	hasContent := slices.ContainsFunc(held.Files, func(f tree.File) bool { return !f.Mode.IsDir() })
	return !hasContent || held.ID() == s.OldTree || held.ID() == s.NewTree
}

// isRepository tells the one kind of litter that cannot be made again.
func isRepository(litter string) bool { return strings.EqualFold(path.Base(litter), ".git") }
