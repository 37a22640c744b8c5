// Package origin records where skills came from. An installed skill has a receipt beside it, and in a
// project an entry in knack.lock. Neither can raise a skill's trust: being named in one is what makes a
// skill a third party's. The package also records which skills an agent wrote, which are pinned, and
// which texts of third parties have been on this machine.
package origin

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// StateDir is the folder in a shelf where knack keeps what is not a skill.
const StateDir = ".knack"

// ArchiveDir is the folder in a shelf for skills that are put away.
const ArchiveDir = ".archive"

const (
	maxRecordBytes = 16 << 20 // of a receipt or an authorship
	maxLockBytes   = 64 << 20 // of knack.lock, or another installer's lock file
)

// MakeStateDir makes a shelf's state folder, which ignores itself in git.
func MakeStateDir(shelf string) error {
	ignore := filepath.Join(shelf, StateDir, ".gitignore")
	if disk.Exists(ignore) {
		return nil
	}
	return disk.WriteDurably(ignore, filepath.Dir(ignore), []byte("*\n"), 0o644)
}

// writeRecordFile stores a receipt or an authorship durably.
func writeRecordFile[File receipt | authorshipFile](path, scratch string, file File) error {
	data, _ := json.MarshalIndent(file, "", "  ") // plain data
	return disk.WriteDurably(path, scratch, append(data, '\n'), 0o644)
}

// removeRecordFile deletes a receipt or an authorship, if it exists.
func removeRecordFile(path string) error {
	err := os.Remove(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// recordNames returns the names of the skills that have a file in a folder of receipts or authorships.
func recordNames(dir string) []string {
	files, _ := os.ReadDir(dir) // no folder, no records

	var names []string
	for _, f := range files {
		name, isJSON := strings.CutSuffix(f.Name(), ".json")
		if isJSON && name != "" && name == skill.Slug(name) {
			names = append(names, name)
		}
	}
	return names
}

func newerVersionError(path string) error {
	return fmt.Errorf("a newer knack wrote %s; upgrade knack", path)
}
