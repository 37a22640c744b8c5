// Package sandbox makes a folder in an agent's sandbox hold exactly the skills that it should.
//
// The folder has
//
//	system/ID, user/ID         the skills that knack delivers
//	ID                         the workspace's own, which knack only reads
//	.knack-sync/manifest.json  what knack has put there
//	.knack-sync/next.json      the manifest to be, while a change is under way
//	.knack-sync/files/         for each delivered skill, the list of its files
//	.knack-sync/kept/          what the agent wrote, and lay where it could not stay
//
// A change is staged whole. Then folders are removed, next.json is written, the new folders are
// renamed into place, and next.json becomes the manifest. So whatever a change that was cut off
// has left is named by one of the two files.
//
// A folder that is replaced or removed is first renamed into kept. Only the files that match its list are
// deleted there, so nothing that the agent wrote is lost, whenever it wrote it and wherever a change stops.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"unicode"

	"github.com/knack/knack/internal/format/tree"
)

// A Sandbox is the skills' folder in an agent's running sandbox.
type Sandbox interface {
	// Inspect returns what the folder holds, and changes no skill. With check, it also hashes each skill's files.
	Inspect(ctx context.Context, check bool) (*Snapshot, error)
	// Apply makes a change, and returns what it has left in [KeptDir].
	// It fails if the manifest is no longer the one that the change was worked out from.
	Apply(context.Context, *Change) (kept []string, err error)
}

// An Address is where a sandbox's skills lie.
type Address struct {
	ID   string // the provider's name for the sandbox
	User string // for E2B, whom commands run as
	Home string
	Dir  string // below Home, with slashes
}

// A Provider opens a sandbox without waking it. If the sandbox is not running, the error is a [Dormant].
type Provider func(context.Context, Address) (Sandbox, error)

// A Dormant is the state of a sandbox that cannot take skills now.
type Dormant string

// The states in which a sandbox takes no skills.
const (
	Paused   Dormant = "paused"
	Starting Dormant = "starting"
	Cold     Dormant = "cold" // the sandbox does not exist
)

func (d Dormant) Error() string { return "the sandbox is " + string(d) }

// A ThrottledError is a provider's request to wait.
type ThrottledError struct {
	Provider string
	Wait     time.Duration // 0 if the provider does not say how long
}

func (e *ThrottledError) Error() string { return e.Provider + " is limiting the rate of requests" }

// A Snapshot is what a sandbox holds. The agent can write all of it, so none of it is trusted.
type Snapshot struct {
	Manifest, Next []byte                 // nil if absent
	Folders        map[string]SkillFolder // by each path in system and user
	Kept           []string               // the top entries of each skill's folder in [KeptDir]
	Workspace      Workspace
}

// A SkillFolder is what is known of one skill's folder.
type SkillFolder struct {
	Listed string // the revision that its file list is of; "" if it has no list
	// Files are set by a check: the regular files that its list names, or all of them if it has no list.
	Files []tree.Sum
}

// A Change is all that one sync does.
type Change struct {
	Seen     []byte // the manifest that it was worked out from
	Remove   []string
	SetAside []string
	Place    map[string]*tree.Tree // plain trees, by path
	Manifest []byte
	// Lists replace the file lists of folders that are there, before anything else is done.
	// A folder whose list is empty is kept whole.
	Lists map[string][]byte
}

const (
	controlDir   = ".knack-sync"
	manifestFile = controlDir + "/manifest.json"
	nextFile     = controlDir + "/next.json"
	listsDir     = controlDir + "/files"
)

// KeptDir is in the skills' folder, and has a folder for each change that had to move the agent's files.
const KeptDir = controlDir + "/kept"

// MaxKept is how many paths in [KeptDir] a sandbox's status names.
const MaxKept = 100

// The two folders that skills are delivered into.
const (
	System = "system"
	User   = "user"
)

// Limits on what is read from a sandbox, and on what one change sends.
const (
	maxManifest = 8 << 20
	maxName     = 255
	MaxChange   = 512 << 20
)

var errConcurrentSync = errors.New("another sync is changing the sandbox")

// IsID reports whether a name is safe as one folder, to a file system and to a shell alike.
func IsID(id string) bool {
	if id == "" || len(id) > maxName || id[0] == '-' {
		return false
	}
	return !strings.ContainsFunc(id, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && r != '-' && r != '_'
	})
}

// isSkillPath reports whether a path is one at which knack can have delivered a skill.
func isSkillPath(p string) bool {
	dir, id, _ := strings.Cut(p, "/")
	return (dir == System || dir == User) && IsID(id)
}

// CheckDir refuses a skills' folder that is not below the home.
func CheckDir(dir string) error {
	isBelowHome := fs.ValidPath(dir) && dir != "."
	if !isBelowHome || strings.ContainsRune(dir, '\\') || strings.ContainsFunc(dir, unicode.IsControl) {
		return fmt.Errorf("the skills folder %.100q is not a path below the home, such as .knack/skills", dir)
	}
	return nil
}
