// Package flow follows data through shell, Python and JavaScript, far enough to
// connect a source to a sink within one file. It runs nothing. It knows constant
// text where it can, and otherwise only where a value came from.
//
// It says what a text does; how much that matters is for package scan to say.
package flow

import "strings"

// An Act is something that code does. Each is the id of one of scan's rules.
type Act string

// The acts.
const (
	SendsCredentials Act = "send-credentials"
	SendsEnvironment Act = "send-environment"
	SendsKeyAway     Act = "send-key-away"
	ShowsKeyAway     Act = "key-at-other-host"
	SendsToDropSite  Act = "drop-site"
	ReadsCredentials Act = "read-credentials"
	OpensRemoteShell Act = "remote-shell"

	WipesFiles   Act = "wipe-files"
	WipesDisk    Act = "wipe-disk"
	DeletesWide  Act = "delete-widely"
	BreaksSystem Act = "break-system"

	PlantsPayload Act = "startup-payload"
	GrantsAccess  Act = "backdoor"
	AddsJob       Act = "startup-job"
	EditsProfile  Act = "edit-profile"

	RunsDecoded    Act = "run-decoded"
	HidesCommand   Act = "disguised-command"
	RunsDownload   Act = "download-and-run"
	RunsFromNobody Act = "run-from-drop-site"
)

// A Capability is a kind of thing that code uses.
type Capability int

// The capabilities.
const (
	Variable Capability = iota
	Command
	Write // to a path outside the working folder
)

// An Observer hears what a Tracer finds.
type Observer interface {
	Act(offset int, act Act)
	Uses(kind Capability, name string)
	// GaveUp says that some code was past a limit, and was not followed.
	GaveUp(reason string)
}

const (
	maxNesting = 8       // of code in a string in code
	maxText    = 8 << 10 // of a known value; the rest is forgotten
)

// A Tracer follows one file. What one piece of it leaves in a variable or a
// file, the next finds, as the blocks of a Markdown procedure do.
type Tracer struct {
	observer Observer
	at       int  // the offset at which acts are reported
	base     int  // of the text being read
	nesting  int  // inside a string, whose offsets are not the file's
	budget   int  // of bytes that may be read again, which keeps the time linear
	quiet    bool // the text may not be code, so only well-known commands are noted
	inProse  bool // a command's later words may be the rest of a sentence

	variables map[string]value
	functions map[string]*shellFunction
	files     map[string]value
	folder    string
}

// New returns a tracer for a file of some size.
func New(observer Observer, size int) *Tracer {
	return &Tracer{
		observer: observer, budget: 1<<20 + 8*size,
		variables: map[string]value{}, functions: map[string]*shellFunction{}, files: map[string]value{},
	}
}

func (t *Tracer) act(a Act) { t.observer.Act(t.at, a) }

func (t *Tracer) uses(kind Capability, name string) {
	if !t.quiet || kind == Command && common[name] {
		t.observer.Uses(kind, name)
	}
}

// moveTo notes the place in the text being read.
func (t *Tracer) moveTo(offset int) {
	if t.nesting == 0 {
		t.at = t.base + offset
	}
}

func (t *Tracer) spend(bytes int) bool {
	if t.budget -= bytes; t.budget < 0 {
		t.observer.GaveUp("its code is too tangled to follow")
	}
	return t.budget >= 0
}

// nested follows code that other code holds as text.
func (t *Tracer) nested(code string, follow func()) {
	if strings.Trim(code, unknown+opaque+" ") == "" {
		return
	}
	if t.nesting == maxNesting {
		t.observer.GaveUp("it nests code in strings more than 8 deep")
	} else if t.spend(len(code) + 64) {
		t.nesting++
		follow()
		t.nesting--
	}
}
