package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"crypto/rand"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

// This file changes a person's own folders without the staging of a shelf. Staging would leave a
// .knack folder in their repository, and exchange the folder that their shell may be in.

// Locate returns the shelf that an absolute path lies in, and the path from there. Where knack has
// no shelf above the path, the folder stands in for one.
func (g *Gate) Locate(path, folder string) (shelf.Ref, string, error) {
	ref := g.shelfAbove(path, folder)
	relative, err := filepath.Rel(ref.Location(), path)
	if err != nil {
		return ref, "", fmt.Errorf("find %s in %s: %w", path, ref.Location(), err)
	}
	return ref, filepath.ToSlash(relative), nil
}

func (g *Gate) shelfAbove(path, folder string) shelf.Ref {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		ref := g.Shelf(dir)
		if ref.Kind() != shelf.Elsewhere {
			return ref
		}
	}

	// Another project's shelf has a history of its own, which must not come into reach from here.
	parent := filepath.Dir(folder)
	if filepath.Base(parent) == ".agents" {
		return g.Shelf(parent)
	}
	return g.Shelf(folder)
}

// Elsewhere returns the folders that history knows, and that are none of knack's shelves.
func (g *Gate) Elsewhere(ctx context.Context) ([]shelf.Ref, error) {
	known, err := g.store.Shelves(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the folders in history: %w", err)
	}

	var refs []shelf.Ref
	for _, pair := range known {
		ref := g.shelves.Recorded(pair[0], pair[1])
		if ref.Kind() == shelf.Elsewhere && ref.IsFolder() {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// worksInPlace reports whether changes only replace documents, or only add or remove skills
// in a folder that is not knack's. Neither kind has records to write.
func (op Operation) worksInPlace(changes []shelf.Change) bool {
	if !op.shelf.IsFolder() || !slices.Contains([]Action{Fix, Start, Move, undo}, op.action) {
		return false
	}
	for _, change := range changes {
		addsOrRemoves := change.Old.Tree == nil || change.New.Tree == nil
		isForeign := addsOrRemoves && op.shelf.Kind() == shelf.Elsewhere
		if op.action == Move && !isForeign {
			return false
		}
		if change.Name != "" || !isForeign && !isFile(change.New.Tree) {
			return false
		}
	}
	return true
}

func isFile(files *tree.Tree) bool { return files != nil && !files.IsFolder() && !files.IsLink() }

// commitInPlace makes each change that it can, and records those as one entry of history.
func (k *keeper) commitInPlace(intent shelf.Intent, changes []shelf.Change) (int64, error) {
	changes = slices.DeleteFunc(changes, func(change shelf.Change) bool { return change.Old.Equal(change.New) })
	failures := make([]error, len(changes))
	parallel.Each(len(changes), func(i int) { failures[i] = k.changeInPlace(changes[i]) })

	for i, change := range changes {
		if failures[i] == nil {
			step := shelf.Step{Path: change.Path, OldTree: change.Old.Tree.ID(), NewTree: change.New.Tree.ID()}
			intent.Steps = append(intent.Steps, step)
		}
	}
	if intent.Steps == nil {
		return 0, errors.Join(failures...)
	}

	intent.Token = cmp.Or(intent.Token, rand.Text())
	intent.Time = time.Now()
	intent.LockFile = k.shelf.LockFile()
	id, err := k.Record(intent)
	return id, errors.Join(append(failures, err)...)
}

func (k *keeper) changeInPlace(change shelf.Change) error {
	before, after := change.Old.Tree, change.New.Tree
	for _, files := range []*tree.Tree{before, after} {
		if files == nil {
			continue
		}
		err := k.Archive(files, false)
		if err != nil {
			return err
		}
	}

	path := k.gate.Reader(k.shelf).Path(change.Path)
	switch {
	case before == nil:
		return createAt(path, after)
	case after == nil:
		return removeAt(path, before)
	case !isFile(before):
		return &shelf.ChangedError{Path: path}
	}
	return disk.Replace(path, before.Files[0].Content, after.Files[0].Content, after.Files[0].Mode)
}

// createAt makes files appear whole or not at all.
func createAt(path string, files *tree.Tree) error {
	failed := func(err error) error { return fmt.Errorf("cannot create %s: %w", path, disk.Cause(err)) }

	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err != nil {
		return failed(err)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".knack-*")
	if err != nil {
		return failed(err)
	}
	defer os.RemoveAll(scratch)

	staged := filepath.Join(scratch, "new")
	err = files.Write(staged)
	if err != nil {
		return failed(err)
	}
	err = os.Rename(staged, path)
	if err != nil {
		return failed(err)
	}
	return nil
}

// removeAt deletes only what the archive has. Anything else, such as a .git folder, stays.
func removeAt(top string, files *tree.Tree) error {
	for _, file := range slices.Backward(files.Files) {
		path := filepath.Join(top, filepath.FromSlash(file.Path))
		err := os.Remove(path)
		if err != nil && !file.Mode.IsDir() && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot remove %s: %w", path, disk.Cause(err))
		}

		for path != top {
			path = filepath.Dir(path)
			_ = os.Remove(path) // a folder that still holds something stays
		}
	}
	return nil
}
