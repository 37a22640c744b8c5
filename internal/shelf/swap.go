package shelf

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

// Editors take no lock, so a skill can be edited between the last look at it and its exchange.
// This file makes the exchanges, looks again at what they took out, and puts that back if it was edited.

// saveTime is how long a program that has a file open is given to finish saving it.
const saveTime = 500 * time.Millisecond

// exchange is a variable so that a test can be a system without one.
var exchange = disk.Exchange

// swapAll makes the steps' exchanges. If a skill turns out to have been edited, it takes
// all of them back and returns a ChangedError.
func (w *Writer) swapAll(steps []Step) error {
	var failure error
	made := 0
	for _, s := range steps {
		failure = w.exchange(s)
		if failure != nil {
			break
		}
		made++
	}

	changed := w.checkDisplaced(steps[:made])
	if errors.Is(failure, fs.ErrExist) {
		changed = &ChangedError{Path: w.Path(steps[made].Path)}
	}
	if changed == nil {
		return failure
	}

	for i, s := range slices.Backward(steps) {
		var err error
		switch {
		case s.OldTree == s.NewTree:
			err = os.Mkdir(w.slot(s.Slot)+withdrawn, 0o755)
		case i < made:
			err = w.takeBack(s)
		}
		if err != nil {
			// This step stands, and so must those before it. Settling recovers the edit.
			return err
		}
	}
	return changed
}

// exchange makes one step on the shelf: it puts the new skill in place, and the old one in the stage.
func (w *Writer) exchange(s Step) error {
	// A third party's skill must never appear without its receipt.
	if s.Old.Receipt == nil && s.New.Receipt != nil {
		err := origin.WriteReceipt(w.records(s.Path), s.Name, w.state("stage"), s.New.Receipt)
		if err != nil {
			return err
		}
	}

	slot, target := w.slot(s.Slot), w.Path(s.Path)
	switch {
	case s.OldTree == s.NewTree || s.Move != nil && s.NewTree == "":
		return nil
	case s.Move != nil:
		return rename(w.Path(s.Move.Path), target)
	case s.NewTree == "":
		return os.Rename(target, slot)
	case s.OldTree == "":
		return rename(slot, target)
	}

	err := exchange(slot, target)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}

	// Between these two renames the skill is absent, until the next command settles.
	err = os.Rename(target, slot+aside)
	if err != nil {
		return err
	}
	return w.fill(s, slot)
}

// fill moves a folder to a step's path, which was emptied a moment ago. Whatever a program has
// saved there since is recovered.
func (w *Writer) fill(s Step, from string) error {
	target := w.Path(s.Path)
	err := disk.RenameNew(from, target)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}

	err = w.recoverEdit(s, target)
	if err != nil {
		return err
	}
	return disk.RenameNew(from, target)
}

// displaced returns where a step's exchange has put the old skill.
func (w *Writer) displaced(s Step) string {
	slot := w.slot(s.Slot)
	if disk.Exists(slot + aside) {
		return slot + aside
	}
	return slot
}

// checkDisplaced returns a ChangedError if an exchange took out anything but what was read.
func (w *Writer) checkDisplaced(steps []Step) error {
	deadline := time.Now().Add(saveTime)
	return parallel.Try(len(steps), func(i int) error {
		s := steps[i]
		if s.Move != nil || s.OldTree == "" || s.OldTree == s.NewTree {
			return nil
		}

		folder := w.displaced(s)
		for isBeingWritten(folder) && time.Now().Before(deadline) {
			time.Sleep(saveTime / 50)
		}

		// What was read fitted the limits, so a folder that cannot be read now has changed too.
		old, _, err := tree.Read(folder, w.Limits)
		if err != nil || old.ID() != s.OldTree {
			return &ChangedError{Path: w.Path(s.Path)}
		}
		return nil
	})
}

// takeBack reverses an exchange. The new skill was in place for a moment and may have been
// edited too, so it is marked as withdrawn by its name, and not by its content.
func (w *Writer) takeBack(s Step) error {
	slot, target := w.slot(s.Slot), w.Path(s.Path)
	switch {
	case s.Move != nil && s.NewTree == "":
		return nil
	case s.Move != nil:
		return rename(target, w.Path(s.Move.Path))
	case s.NewTree == "":
		return w.fill(s, slot)
	case s.OldTree == "":
		return os.Rename(target, slot+withdrawn)
	case disk.Exists(slot + aside):
		err := os.Rename(target, slot+withdrawn)
		if err != nil {
			return err
		}
		return w.fill(s, slot+aside)
	}

	err := exchange(slot, target)
	if err != nil {
		return err
	}
	return os.Rename(slot, slot+withdrawn)
}

// isBeingWritten reports whether a program has any file at or below a path open for writing.
// Litter does not count, since it is moved and not deleted.
func isBeingWritten(top string) bool {
	found := false
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error { // reading the tree reports errors
		switch {
		case err != nil:
			return err
		case entry.IsDir() && layout.IsLitter(entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}

		file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer file.Close()

		found = found || disk.HasWriter(file)
		return nil
	})
	return found
}
