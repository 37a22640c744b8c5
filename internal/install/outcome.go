package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Status is what became of one skill, or in a dry run what would.
type Status string

// The statuses. From Refused on, they are failures.
const (
	Installed Status = "installed"
	Replaced  Status = "replaced"
	Updated   Status = "updated"
	Merged    Status = "merged" // updated, with local edits kept
	Restored  Status = "restored"
	Imported  Status = "imported"
	Removed   Status = "removed"
	Moved     Status = "moved"
	Current   Status = "current"
	Kept      Status = "kept"    // as the person's own, since its source or the lock no longer has it
	Skipped   Status = "skipped" // since a person has rejected that version
	Passed    Status = "passed"  // verify's checks, for a skill that has no record to be compared with
	Patched   Status = "patched"
	Unpatched Status = "unpatched"

	Verified Status = "verified" // as the work of a signer that was asked for

	Refused  Status = "refused"
	Conflict Status = "conflict"
	Edited   Status = "edited"
	Missing  Status = "missing"
	Gone     Status = "gone" // from its source
	Failed   Status = "failed"
	Slow     Status = "slow"     // its source did not answer within the time that was given
	Withheld Status = "withheld" // from the agent, since its scan says danger

	Unverified Status = "unverified" // its signature is missing, does not hold, or is another signer's
)

// An Outcome is one skill's part of a report.
type Outcome struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Path   string `json:"path,omitempty"`
	From   string `json:"from,omitempty"` // the path that it was moved from
	Error  string `json:"error,omitempty"`
	// Package is the folder of the skill's lock, from the working folder, if it is below that.
	Package string `json:"package,omitempty"`
	// PatchFile holds the team's changes to the skill. Its path is from the lock's folder.
	PatchFile string `json:"patchFile,omitempty"`
	// History is the entry that recorded it, which 'knack undo' takes.
	History int64 `json:"history,omitempty"`
	// DryRun says that nothing was changed, and the status is what it would be.
	DryRun bool `json:"dryRun,omitempty"`

	Source string `json:"source,omitempty"`
	Commit string `json:"commit,omitempty"`
	Tag    string `json:"tag,omitempty"` // that the skill's range led to
	Digest string `json:"digest,omitempty"`
	Trust  string `json:"trust,omitempty"`
	// Fingerprint identifies the change: its files with their modes, their source, and what they replace.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Rejected says that a person has turned this version down for the agent.
	Rejected bool `json:"rejected,omitempty"`
	// Newer is a version beyond the skill's range or pin. Only a dry run of an update looks for one.
	Newer *Newer `json:"newer,omitempty"`
	// Conflicts are the files in which the update conflicts with local edits.
	Conflicts []string `json:"conflicts,omitempty"`
	Chosen
	Signing

	// Changes and Adds are against the version that was there.
	Changes    []tree.Difference  `json:"changes,omitempty"`
	Adds       *scan.Capabilities `json:"adds,omitempty"`
	Validation *skill.Report      `json:"validation,omitempty"`
	Scan       *scan.Report       `json:"scan,omitempty"`
	// SelfRunning is what a client would run without asking, and so what needs a person's yes.
	SelfRunning []autorun.Trigger `json:"selfRunning,omitempty"`
	Links       []Link            `json:"links,omitempty"`
	Warnings    []string          `json:"warnings,omitempty"`
	// Problems are the checks that the skill has failed. Only verify lists them.
	Problems []CheckFailure `json:"problems,omitempty"`

	// SourceName is the skill's name in its source, if it is installed under another.
	SourceName string `json:"sourceName,omitempty"`
	// Needs are the skills that this one links to or requires, and Brings those of them that are not there yet.
	Needs  []string `json:"needs,omitempty"`
	Brings []string `json:"brings,omitempty"`
	// NeededBy are the skills that this one comes along with, or after a removal those that now lack it.
	NeededBy []string `json:"neededBy,omitempty"`
	// Unneeded says that the skill is removed since it came along, and its last user has gone.
	Unneeded bool `json:"unneeded,omitempty"`
	// Copied are the source's files that are copied into the skill, and Mended its own files whose paths change.
	Copied []string `json:"copied,omitempty"`
	Mended []string `json:"mended,omitempty"`
	// NotFollowed are the source's paths that a link names, and that do not come along.
	NotFollowed []string `json:"notFollowed,omitempty"`

	record      *origin.Record      // that the skill gets from its source
	linksInto   map[string][]string // the paths that it names in each skill beside it
	requires    []string            // those of its needs that its header declares
	along       []*Outcome
	copiesMore  bool // it is new, and has copies
	repeated    bool // its adaptations are those on record
	isCompanion bool
	hasOwnFiles bool // its folder has private files that a person added
	promoted    bool // it was a companion, and has been asked for

	cause    error
	checked  []*gate.Checked
	upstream *tree.Tree // the base of later merges
	official bool
	from, to *tree.Tree
	linked   shelf.State        // whose links to mend, if nothing else changes
	found    *store.KnownUpdate // what an update's source answered, if it did
}

