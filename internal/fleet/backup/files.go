package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
)

// besideSuffix ends the name of the backup's settings or policy where the target keeps its own.
const besideSuffix = ".from-backup"

// exactRoots are the folders in which a restore also deletes what the backup lacks. Elsewhere in the home,
// such a file may be anyone's.
var exactRoots = []string{skillsDir, commonsDir, "home/agents", "home/library", "home/merges", "home/trusted-projects"}

// A filePlan is what it takes to make this machine's files those of a backup.
type filePlan struct {
	writes     []fileWrite // a folder comes before what is in it
	extra      []string    // to delete; a folder comes before what is in it
	contentLog string      // the backup's, or ""

	replaced []string // the files and links that change
	removed  []string // the files and links among extra
	beside   []string // the files that are kept, with the backup's next to them
}

type fileWrite struct {
	entry
	file string
}

func planFiles(b *Backup, to Target) (*filePlan, error) {
	p := newPlaces(to.Installation, b.Summary.File, to.SaveTo)
	plan := &filePlan{}
	wanted := map[string]bool{}
	roots := map[string]string{}
	fresh := map[string]bool{} // the entries that are folders yet to be made

	for _, e := range b.entries {
		root, rest := splitRoot(e.Name)
		if _, known := roots[root]; !known {
			roots[root] = p.rootPath(root)
		}
		file := filepath.Join(roots[root], filepath.FromSlash(rest))
		if roots[root] == "" || p.isExcluded(file) {
			continue
		}
		if e.Name == path.Join(homeDir, origin.ContentLogName) {
			plan.contentLog = e.content
			continue
		}
		wanted[file] = true

		// What seems to lie below a link that a folder will replace is not this installation's.
		var present fs.FileInfo
		if !fresh[path.Dir(e.Name)] {
			present, _ = os.Lstat(file) // writing the file reports any failure
		}
		if present != nil && isSame(e, file, present) {
			continue
		}
		fresh[e.Name] = e.Typeflag == tar.TypeDir

		if to.keeps(e.Name, present != nil) {
			plan.beside = append(plan.beside, file)
			file += besideSuffix
			present, _ = os.Lstat(file)
		}
		if present != nil {
			plan.replaced = append(plan.replaced, file)
		}
		plan.writes = append(plan.writes, fileWrite{entry: e, file: file})
	}

	err := p.walk(func(name, file string, info fs.FileInfo) error {
		root, rest := splitRoot(name)
		if wanted[file] || rest == "" || !slices.Contains(exactRoots, root) {
			return nil
		}
		plan.extra = append(plan.extra, file)
		if !info.IsDir() {
			plan.removed = append(plan.removed, file)
		}
		return nil
	})
	return plan, err
}

// keeps reports whether the target's own file stays. Older settings or an older policy could let in again whom
// the operator has since shut out.
func (to Target) keeps(name string, exists bool) bool {
	switch name {
	case path.Join(homeDir, settingsFile):
		return exists || to.KeepsDefaults
	case path.Join(homeDir, policyFile):
		return exists
	}
	return false
}

func isSame(e entry, file string, present fs.FileInfo) bool {
	switch e.Typeflag {
	case tar.TypeDir:
		return present.IsDir()
	case tar.TypeSymlink:
		target, err := os.Readlink(file)
		return err == nil && target == e.Linkname
	}

	const executable = 0o100
	isAlike := present.Size() == e.Size && int64(present.Mode())&executable == e.Mode&executable
	if !present.Mode().IsRegular() || !isAlike {
		return false
	}
	here, err := os.ReadFile(file)
	saved, savedErr := os.ReadFile(e.content)
	return err == nil && savedErr == nil && bytes.Equal(here, saved)
}

// apply changes only what differs, file by file, so that the watches of running servers see each change.
func (plan *filePlan) apply(home string) error {
	for _, file := range slices.Backward(plan.extra) {
		err := os.Remove(file)
		// A folder stays if it holds something that a backup leaves out.
		if err != nil && !disk.IsAbsent(err) && !disk.IsDir(file) {
			return err
		}
	}

	for _, w := range plan.writes {
		if err := w.write(); err != nil {
			return fmt.Errorf("cannot write %s: %w", w.file, disk.Cause(err))
		}
	}
	return disk.SyncDir(home)
}

func (w fileWrite) write() error {
	dir := filepath.Dir(w.file)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	perm := fs.FileMode(w.Mode).Perm()

	// A file takes the place of another in one step. Anything else must go first.
	present, err := os.Lstat(w.file)
	if err == nil && (w.Typeflag != tar.TypeReg || !present.Mode().IsRegular()) {
		if err := os.Remove(w.file); err != nil {
			return err
		}
	}

	switch w.Typeflag {
	case tar.TypeDir:
		return os.MkdirAll(w.file, perm|0o700)
	case tar.TypeSymlink:
		return os.Symlink(w.Linkname, w.file)
	}
	content, err := os.ReadFile(w.content)
	if err != nil {
		return err
	}
	if err := disk.WriteDurably(w.file, dir, content, perm); err != nil {
		return err
	}

	// The content log tells an author's original from a copy by its time.
	return errors.Join(os.Chmod(w.file, perm), os.Chtimes(w.file, w.ModTime, w.ModTime))
}
