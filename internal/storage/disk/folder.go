package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is one file for CreateDir to write.
type File struct {
	Path    string // relative, with slashes
	Content []byte
	Mode    fs.FileMode
}

// CreateDir makes a new folder that appears whole or not at all.
func CreateDir(dir string, files []File) error {
	if Exists(dir) {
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

// RemoveAll is os.RemoveAll for a folder that may hold read-only ones.
func RemoveAll(path string) error {
	if err := os.RemoveAll(path); err == nil {
		return nil
	}

	// Errors are ignored here, since the second removal reports whatever is left.
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
