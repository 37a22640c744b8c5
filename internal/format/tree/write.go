package tree

import (
	"errors"
	"os"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/knack/knack/internal/storage/disk"
)

// parallelSyncs is how many files wait for the disk at once.
// Syncs that wait together share the file system's commits.
const parallelSyncs = 16

// Write makes the tree at a path where nothing is, with exact modes, and waits
// until the tree is on the disk. The caller removes what a failure leaves.
func (t *Tree) Write(top string) error {
	folders := t.folders()
	for _, name := range folders {
		if err := os.Mkdir(onDisk(top, name), folderMode.Perm()); err != nil {
			return err
		}
	}

	if err := t.writeFiles(top); err != nil {
		return err
	}
	return t.finishFolders(top, folders)
}

// folders returns the path of every folder, listed or implied, each after those above it.
func (t *Tree) folders() []string {
	if !t.IsFolder() {
		return nil
	}

	var below []string
	seen := map[string]bool{".": true}
	for _, f := range t.Files {
		dir := f.Path
		if !f.Mode.IsDir() {
			dir = path.Dir(dir)
		}
		for !seen[dir] {
			seen[dir] = true
			below = append(below, dir)
			dir = path.Dir(dir)
		}
	}

	slices.Sort(below)
	return append([]string{"."}, below...)
}

func (t *Tree) writeFiles(top string) error {
	var writes errgroup.Group
	writes.SetLimit(parallelSyncs)
	for _, f := range t.Files {
		if !f.Mode.IsDir() {
			writes.Go(func() error { return f.write(onDisk(top, f.Path)) })
		}
	}
	return writes.Wait()
}

// finishFolders syncs the folders and gives them their modes. It comes last, and takes
// the deepest folder first, since a mode may forbid changes below its folder.
func (t *Tree) finishFolders(top string, folders []string) error {
	var syncs errgroup.Group
	syncs.SetLimit(parallelSyncs)

	var errs []error
	for _, name := range slices.Backward(folders) {
		mode := folderMode
		if listed, ok := t.Find(name); ok {
			mode = listed.Mode
		}

		dir := onDisk(top, name)
		syncs.Go(func() error { return disk.SyncDir(dir) })
		errs = append(errs, os.Chmod(dir, mode.Perm()))
	}

	errs = append(errs, syncs.Wait())
	return errors.Join(errs...)
}

func (f File) write(target string) error {
	if f.isLink() {
		return os.Symlink(string(f.Content), target)
	}

	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = f.fill(out)
	return errors.Join(err, out.Close())
}

// fill gives a new file its content, and its mode whatever the umask.
func (f File) fill(out *os.File) error {
	if _, err := out.Write(f.Content); err != nil {
		return err
	}
	if err := out.Chmod(f.Mode.Perm()); err != nil {
		return err
	}
	return out.Sync()
}
