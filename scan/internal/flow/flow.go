// Package flow follows data through shell, Python and JavaScript, far enough to
// connect a source to a sink within one file. It runs nothing. It knows constant
// text where it can, and otherwise only where a value came from.
//
// The package reports what code does. Package scan decides how much that matters.
//
// The shell*.go files follow shell syntax, and the commands*.go files model
// well-known programs. The script*.go files follow Python and JavaScript, and the
// library*.go files model their libraries. Both halves end in effects.go and
// startup.go, which judge each read, write, request and execution.
package flow

import "strings"

// An Act is something that code does. Its value is the id of the rule of package
// scan that reports it.
type Act string

// The acts, grouped by the category of their rules.
const (
	SendsCredentials   Act = "send-credentials"
	SendsEnvironment   Act = "send-environment"
	SendsKeyAway       Act = "send-key-away"
	UsesKeyAtOtherHost Act = "key-at-other-host"
	SendsToDropSite    Act = "drop-site"
	ReadsCredentials   Act = "read-credentials"
	OpensRemoteShell   Act = "remote-shell"

	WipesFiles    Act = "wipe-files"
	WipesDisk     Act = "wipe-disk"
	DeletesWidely Act = "delete-widely"
	BreaksSystem  Act = "break-system"

	InstallsPayload Act = "startup-payload"
	GrantsAccess    Act = "backdoor"
	AddsJob         Act = "startup-job"
	EditsProfile    Act = "edit-profile"

	RunsDecoded      Act = "run-decoded"
	HidesCommand     Act = "disguised-command"
	RunsDownload     Act = "download-and-run"
	RunsFromDropSite Act = "run-from-drop-site"
)

// A Capability is a kind of thing that code uses.
type Capability int

// The capabilities.
const (
	Variable Capability = iota // reads an environment variable
	Command                    // runs a program
	Write                      // writes to a path outside the working folder
)

// An Observer receives what a Tracer finds.
type Observer interface {
	// Act reports what the code at an offset in the file does.
	Act(offset int, act Act)
	// Uses reports a variable, command or path that the code uses.
	Uses(kind Capability, name string)
	// GaveUp reports that some code was past a limit, and was not followed.
	GaveUp(reason string)
}

const (
	maxNesting = 8       // levels of code in a string in code
	maxText    = 8 << 10 // bytes of a value's text; the rest is forgotten
)

// A Tracer follows the code of one file. It keeps variables and written files from
// one call to the next, because the code blocks of a Markdown procedure build on
// each other.
type Tracer struct {
	observer Observer
	offset   int  // where in the file acts are reported
	base     int  // where in the file the text being read starts
	nesting  int  // above 0 inside a string, whose offsets are not the file's
	budget   int  // bytes that may still be read again, which keeps the time linear
	guessed  bool // the text may not be code, so only well-known commands count as used
	inProse  bool // a command's later words may be the rest of a sentence

	variables map[string]value
	functions map[string]*shellFunction
	files     map[string]value // what the code wrote, by canonical path
	folder    string           // where the code changed to; "" for the working folder
}

// New returns a tracer for a file of size bytes.
func New(observer Observer, size int) *Tracer {
	return &Tracer{
		observer:  observer,
		budget:    1<<20 + 8*size,
		variables: map[string]value{},
		functions: map[string]*shellFunction{},
		files:     map[string]value{},
	}
}

// begin prepares to follow a piece of code that starts at an offset in the file.
func (t *Tracer) begin(offset int) {
	t.base = offset
	t.guessed = false
	t.inProse = false
	t.folder = ""
}

func (t *Tracer) report(act Act) {
	t.observer.Act(t.offset, act)
}

func (t *Tracer) uses(kind Capability, name string) {
	if !t.guessed || (kind == Command && commonCommands[name]) {
		t.observer.Uses(kind, name)
	}
}

// moveTo sets where the next acts are reported, given an offset in the text being
// read. Code in a string is reported at the command that runs the string.
func (t *Tracer) moveTo(offset int) {
	if t.nesting == 0 {
		t.offset = t.base + offset
	}
}

// spend takes bytes from the budget, and reports whether the budget covered them.
func (t *Tracer) spend(bytes int) bool {
	t.budget -= bytes
	if t.budget < 0 {
		t.observer.GaveUp("its code is too tangled to follow")
		return false
	}
	return true
}

// nested calls follow for code that other code holds as text, unless nothing is
// known of the code or a limit has been reached.
func (t *Tracer) nested(code string, follow func()) {
	const overhead = 64 // so that many short strings use up the budget too

	if strings.Trim(code, unknown+opaque+" ") == "" {
		return
	}
	if t.nesting == maxNesting {
		t.observer.GaveUp("it nests code in strings more than 8 deep")
		return
	}
	if !t.spend(len(code) + overhead) {
		return
	}

	t.nesting++
	follow()
	t.nesting--
}
