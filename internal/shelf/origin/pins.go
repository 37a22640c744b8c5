package origin

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/storage/disk"
)

// A pin is an empty file with a skill's name. It is no part of history, so no undo or
// rollback takes it away, and it lies in the shelf, so no lost database does.

func pinDir(shelf string) string { return filepath.Join(shelf, StateDir, "pinned") }

// Pins returns the names that are pinned in a shelf.
func Pins(shelf string) (map[string]bool, error) {
	files, err := os.ReadDir(pinDir(shelf))
	if disk.IsAbsent(err) {
		return nil, nil
	}
	pins := map[string]bool{}
	for _, f := range files {
		pins[f.Name()] = true
	}
	return pins, err
}

// SetPin takes a slug.
func SetPin(shelf, name string, pinned bool) error {
	path := filepath.Join(pinDir(shelf), name)
	if pinned {
		return cmp.Or(MakeStateDir(shelf), disk.WriteDurably(path, pinDir(shelf), nil, 0o644))
	}
	if err := os.Remove(path); !disk.IsAbsent(err) {
		return err
	}
	return nil
}
