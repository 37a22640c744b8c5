package layout

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
)

// FS adapts a file system to a Tree.
func FS(fsys fs.FS) Tree { return fsTree{fsys} }

type fsTree struct{ fsys fs.FS }

func (t fsTree) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(t.fsys, name) }
func (t fsTree) Stat(name string) (Stamp, error)            { return stampOf(fs.Stat(t.fsys, name)) }
func (t fsTree) Lstat(name string) (Stamp, error)           { return stampOf(fs.Lstat(t.fsys, name)) }

func stampOf(info fs.FileInfo, err error) (Stamp, error) {
	if err != nil {
		return Stamp{}, err
	}
	// The odd time keeps the stamp of an empty, undated file from being zero.
	changed := info.ModTime().UnixNano() | 1
	return Stamp{ID: fileID(info), Size: info.Size(), Mtime: changed, Ctime: changed, Type: info.Mode().Type()}, nil
}

// Within returns what a skill on disk may read, and the skill's path in it:
// its own folder, which may be reached by a link, or for a loose file the top.
func Within(top string, p *Place) (fs.FS, string) {
	if p.Loose() {
		return disk.Dir(top), p.Path
	}
	return disk.Dir(filepath.Join(top, filepath.FromSlash(p.Path))), "."
}

// SameSkill reports whether two skills, given by their real paths and their
// places, are one folder or file reached in two ways.
func SameSkill(pathA, pathB string, a, b *Place) bool {
	if a.Doc.ID != b.Doc.ID || a.Doc.Size != b.Doc.Size || a.Doc.Mtime != b.Doc.Mtime {
		return false
	}
	infoA, errA := os.Stat(pathA)
	infoB, errB := os.Stat(pathB)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Without hides folders of a file system. The skill at the top of a collection
// is read through it, since the skills below are no part of that one.
func Without(fsys fs.FS, folders []string) fs.FS {
	if len(folders) == 0 {
		return fsys
	}
	return without{fsys, folders}
}

// Below returns the paths of all places but the top folder.
func Below(places []Place) []string {
	var paths []string
	for i := range places {
		if places[i].Path != "." {
			paths = append(paths, places[i].Path)
		}
	}
	return paths
}

type without struct {
	fsys    fs.FS
	folders []string
}

// hides ignores letter case, as the file system may.
func (w without) hides(name string) bool {
	return slices.ContainsFunc(w.folders, func(folder string) bool {
		n := len(folder)
		return len(name) >= n && strings.EqualFold(name[:n], folder) && (len(name) == n || name[n] == '/')
	})
}

func unlessHidden[T any](w without, name string, op func(fs.FS, string) (T, error)) (T, error) {
	if w.hides(name) {
		var none T
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return op(w.fsys, name)
}

func (w without) Open(name string) (fs.File, error)      { return unlessHidden(w, name, fs.FS.Open) }
func (w without) Lstat(name string) (fs.FileInfo, error) { return unlessHidden(w, name, fs.Lstat) }
func (w without) ReadLink(name string) (string, error)   { return unlessHidden(w, name, fs.ReadLink) }

func (w without) ReadDir(name string) ([]fs.DirEntry, error) {
	files, err := unlessHidden(w, name, fs.ReadDir)
	return slices.DeleteFunc(files, func(f fs.DirEntry) bool { return w.hides(join(name, f.Name())) }), err
}
