package disk

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/text/fault"
)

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

	info, err := os.Stat(path)
	exists := err == nil
	if exists {
		perm = info.Mode().Perm()
		if perm&0o200 == 0 {
			return fmt.Errorf("%s is read-only; make it writable and try again", path)
		}
	}

	return write(path, content, perm, func(staged *os.File) error {
		if exists {
			KeepOwner(staged, info)
		}
		if err := staged.Sync(); err != nil {
			return err
		}
		return checkUnchanged(path, old)
	})
}

// checkUnchanged fails unless a file still holds old. Other programs take no lock, so this check comes
// just before the rename.
func checkUnchanged(path string, old []byte) error {
	current, err := os.ReadFile(path)
	if err != nil && !IsAbsent(err) {
		return err
	}
	if !bytes.Equal(current, old) {
		return fault.Conflictf("another program changed it meanwhile; try again")
	}
	return nil
}
