//go:build unix

package disk

import (
	"errors"
	"os"
	"syscall"
)

// TryLock locks an open file or folder until it is closed, and reports false if another holds the lock.
// On a file system without locks it reports true.
func TryLock(f *os.File) bool {
	locked, err := tryLockOpen(f)
	return locked || err != nil
}

// tryLockOpen takes an exclusive lock without waiting, and reports false if another holds it.
func tryLockOpen(f *os.File) (bool, error) {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

func unlockOpen(f *os.File) error {
	return syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
}

// tryLockFolder returns nil if another has the lock. A folder that cannot be locked is edited without.
func tryLockFolder(dir string) (unlock func()) {
	f, err := os.Open(dir)
	if err != nil {
		return func() {}
	}
	if !TryLock(f) {
		f.Close()
		return nil
	}
	return func() { f.Close() }
}
