package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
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

	err = f.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// WriteDurably replaces a file whole, and waits until it is on the disk. It stages the content in the
// folder scratch, so that a crash leaves nothing beside the file. An existing file keeps its mode.
func WriteDurably(path, scratch string, content []byte, perm fs.FileMode) error {
	path, err := followLink(path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}

	err = writeVia(scratch, path, content, perm, (*os.File).Sync)
	if errors.Is(err, syscall.EXDEV) { // scratch is on another file system
		err = write(path, content, perm, (*os.File).Sync)
	}
	if err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}
