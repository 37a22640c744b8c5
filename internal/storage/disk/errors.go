package disk

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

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

// IsFull reports whether err says that a disk, or the user's share of it, has no room left.
func IsFull(err error) bool {
	if runtime.GOOS == "windows" {
		// These are ERROR_HANDLE_DISK_FULL and ERROR_DISK_FULL, which package syscall does not name.
		const handleDiskFull, diskFull = syscall.Errno(39), syscall.Errno(112)
		return errors.Is(err, handleDiskFull) || errors.Is(err, diskFull)
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
