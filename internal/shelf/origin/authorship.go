package origin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/storage/disk"
)

// ByAgent is the kind of a receipt for what a model wrote from a stranger's text.
// Such a skill has no source to update from.
const ByAgent = "agent"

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

// Equal reports whether two, which may be nil, say the same.
func (a *Authorship) Equal(other *Authorship) bool {
	if a == nil || other == nil {
		return a == other
	}
	return a.Agent == other.Agent && a.Revision == other.Revision && a.Written.Equal(other.Written) && a.Approved == other.Approved &&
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

// AuthoredNames returns the names that have one.
func AuthoredNames(shelf string) []string { return namesIn(AuthorshipDir(shelf), ".json") }

// MoveAuthorship is quicker than writing one anew. The folder must exist.
func MoveAuthorship(fromShelf, fromName, shelf, name string) error {
	return os.Rename(authorshipPath(fromShelf, fromName), authorshipPath(shelf, name))
}

// ReadAuthorship returns nil if there is none, or if it is damaged: the skill is then a person's.
func ReadAuthorship(shelf, name string) (*Authorship, error) {
	data, err := disk.ReadFile(authorshipPath(shelf, name), 1<<20)
	if disk.IsAbsent(err) {
		return nil, nil
	}
	file := authorshipFile{Authorship: &Authorship{}}
	if err != nil || json.Unmarshal(data, &file) != nil {
		return nil, err
	}
	if file.Version > authorshipVersion {
		return nil, fmt.Errorf("a newer knack wrote %s; upgrade knack", authorshipPath(shelf, name))
	}
	return file.Authorship, nil
}

// WriteAuthorship stores one durably, or removes it if it is nil.
func WriteAuthorship(shelf, name, scratch string, a *Authorship) error {
	return writeOrRemove(authorshipPath(shelf, name), scratch, authorshipFile{authorshipVersion, a}, a == nil)
}
