package layout

import "io/fs"

// A Tree is what Walk searches. Its methods are called concurrently.
type Tree interface {
	ReadDir(name string) ([]fs.DirEntry, error)
	Stat(name string) (Stamp, error)
	Lstat(name string) (Stamp, error)
}

// FS adapts a file system to a Tree.
func FS(fsys fs.FS) Tree { return fsTree{fsys: fsys} }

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
	return Stamp{
		ID:    fileID(info),
		Size:  info.Size(),
		Mtime: changed,
		Ctime: changed,
		Type:  info.Mode().Type(),
	}, nil
}
