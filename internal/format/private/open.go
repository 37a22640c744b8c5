package private

import (
	"io/fs"
	"path"
	"slices"

	"github.com/knack/knack/skill"
)

// Open reads the skill as if its private files were not there.
func (s *Selection) Open(folder string, limits skill.Limits) (*skill.Skill, error) {
	return skill.Open(s.FS(), ".", skill.WithFolderName(folder), skill.WithLimits(limits))
}

// FS returns the skill's folder with only what is shared.
func (s *Selection) FS() fs.FS {
	return sharedFS{selection: s}
}

type sharedFS struct{ selection *Selection }

func ifShared[T any](s *Selection, name string, read func(fs.FS, string) (T, error)) (T, error) {
	if !s.Shares(name) {
		var none T
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return read(s.fsys, name)
}

func (f sharedFS) Open(name string) (fs.File, error) { return ifShared(f.selection, name, fs.FS.Open) }
func (f sharedFS) Lstat(name string) (fs.FileInfo, error) {
	return ifShared(f.selection, name, fs.Lstat)
}
func (f sharedFS) ReadLink(name string) (string, error) {
	return ifShared(f.selection, name, fs.ReadLink)
}

func (f sharedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	children, err := ifShared(f.selection, name, fs.ReadDir)
	isPrivate := func(child fs.DirEntry) bool { return !f.selection.Shares(path.Join(name, child.Name())) }
	return slices.DeleteFunc(children, isPrivate), err
}
