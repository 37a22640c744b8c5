package shelf

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// Has reports whether anything is at a path, even a link to nothing.
func (w *Writer) Has(path string) bool { return disk.Exists(w.Path(path)) }

// List returns the skills in the folder, or those in its archive.
func (w *Writer) List(ctx context.Context, archived bool) (*Listing, error) {
	dir := w.Dir
	if archived {
		dir = w.Path(Archive)
	}
	return NewFolder(dir, Options{Limits: w.Limits, Cache: w.Cache}).List(ctx)
}

// Read returns what a path holds now. With the name "" it reads no records.
func (w *Writer) Read(path, name string, lock origin.Lock) (State, error) {
	if !filepath.IsLocal(filepath.FromSlash(path)) || path == "." || name != skill.Slug(name) {
		return State{}, fmt.Errorf("%q is not a skill's place in %s", path, w.Dir)
	}

	files, _, err := tree.Read(w.Path(path), w.Limits)
	state := State{Tree: files}
	if err != nil || name == "" {
		return state, err
	}

	state.Locked = lock[name]
	if state.Locked.IsPatched() {
		state.Patch, err = origin.ReadPatch(w.LockFile, name)
		if err != nil {
			return state, err
		}
	}
	state.Receipt, err = origin.ReadReceipt(w.records(path), name)
	if err != nil {
		return state, err
	}
	state.Authored, err = origin.ReadAuthorship(w.records(path), name)
	return state, err
}

// Stat is Read without keeping the files. With an error it returns as much as could be read.
func (w *Writer) Stat(path, name string) (Stat, error) {
	state, err := w.Read(path, name, nil)
	top, listed := state.Tree.Find(".")
	return Stat{
		Tree:     state.Tree.ID(),
		Origin:   state.Origin,
		ByAgent:  state.ByAgent(),
		ReadOnly: listed && top.Mode&0o200 == 0,
	}, err
}

// ReadLock returns the project's knack.lock, which is empty outside a project.
func (w *Writer) ReadLock() (origin.Lock, error) {
	if w.LockFile == "" {
		return origin.Lock{}, nil
	}
	return origin.ReadLock(w.LockFile)
}

// Receipts returns the names that have a receipt.
func (w *Writer) Receipts() []string { return origin.ReceiptNames(w.Dir) }

// Authored returns the names that an agent is on record as having written.
func (w *Writer) Authored() []string { return origin.AuthoredNames(w.Dir) }

// Receipt returns a skill's receipt, or nil if there is none or it cannot be read.
func (w *Writer) Receipt(name string) *origin.Record {
	r, _ := origin.ReadReceipt(w.Dir, name) // Read tells of a failure
	return r
}

// Pins returns the names that are pinned here.
func (w *Writer) Pins() (map[string]bool, error) { return origin.Pins(w.Dir) }
