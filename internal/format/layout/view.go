package layout

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
)

// Within returns the file system that a skill on disk may read, and the skill's path there.
// That is the skill's own folder, which may be reached by a link, or for a loose file the top folder.
func Within(top string, p *Place) (fs.FS, string) {
	if p.Loose() {
		return disk.Dir(top), p.Path
	}
	return disk.Dir(filepath.Join(top, filepath.FromSlash(p.Path))), "."
}

// Without hides folders of a file system. The skill at the top of a collection
// is read through the result, since the skills below are not among its files.
func Without(fsys fs.FS, folders []string) fs.FS {
	if len(folders) == 0 {
		return fsys
	}
	return filteredFS{fsys: fsys, hidden: folders}
}

// A filteredFS answers as if some folders did not exist.
type filteredFS struct {
	fsys   fs.FS
	hidden []string
}

// hides reports whether a path is a hidden folder or lies in one. It ignores letter case, as the file system may.
func (f filteredFS) hides(name string) bool {
	return slices.ContainsFunc(f.hidden, func(folder string) bool {
		n := len(folder)
		if len(name) < n || !strings.EqualFold(name[:n], folder) {
			return false
		}
		return len(name) == n || name[n] == '/'
	})
}

func notExist(name string) error {
	return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

func (f filteredFS) Open(name string) (fs.File, error) {
	if f.hides(name) {
		return nil, notExist(name)
	}
	return f.fsys.Open(name)
}

func (f filteredFS) Lstat(name string) (fs.FileInfo, error) {
	if f.hides(name) {
		return nil, notExist(name)
	}
	return fs.Lstat(f.fsys, name)
}

func (f filteredFS) ReadLink(name string) (string, error) {
	if f.hides(name) {
		return "", notExist(name)
	}
	return fs.ReadLink(f.fsys, name)
}

func (f filteredFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if f.hides(name) {
		return nil, notExist(name)
	}

	children, err := fs.ReadDir(f.fsys, name)
	children = slices.DeleteFunc(children, func(child fs.DirEntry) bool {
		return f.hides(join(name, child.Name()))
	})
	return children, err
}
