package disk

import (
	"errors"
	"io/fs"
	"os"
)

// RenameNew moves a file or folder to a path where nothing is, and otherwise fails with fs.ErrExist.
// Where the system cannot do that in one step, it looks first.
func RenameNew(from, to string) error {
	err := renameExclusive(from, to)
	if errors.Is(err, errors.ErrUnsupported) {
		if !Exists(to) {
			return os.Rename(from, to)
		}
		err = fs.ErrExist
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// RenameNewIn is RenameNew for two paths in a root.
func RenameNewIn(root *os.Root, from, to string) error {
	err := renameExclusiveIn(root, from, to)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}

	_, err = root.Lstat(to)
	if err == nil {
		return fs.ErrExist
	}
	return root.Rename(from, to)
}
