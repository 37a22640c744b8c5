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
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
)

// A Sandbox is one that is running.
type Sandbox interface {
	// Look changes no skill. With check, it also reads the content of each.
	Look(ctx context.Context, check bool) (*Sight, error)
	// Apply fails if the manifest is no longer the one that was seen. It returns what it has left in [KeptDir].
	Apply(context.Context, *Change) (kept []string, err error)
}

// An Address is where a sandbox's skills lie.
type Address struct {
	ID   string // the provider's
	User string // for E2B, whom commands run as
	Home string
	Dir  string // below Home, with slashes
}

// A Provider opens a sandbox without waking it. For one that is not running it returns a [Dormant].
type Provider func(context.Context, Address) (Sandbox, error)

// A Dormant is the state of a sandbox that cannot take skills now.
type Dormant string

// The states.
const (
	Paused   Dormant = "paused"
	Starting Dormant = "starting"
	Cold     Dormant = "cold" // it is not there
)

func (d Dormant) Error() string { return "the sandbox is " + string(d) }

// A ThrottledError is a provider's request to wait.
type ThrottledError struct {
	Provider string
	Wait     time.Duration // 0 if it does not say
}

func (e *ThrottledError) Error() string { return e.Provider + " is limiting the rate of requests" }

// A Sight is what a sandbox holds. The agent can write all of it, so none of it is trusted.
type Sight struct {
	Manifest, Next []byte          // nil if absent
	Folders        map[string]Held // by each path in system and user
	Kept           []string        // the top entries of each skill's folder in [KeptDir]
	Workspace      Workspace
}

// Held is what is known of one skill's folder.
type Held struct {
	Listed string // the revision that its file list is of; "" if it has no list
	// Files are set by a check: the regular files that its list names, or all of them if it has no list.
	Files []tree.Sum
}

// A Workspace is the SKILL.md of each of the agent's own folders.
type Workspace map[string][]byte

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
	control      = ".knack-sync"
	manifestFile = control + "/manifest.json"
	nextFile     = control + "/next.json"
	listsDir     = control + "/files"
)

// KeptDir is in the skills' folder, and has a folder for each change that had to move the agent's files.
const KeptDir = control + "/kept"

// MaxKept is how many paths in [KeptDir] a sandbox's status names.
const MaxKept = 100

// The two folders that skills are delivered into.
const (
	System = "system"
	User   = "user"
)

// Limits on what is read from a sandbox, and on what one change sends.
const (
	maxManifest      = 8 << 20
	maxOwnSkills     = 200
	maxOwnDocument   = 256 << 10
	maxWorkspaceSize = 4 << 20
	MaxChange        = 512 << 20
)

var errRival = errors.New("another sync is changing the sandbox")

// IsID reports whether a name is safe as one folder, to a file system and to a shell alike.
func IsID(id string) bool {
	return id != "" && len(id) <= 255 && id[0] != '-' && !strings.ContainsFunc(id, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && r != '-' && r != '_'
	})
}

func isPath(p string) bool {
	dir, id, _ := strings.Cut(p, "/")
	return (dir == System || dir == User) && IsID(id)
}

// CheckDir refuses a folder that is not below the home.
func CheckDir(dir string) error {
	if !fs.ValidPath(dir) || dir == "." || strings.ContainsRune(dir, '\\') || strings.ContainsFunc(dir, unicode.IsControl) {
		return fmt.Errorf("the skills folder %.100q is not a path below the home, such as .knack/skills", dir)
	}
	return nil
}

// Within returns as much of a workspace as the limits allow.
func (w Workspace) Within() Workspace {
	kept, size := Workspace{}, 0
	for _, id := range slices.Sorted(maps.Keys(w)) {
		if doc := w[id]; isOwn(id) && len(doc) <= maxOwnDocument && size+len(doc) <= maxWorkspaceSize && len(kept) < maxOwnSkills {
			kept[id], size = doc, size+len(doc)
		}
	}
	return kept
}

func isOwn(id string) bool {
	return id != System && id != User && id != "" && len(id) <= 255 && !layout.IsSkipped(id) && utf8.ValidString(id) &&
		!strings.ContainsAny(id, `/\`) && !strings.ContainsFunc(id, unicode.IsControl)
}
