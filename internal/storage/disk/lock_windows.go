package disk

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// tryFolder returns nil if another has the lock. Windows cannot lock a folder, so this is a
// file that nobody else may open, and that goes when it is closed, by a crash too.
func tryFolder(dir string) (unlock func()) {
	var file windows.Handle
	name, err := windows.UTF16PtrFromString(filepath.Join(dir, ".knack-lock"))
	if err == nil {
		file, err = windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	}
	switch {
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION), errors.Is(err, windows.ERROR_DELETE_PENDING):
		return nil
	case err != nil: // the write tells of it
		return func() {}
	}
	return func() { _ = windows.CloseHandle(file) }
}
