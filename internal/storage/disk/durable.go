package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// SyncDir waits until a folder's names are on the disk, where a system can say so.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// WriteDurably replaces a file whole, and waits until it is on the disk. It stages
// the file in scratch, so that a crash leaves nothing beside it.
func WriteDurably(path, scratch string, content []byte, perm fs.FileMode) error {
	path, err := followLink(path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	if err = writeVia(scratch, path, content, perm, (*os.File).Sync); errors.Is(err, syscall.EXDEV) {
		err = write(path, content, perm, (*os.File).Sync)
	}
	if err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// RemoveAll is os.RemoveAll for a folder that may hold read-only ones.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, d fs.DirEntry, _ error) error { // the second try reports what is left
		if d != nil && d.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Exists reports whether anything is at a path, a link to nothing too.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Touch keeps the present time as that of an empty file.
func Touch(path string) error {
	now := time.Now()
	err := os.Chtimes(path, now, now)
	if IsAbsent(err) {
		if err = WriteCache(path, nil); err == nil {
			err = os.Chtimes(path, now, now)
		}
	}
	return err
}

// Touched returns that time, or the zero one.
func Touched(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}
