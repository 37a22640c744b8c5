// Package disk is how knack touches files that others use too: reads that cannot leave a folder,
// writes that cannot be torn, and locks among processes.
package disk

import (
	"io/fs"
	"os"
	"syscall"
)

// A Dir is a folder as a file system that no path or link can leave. Unlike an
// os.Root it holds nothing open, so it always means the folder now at its path.
type Dir string

var _ fs.ReadLinkFS = Dir("")

// inRoot runs one operation on a name in a root that is opened for that operation alone.
func inRoot[T any](d Dir, name string, op func(*os.Root, string) (T, error)) (T, error) {
	var none T
	if !fs.ValidPath(name) {
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}

	root, err := os.OpenRoot(string(d))
	if err != nil {
		return none, err
	}
	defer root.Close()
	return op(root, name)
}

// Open opens a file. It does not wait for a writer, should it be a FIFO.
func (d Dir) Open(name string) (fs.File, error) {
	return inRoot(d, name, func(root *os.Root, name string) (fs.File, error) {
		f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, err
		}
		return f, nil
	})
}

// Stat describes a file.
func (d Dir) Stat(name string) (fs.FileInfo, error) { return inRoot(d, name, (*os.Root).Stat) }

// Lstat describes a file, or the link at that name.
func (d Dir) Lstat(name string) (fs.FileInfo, error) { return inRoot(d, name, (*os.Root).Lstat) }

// ReadLink returns a link's target.
func (d Dir) ReadLink(name string) (string, error) { return inRoot(d, name, (*os.Root).Readlink) }
