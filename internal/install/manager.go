// Package install is the package manager: it decides what a source's skill may
// become on a shelf, and has the gate do it. It never loses a person's edit, and
// never follows a name to another source unasked.
package install

import (
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
)

// A Manager acts for one person or agent, for one command.
type Manager struct {
	Gate  *gate.Gate
	Actor gate.Actor
	Agent string // whose skills and settings these are
	// Store is for reading history and taps. Every change goes through Gate.
	Store *store.Store
	// Catalog says which skill a name means.
	Catalog *catalog.Catalog

	Shelves []Shelf // that may be written: first the one for new skills, then the others, highest first
	// ShelfChosen says that a person has chosen the shelf, so a name means the skill on that shelf
	// even if a namesake elsewhere shadows it.
	ShelfChosen bool
	Others      []shelf.Ref // more shelves whose history is in reach too

	Fetcher *source.Fetcher
	// Guarded fetches what the actor names itself. For a person it is Fetcher.
	Guarded *source.Fetcher
	Clients []client.Folders
	Places  client.Places

	// Confirm asks a person about one skill. It is nil if nobody can be asked.
	Confirm func(*Outcome, Question) bool
	// Postponed says that questions wait for an answer, so that nothing is committed yet. It may be nil.
	Postponed func() bool
	// Vet refuses new files for a skill, once all else has let them through. It may be nil.
	Vet func(*Outcome) error
	// MayAdd refuses a name that the actor may not bring in. It may be nil.
	MayAdd func(name string) error

	below func() []Shelf // finds the packages under the working folder; nil if there are none to add

	policies memo[Shelf, policy.Set]
	fetches  memo[governed[source.Spec], *source.Source]
	taps     memo[governed[store.Tap], []source.Offer]
	plugins  memo[*source.Plugin, openPlugin]
	sets     memo[*source.Plugin, []openPlugin]
}

// A Question is something that only a person's yes lets through.
type Question int

// The questions.
const (
	AskIncomplete  Question = iota // part of the skill could not be scanned
	AskSelfRunning                 // a client would run the outcome's SelfRunning without asking
	AskAlong                       // other skills or files come along; where nobody can be asked, they do
	AskSignature                   // the skill has a signature, which does not hold for its files
)

// A Shelf is a folder that skills are installed in.
type Shelf struct {
	shelf.Ref
	Scope ShelfKind
	// Package is the folder of the shelf's lock, from the working folder, if it is below that.
	Package string
}

// A ShelfKind says whose a shelf is.
type ShelfKind string

// The kinds of shelf.
const (
	Project ShelfKind = "project"
	Private ShelfKind = "private"
	Library ShelfKind = "library" // no client is linked to it unasked
)

// Root returns the project's folder, or "".
func (s Shelf) Root() string {
	if s.LockFile() == "" {
		return ""
	}
	return filepath.Dir(s.LockFile())
}

// Options are a person's choices. The zero value is the safest.
type Options struct {
	Force   bool      // accept danger, and replace a skill of another origin
	Prefer  tree.Side // in a conflict
	Clients []string  // to link; nil for those detected, or those chosen before
	DryRun  bool
	Expect  string // the digest that a person was shown; "" for any
	Prune   bool   // remove what its source no longer has
	Keep    bool   // cut what its source no longer has off from that source

	To          string            // the branch, tag or range for one skill to follow from now on
	Fingerprint string            // of the outcome that a person was shown; "" for any
	Resolutions []tree.Resolution // for the conflicts of one skill's update
	Patience    time.Duration     // how long an update waits for each source; 0 for as long as it takes
	// Only leaves the installed companions of the named skills at their versions, unless a link needs a newer one.
	Only bool
	// Sets lets the name of a plugin mean its skills, and has an update remove those that a plugin has dropped.
	Sets bool
	// Fingerprints, unless nil, are those of the outcomes that a person was shown, by name.
	Fingerprints map[string]string
	// AcceptSigner lets a skill through whose outcome has it as its NewSigner.
	AcceptSigner string

	joining  *joining // nil unless the command is an update
	unseen   bool     // the person was not shown this skill, so has agreed to nothing in it
	readOnly bool     // a dry run that stands for no change, as verify's
}

// A Pick is one skill of a source.
type Pick struct {
	Source *source.Source
	Skill  *source.Skill
	Tap    string
	// Revision is what the bundled registry has scanned, if it is from there.
	Revision string
	// As is the name to install the skill under, or "" for its own.
	As string
	// NoDeps installs the skill's own folder as it is, without what it links to or requires.
	NoDeps bool
	// Plugins are those that the skill is installed with.
	Plugins []origin.Membership

	byPath      bool   // a person gave its path, so no other build stands in for it
	amongOthers bool   // it is one of a set or of a whole source, so it may be given another name
	qualifier   string // the plugin that such a name starts with
	ambiguity   error  // of its name, if only being installed under that name has settled it
	refusal     error
	chosen      Chosen
	warnings    []string

	indirect bool // the skill only comes along with another
	isUpdate bool
}
