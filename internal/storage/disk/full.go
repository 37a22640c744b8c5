package disk

import (
	"errors"
	"runtime"
	"syscall"
)

// IsFull reports whether err says that a disk, or the user's share of it, has no room left.
func IsFull(err error) bool {
	if runtime.GOOS == "windows" {
		const handleDiskFull, diskFull = syscall.Errno(39), syscall.Errno(112)
		return errors.Is(err, handleDiskFull) || errors.Is(err, diskFull)
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
