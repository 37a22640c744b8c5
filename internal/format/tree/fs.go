package tree

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// The tree is a file system whose links are shown and never followed.
var _ interface {
	fs.ReadLinkFS
	fs.ReadDirFS
	fs.StatFS
} = fileSystem{}

type fileSystem struct{ *Tree }

// FS returns the tree as a file system.
func (t *Tree) FS() fs.FS { return fileSystem{t} }

func (t fileSystem) entry(op, name string) (File, error) {
	if f, ok := t.Find(name); ok {
		return f, nil
	}
	if i := t.search(name + "/"); name == "." || i < len(t.Files) && strings.HasPrefix(t.Files[i].Path, name+"/") {
		return File{Path: name, Mode: fs.ModeDir | 0o755}, nil
	}
	return File{}, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
}

func (t fileSystem) Open(name string) (fs.File, error) {
	f, err := t.entry("open", name)
	if err != nil {
		return nil, err
	}
	return openFile{bytes.NewReader(f.Content), info{f}}, nil
}

func (t fileSystem) Stat(name string) (fs.FileInfo, error) { return t.Lstat(name) }

func (t fileSystem) Lstat(name string) (fs.FileInfo, error) {
	f, err := t.entry("stat", name)
	if err != nil {
		return nil, err
	}
	return info{f}, nil
}

func (t fileSystem) ReadLink(name string) (string, error) {
	f, err := t.entry("readlink", name)
	return string(f.Content), err
}

func (t fileSystem) ReadDir(name string) ([]fs.DirEntry, error) {
	if _, err := t.entry("open", name); err != nil {
		return nil, err
	}
	prefix := strings.TrimPrefix(name+"/", "./")
	var children []fs.DirEntry
	for i := t.search(prefix); i < len(t.Files) && strings.HasPrefix(t.Files[i].Path, prefix); {
		f := t.Files[i]
		child, _, deeper := strings.Cut(f.Path[len(prefix):], "/")
		if i++; deeper {
			i = t.search(prefix + child + "0") // the byte after the slash
			if _, listed := t.Find(prefix + child); listed {
				continue
			}
			f = File{Path: child, Mode: fs.ModeDir | 0o755}
		}
		if f.Path != "." {
			children = append(children, fs.FileInfoToDirEntry(info{f}))
		}
	}
	slices.SortFunc(children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return children, nil
}

type info struct{ file File }

func (i info) Name() string       { return path.Base(i.file.Path) }
func (i info) Size() int64        { return int64(len(i.file.Content)) }
func (i info) Mode() fs.FileMode  { return i.file.Mode }
func (i info) ModTime() time.Time { return time.Unix(0, 0) }
func (i info) IsDir() bool        { return i.file.Mode.IsDir() }
func (i info) Sys() any           { return nil }

type openFile struct {
	io.Reader
	info info
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f openFile) Close() error               { return nil }
