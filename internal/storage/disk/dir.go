// Package disk holds the two ways in which knack touches files that it does
// not own: reads that cannot leave a folder, and writes that cannot be torn.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// A Dir is a folder as a file system that no path or link can leave. Unlike an
// os.Root it holds nothing open, so it always means the folder now at its path.
type Dir string

var _ fs.ReadLinkFS = Dir("")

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

// Cause strips the operation and path from a file error, for a message that
// names the file itself.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// IsAbsent reports whether err says that nothing is at a path, which includes
// a path that leads through a file.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