// ConflictingFiles returns the three sides of each of Conflicts.
func (o *Outcome) ConflictingFiles() []tree.Conflict {
	conflict, ok := errors.AsType[*tree.ConflictError](o.cause)
	if !ok {
		return nil
	}
	return conflict.Files
}

// NewFiles returns the files that Patch leads to, or nil.
func (o *Outcome) NewFiles() *tree.Tree { return o.to }

// OldFiles returns the files that the new ones replace, or nil.
func (o *Outcome) OldFiles() *tree.Tree { return o.from }

// HasNewFiles reports whether the change adds a skill, or changes the files of one.
func (o *Outcome) HasNewFiles() bool { return o.to != nil && o.to.ID() != o.from.ID() }

// Failed reports whether the change to the skill failed, or any of its links.
func (o *Outcome) Failed() bool {
	return o.Error != "" || slices.ContainsFunc(o.Links, func(l Link) bool { return l.Error != "" })
}

// Err returns Error as an error that errors.Is and errors.As see through, or nil.
func (o *Outcome) Err() error {
	if o.Error == "" {
		return nil
	}
	return outcomeError{message: o.Error, cause: o.cause}
}

// RewordHint changes the part of Error that names commands.
func (o *Outcome) RewordHint(reword func(hint string) string) {
	if o.cause == nil {
		return
	}
	cause := fault.WithoutHint(o.Err())
	hint, hasHint := strings.CutPrefix(o.Error, cause.Error()+"; ")
	if hasHint {
		o.cause = fault.Hintf(cause, "%s", reword(hint))
		o.Error = o.cause.Error()
	}
}

// An outcomeError has the outcome's words, since the cause's may hold a password.
type outcomeError struct {
	message string
	cause   error
}

func (e outcomeError) Error() string { return e.message }
func (e outcomeError) Unwrap() error { return e.cause }

// Patch returns the changes in unified form.
func (o *Outcome) Patch() string { return tree.Patch(o.from, o.to) }

func (d *openShelf) outcome(name string) *Outcome {
	return &Outcome{Name: name, Path: d.reader.Path(name)}
}

// fail records why a skill was not changed, and drops the changes that were planned for it.
func (o *Outcome) fail(status Status, err error) {
	if status == Failed && isViolation(err) {
		status = Refused
	}
	o.Status = status
	o.Error = source.Redact(err.Error())
	o.cause = err
	o.checked = nil
}

func (o *Outcome) compare(from, to *tree.Tree) {
	o.from = from
	o.to = to
	o.Changes = tree.Differences(from, to)
}

// A Report is what a command did.
type Report struct {
	Skills  []*Outcome
	History []int64 // the entries that it made
	NewLock string  // the lock file, if this command made it
	// NewAttributes is the .gitattributes in which this command has told git how to merge a lock.
	NewAttributes string
}

// Add appends another report, which may be nil.
func (r *Report) Add(other *Report) {
	if other == nil {
		return
	}
	r.Skills = append(r.Skills, other.Skills...)
	r.History = append(r.History, other.History...)
	r.NewLock = cmp.Or(r.NewLock, other.NewLock)
	r.NewAttributes = cmp.Or(r.NewAttributes, other.NewAttributes)
}

// Failed reports whether any outcome in the report failed.
func (r *Report) Failed() bool { return slices.ContainsFunc(r.Skills, (*Outcome).Failed) }

// ErrNotFound is every error that says there is no such skill, or entry of history.
var ErrNotFound = errors.New("not found")

type notFoundError struct{ error }

func (e notFoundError) Unwrap() []error { return []error{e.error, ErrNotFound} }

func notFoundf(format string, args ...any) error { return notFoundError{fmt.Errorf(format, args...)} }

// FaultKind marks the error for the surfaces.
func (e notFoundError) FaultKind() fault.Kind { return fault.NotFound }
