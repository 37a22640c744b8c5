package origin

import (
	"reflect"
	"slices"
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
	// Digest and Revision are of the source's files, before any local edit.
	Digest   string   `json:"digest" yaml:"digest"`
	Revision string   `json:"revision" yaml:"revision"`
	Clients  []string `json:"clients,omitempty" yaml:"clients,omitempty,flow"`
	// Adopted says that Digest and Revision are of files found in place, which may have been edited already.
	Adopted bool   `json:"adopted,omitempty" yaml:"adopted,omitempty"`
	Author  string `json:"author,omitempty" yaml:"-"` // who installed the skill
}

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

	// DeepEqual would tell a nil list of clients from an empty one.
	a, b := *r, *other
	a.Clients, b.Clients = nil, nil
	return reflect.DeepEqual(a, b) && slices.Equal(r.Clients, other.Clients)
}
