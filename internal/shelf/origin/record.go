package origin

import (
	"bytes"
	"encoding/json"
)

// A Record is one skill's origin. It holds no time, no credential, and in a
// project no absolute path.
type Record struct {
	Source string `json:"source" yaml:"source"`
	Kind   string `json:"kind" yaml:"kind"`
	Ref    string `json:"ref,omitempty" yaml:"ref,omitempty"`   // that updates follow
	Path   string `json:"path,omitempty" yaml:"path,omitempty"` // in the source
	Tap    string `json:"tap,omitempty" yaml:"tap,omitempty"`   // that gave the source
	// Commit is git's, or the hub's version.
	Commit string `json:"commit,omitempty" yaml:"commit,omitempty"`
	// Digest and Revision are of the files as knack installed them, before any local edit.
	Digest   string   `json:"digest" yaml:"digest"`
	Revision string   `json:"revision" yaml:"revision"`
	Clients  []string `json:"clients,omitempty" yaml:"clients,omitempty,flow"`
	// Adopted says that Digest and Revision are of files found in place, which may have been edited already.
	Adopted bool   `json:"adopted,omitempty" yaml:"adopted,omitempty"`
	Author  string `json:"author,omitempty" yaml:"-"` // who installed the skill

	// Tag is the tag that Ref led to, if Ref is a range of versions.
	Tag string `json:"tag,omitempty" yaml:"tag,omitempty"`
	// SourceName is the skill's name in its source, if it is installed under another.
	SourceName string `json:"sourceName,omitempty" yaml:"sourceName,omitempty"`
	// SourceRevision is of the source's own files. It is set only if there are Adaptations.
	SourceRevision string `json:"sourceRevision,omitempty" yaml:"sourceRevision,omitempty"`
	// Adaptations lead, in their order, from the source's own files to those of Revision.
	Adaptations []Adaptation `json:"adaptations,omitempty" yaml:"adaptations,omitempty"`
	// Patch is the team's change, which comes after the adaptations. Digest and Revision include it.
	Patch *Patch `json:"patch,omitempty" yaml:"patch,omitempty"`

	// Needs are the skills beside this one that it links to or requires.
	Needs []string `json:"needs,omitempty" yaml:"needs,omitempty,flow"`
	// Indirect says that nobody asked for the skill. It came along with one that needs it, and goes with the last.
	Indirect bool `json:"indirect,omitempty" yaml:"indirect,omitempty"`
	// NoDeps says that a person wants the skill without what it links to or requires.
	NoDeps bool `json:"noDeps,omitempty" yaml:"noDeps,omitempty"`

	// Signer has signed the source's own files, and must sign each update.
	Signer string `json:"signer,omitempty" yaml:"signer,omitempty"`
	// Unsigned are the source's files that differ from what Signer signed, and that a person took all the same.
	Unsigned []string `json:"unsigned,omitempty" yaml:"unsigned,omitempty"`

	// Plugins are those that the skill was installed with.
	Plugins []Membership `json:"plugins,omitempty" yaml:"plugins,omitempty"`
}

// Version returns the lowest version of the lock and of receipts that can hold a record, which may be nil.
// Files are written in that version, so that a team needs a newer knack only once it uses something new.
func (r *Record) Version() int {
	if r == nil {
		return 1
	}

	first := &Record{
		Source:   r.Source,
		Kind:     r.Kind,
		Ref:      r.Ref,
		Path:     r.Path,
		Tap:      r.Tap,
		Commit:   r.Commit,
		Digest:   r.Digest,
		Revision: r.Revision,
		Clients:  r.Clients,
		Adopted:  r.Adopted,
		Author:   r.Author,
	}
	if r.Equal(first) {
		return 1
	}
	return LatestVersion
}

// LatestVersion is the newest version of the lock and of receipts that this knack reads.
const LatestVersion = 2

// Copied is the kind of a receipt for a copy of a third party's skill that had no receipt.
const Copied = "copy"

// ByAgent is the kind of a receipt for what a model wrote from a third party's text.
// Such a skill has no source to update from.
const ByAgent = "agent"

// HasSource reports whether the skill can be updated from somewhere.
func (r *Record) HasSource() bool { return r.Kind != ByAgent && r.Kind != Copied }

// Damaged reports whether a record, which may be nil, is all that is left of a receipt.
func (r *Record) Damaged() bool { return r != nil && r.Kind == "" && r.Source == "" && r.Digest == "" }

// Equal reports whether two records, which may be nil, say the same.
func (r *Record) Equal(other *Record) bool {
	if r == nil || other == nil {
		return r == other
	}

	// They are compared as they are stored, where an empty list is the same as none.
	a, _ := json.Marshal(r) // plain data
	b, _ := json.Marshal(other)
	return bytes.Equal(a, b)
}
