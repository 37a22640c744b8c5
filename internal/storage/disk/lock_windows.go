package disk

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// TryLock always succeeds, since Windows cannot lock a folder.
func TryLock(*os.File) bool { return true }

// tryLockOpen takes an exclusive lock without waiting, and reports false if another holds it.
// It locks the first byte, which every other lock on the file covers too.
func tryLockOpen(f *os.File) (bool, error) {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) || errors.Is(err, windows.ERROR_IO_PENDING) {
		return false, nil
	}
	return err == nil, err
}

func unlockOpen(f *os.File) error {
	return windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, &windows.Overlapped{})
}

// tryLockFolder returns nil if another has the lock. Windows cannot lock a folder, so the lock is a
// file that nobody else may open, and that is deleted when it is closed, by a crash too.
//
// A folder that cannot be locked is edited without; the write then reports what is wrong with it.
func tryLockFolder(dir string) (unlock func()) {
	name, err := windows.UTF16PtrFromString(filepath.Join(dir, ".knack-lock"))
	if err != nil {
		return func() {}
	}

	file, err := windows.CreateFile(
		name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_DELETE_PENDING) {
		return nil
	}
	if err != nil {
		return func() {}
	}
	return func() { _ = windows.CloseHandle(file) }
}
