package origin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/storage/disk"
)

// An Authorship says that an agent wrote a skill. It holds only while the skill has
// this revision: an edit by other means makes the skill a person's.
type Authorship struct {
	Agent    string    `json:"agent"`
	Digest   string    `json:"digest"`
	Revision string    `json:"revision"`
	Written  time.Time `json:"written"`
	Approved bool      `json:"approved"`           // a person said yes to this revision
	Absorbed []string  `json:"absorbed,omitempty"` // the skills that were merged into it
}

// Equal reports whether two authorships, which may be nil, say the same.
func (a *Authorship) Equal(other *Authorship) bool {
	if a == nil || other == nil {
		return a == other
	}
	return a.Agent == other.Agent &&
		a.Revision == other.Revision &&
		a.Written.Equal(other.Written) &&
		a.Approved == other.Approved &&
		slices.Equal(a.Absorbed, other.Absorbed)
}

const authorshipVersion = 1

type authorshipFile struct {
	Version int `json:"version"`
	*Authorship
}

// AuthorshipDir returns the folder of a shelf's authorships.
func AuthorshipDir(shelf string) string { return filepath.Join(shelf, StateDir, "authored") }

func authorshipPath(shelf, name string) string {
	return filepath.Join(AuthorshipDir(shelf), name+".json")
}

// AuthoredNames returns the names of the skills in a shelf that have an authorship.
func AuthoredNames(shelf string) []string { return recordNames(AuthorshipDir(shelf)) }

// MoveAuthorship renames an authorship, which is quicker than writing it anew. The new folder must exist.
func MoveAuthorship(fromShelf, fromName, shelf, name string) error {
	return os.Rename(authorshipPath(fromShelf, fromName), authorshipPath(shelf, name))
}

// ReadAuthorship returns a skill's authorship, or nil if there is none or it is damaged: the skill is
// then a person's.
func ReadAuthorship(shelf, name string) (*Authorship, error) {
	path := authorshipPath(shelf, name)
	data, err := disk.ReadFile(path, maxRecordBytes)
	if disk.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	file := authorshipFile{Authorship: &Authorship{}}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, nil //nolint:nilerr // see above
	}
	if file.Version > authorshipVersion {
		return nil, newerVersionError(path)
	}
	return file.Authorship, nil
}

// WriteAuthorship stores a skill's authorship durably, or removes it if a is nil.
func WriteAuthorship(shelf, name, scratch string, a *Authorship) error {
	path := authorshipPath(shelf, name)
	if a == nil {
		return removeRecordFile(path)
	}
	return writeRecordFile(path, scratch, authorshipFile{Version: authorshipVersion, Authorship: a})
}
