package origin

import (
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
	if err != nil {
		return nil, err
	}

	pins := map[string]bool{}
	for _, f := range files {
		pins[f.Name()] = true
	}
	return pins, nil
}

// SetPin pins or unpins a skill. The name must be a slug.
func SetPin(shelf, name string, pinned bool) error {
	path := filepath.Join(pinDir(shelf), name)
	if !pinned {
		err := os.Remove(path)
		if disk.IsAbsent(err) {
			return nil
		}
		return err
	}

	if err := MakeStateDir(shelf); err != nil {
		return err
	}
	return disk.WriteDurably(path, pinDir(shelf), nil, 0o644)
}
