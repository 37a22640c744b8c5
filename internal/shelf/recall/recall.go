// Package recall recognises the skills that an admin has taken from every agent, and copies of them.
package recall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// Format is the version of a [Recall] as it is stored, and of the hashes in it.
const Format = 1

// A Recall takes a registered skill, or one version of it, from every agent. It holds all that is needed to
// recognise a copy, so it outlasts the skill's history and archives.
type Recall struct {
	Format  int       `json:"format"`
	Skill   string    `json:"skill"`
	Version string    `json:"version,omitempty"` // a digest, or "" for the whole skill
	Reason  string    `json:"reason,omitempty"`
	By      string    `json:"by"`
	At      time.Time `json:"at"`

	Contents []Fingerprint `json:"contents"`
	// Spared has the Whole of the skill's other versions, which may resemble the recalled one.
	Spared []string `json:"spared,omitempty"`
}

// Decode reads a stored recall.
func Decode(stored string) (*Recall, error) {
	var r Recall
	err := json.Unmarshal([]byte(stored), &r)
	if err != nil {
		return nil, fmt.Errorf("cannot read a recall: %w", err)
	}
	if r.Format > Format {
		return nil, fault.Invalidf("a later release of knack has recalled %s; upgrade this one", r.Skill)
	}
	return &r, nil
}

// versionMark stands between the skill's ID and the version in an item. No ID has it.
const versionMark = "@"

// Item returns the key under which a recall is stored.
func (r *Recall) Item() string {
	if r.Version == "" {
		return r.Skill
	}
	return r.Skill + versionMark + r.Version
}

// DescribeItem names what the recall with some key is of, for people.
func DescribeItem(item string) string {
	id, version, isVersion := strings.Cut(item, versionMark)
	if !isVersion {
		return id
	}
	return "version " + ShortVersion(version) + " of " + id
}

// ShortVersion returns as much of a digest as people are shown.
func ShortVersion(digest string) string { return fmt.Sprintf("%.19s", digest) }

// Cover adds a version to the recall, unless it has that already.
func (r *Recall) Cover(version Fingerprint) {
	isSame := func(f Fingerprint) bool { return f.Digest == version.Digest }
	if !slices.ContainsFunc(r.Contents, isSame) {
		r.Contents = append(r.Contents, version)
	}
}

// Widened returns the recall with the versions of a later one of the same item, and with any new reason.
func (r *Recall) Widened(later Recall) *Recall {
	widened := *r
	widened.Reason = cmp.Or(later.Reason, r.Reason)
	widened.Contents = slices.Clone(r.Contents)
	for _, version := range later.Contents {
		widened.Cover(version)
	}
	return &widened
}

// String says what was recalled, when and why.
func (r *Recall) String() string {
	said := DescribeItem(r.Item()) + " was recalled on " + r.At.UTC().Format(time.DateOnly)
	if r.Reason != "" {
		said += " (" + text.Line(r.Reason) + ")"
	}
	return said
}

// LiftCommand returns the command with which an admin ends the recall.
func (r *Recall) LiftCommand() string {
	command := "knack fleet recall " + r.Skill + " --lift"
	if r.Version != "" {
		command += " --version " + ShortVersion(r.Version)
	}
	return command
}

// An Error refuses to store recalled content.
type Error struct{ Recall *Recall }

func (e *Error) Error() string {
	return "no agent may have this content, since " + e.Recall.String() + "; " + e.Hint()
}

// Hint implements [fault.Hinter].
func (e *Error) Hint() string { return "an admin can lift the recall with: " + e.Recall.LiftCommand() }

// FaultKind implements [fault.Error].
func (e *Error) FaultKind() fault.Kind { return fault.Conflict }
