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

// FS returns the tree as a file system, whose links are shown and never followed.
func (t *Tree) FS() fs.FS { return fileSystem{tree: t} }

type fileSystem struct{ tree *Tree }

var _ interface {
	fs.ReadLinkFS
	fs.ReadDirFS
	fs.StatFS
} = fileSystem{}

// entry finds a listed entry, or a folder that the paths below it imply.
func (fsys fileSystem) entry(op, name string) (File, error) {
	if f, ok := fsys.tree.Find(name); ok {
		return f, nil
	}
	if name == "." || fsys.startsWith(fsys.tree.search(name+"/"), name+"/") {
		return File{Path: name, Mode: folderMode}, nil
	}
	return File{}, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
}

// startsWith reports whether there is an entry at index i, and its path has the prefix.
func (fsys fileSystem) startsWith(i int, prefix string) bool {
	return i < len(fsys.tree.Files) && strings.HasPrefix(fsys.tree.Files[i].Path, prefix)
}

func (fsys fileSystem) Open(name string) (fs.File, error) {
	f, err := fsys.entry("open", name)
	if err != nil {
		return nil, err
	}
	return openFile{Reader: bytes.NewReader(f.Content), info: fileInfo{file: f}}, nil
}

func (fsys fileSystem) Stat(name string) (fs.FileInfo, error) { return fsys.Lstat(name) }

func (fsys fileSystem) Lstat(name string) (fs.FileInfo, error) {
	f, err := fsys.entry("stat", name)
	if err != nil {
		return nil, err
	}
	return fileInfo{file: f}, nil
}

func (fsys fileSystem) ReadLink(name string) (string, error) {
	f, err := fsys.entry("readlink", name)
	return string(f.Content), err
}

func (fsys fileSystem) ReadDir(name string) ([]fs.DirEntry, error) {
	if _, err := fsys.entry("open", name); err != nil {
		return nil, err
	}

	var children []fs.DirEntry
	add := func(f File) {
		children = append(children, fs.FileInfoToDirEntry(fileInfo{file: f}))
	}

	prefix := strings.TrimPrefix(name+"/", "./")
	for i := fsys.tree.search(prefix); fsys.startsWith(i, prefix); {
		f := fsys.tree.Files[i]
		child, _, isDeeper := strings.Cut(f.Path[len(prefix):], "/")
		if !isDeeper {
			if f.Path != "." {
				add(f)
			}
			i++
			continue
		}

		// The entry implies a folder, unless that folder has an entry of its own.
		folder := prefix + child
		if _, listed := fsys.tree.Find(folder); !listed {
			add(File{Path: folder, Mode: folderMode})
		}
		i = fsys.tree.search(folder + "0") // past all that is in the folder, as "0" is the byte after "/"
	}

	slices.SortFunc(children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return children, nil
}

type fileInfo struct{ file File }

func (i fileInfo) Name() string       { return path.Base(i.file.Path) }
func (i fileInfo) Size() int64        { return int64(len(i.file.Content)) }
func (i fileInfo) Mode() fs.FileMode  { return i.file.Mode }
func (i fileInfo) ModTime() time.Time { return time.Unix(0, 0) }
func (i fileInfo) IsDir() bool        { return i.file.Mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }

type openFile struct {
	io.Reader
	info fileInfo
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f openFile) Close() error               { return nil }
