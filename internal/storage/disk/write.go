package disk

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// followLink returns the file that path finally names, even if it is missing.
func followLink(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // not a link
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return "", &fs.PathError{Op: "write", Path: path, Err: syscall.ELOOP}
}

// WriteCache replaces a disposable file. It skips the sync, so whoever reads
// the file must check it.
func WriteCache(path string, content []byte) error {
	return write(path, content, 0o600, skipSync)
}

func skipSync(*os.File) error { return nil }

// write stages content beside path and, if ready agrees, renames it into place.
func write(path string, content []byte, perm fs.FileMode, ready func(*os.File) error) error {
	return writeVia(filepath.Dir(path), path, content, perm, ready)
}

// writeVia is write with the content staged in the folder scratch.
func writeVia(scratch, path string, content []byte, perm fs.FileMode, ready func(*os.File) error) error {
	if err := stageAndRename(scratch, path, content, perm, ready); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, Cause(err))
	}
	return nil
}

func stageAndRename(scratch, path string, content []byte, perm fs.FileMode, ready func(*os.File) error) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}

	staged, err := os.CreateTemp(scratch, ".knack-*")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			staged.Close()
			os.Remove(staged.Name())
		}
	}()

	if _, err := staged.Write(content); err != nil {
		return err
	}
	if err := staged.Chmod(perm); err != nil {
		return err
	}
	if err := ready(staged); err != nil {
		return err
	}
	if err := staged.Close(); err != nil {
		return err
	}
	return os.Rename(staged.Name(), path)
}
