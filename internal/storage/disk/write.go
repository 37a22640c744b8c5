package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/knack/knack/internal/text/fault"
)

// ReadFile reads a regular file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	case info.Size() > limit:
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("larger than the limit of %d bytes", limit)}
	}
	var buf bytes.Buffer
	buf.Grow(int(info.Size()) + bytes.MinRead)
	_, err = buf.ReadFrom(io.LimitReader(f, limit))
	return buf.Bytes(), err
}

// Replace gives a person's file new content, provided that it still holds old.
// A missing file counts as empty and is created with perm. A link at path, and
// the file's mode and owner, are kept.
func Replace(path string, old, content []byte, perm fs.FileMode) error {
	return Edit(path, perm, func() ([]byte, []byte, error) { return old, content, nil })
}

// Edit is Replace with a plan that reads the file and edits it. No other knack
// writes the file from then until it is replaced.
func Edit(path string, perm fs.FileMode, plan func() (old, content []byte, err error)) error {
	path, err := followLink(path)
	if err != nil {
		return err
	}
	unlock, err := lockFolder(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, Cause(err))
	}
	defer unlock()
	old, content, err := plan()
	if err != nil {
		return err
	}
	info, statErr := os.Stat(path)
	if statErr == nil {
		if perm = info.Mode().Perm(); perm&0o200 == 0 {
			return fmt.Errorf("%s is read-only; make it writable and try again", path)
		}
	}
	return write(path, content, perm, func(staged *os.File) error {
		if statErr == nil {
			KeepOwner(staged, info)
		}
		if err := staged.Sync(); err != nil {
			return err
		}
		now, err := os.ReadFile(path)
		if err != nil && !IsAbsent(err) {
			return err
		}
		if !bytes.Equal(now, old) {
			return fault.Conflictf("another program changed it meanwhile; try again")
		}
		return nil
	})
}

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
	return write(path, content, 0o600, func(*os.File) error { return nil })
}

// write stages content beside path and, if ready agrees, renames it into place.
func write(path string, content []byte, perm fs.FileMode, ready func(*os.File) error) error {
	return writeVia(filepath.Dir(path), path, content, perm, ready)
}

func writeVia(scratch, path string, content []byte, perm fs.FileMode, ready func(*os.File) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot write %s: %w", path, Cause(err))
		}
	}()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	staged, err := os.CreateTemp(scratch, ".knack-*")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			os.Remove(staged.Name())
		}
	}()
	defer staged.Close()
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

// A File is one file for CreateDir to write.
type File struct {
	Path    string // relative, with slashes
	Content []byte
	Mode    fs.FileMode
}

// CreateDir makes a new folder that appears whole or not at all.
func CreateDir(dir string, files []File) error {
	if _, err := os.Lstat(dir); err == nil {
		return &fs.PathError{Op: "create", Path: dir, Err: fs.ErrExist}
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".knack-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	staged := filepath.Join(scratch, "new")
	for _, f := range files {
		local, err := filepath.Localize(f.Path)
		if err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		path := filepath.Join(staged, local)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.Content, f.Mode); err != nil {
			return err
		}
	}
	return os.Rename(staged, dir)
}

// EnsureWritable creates a folder if need be, and proves that it takes files.
func EnsureWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".knack-*")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
