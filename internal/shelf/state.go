package shelf

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
)

// An Origin is what is on record of one skill. Any part may be nil.
type Origin struct {
	Receipt    *origin.Record       `json:"receipt,omitempty"`
	Locked     *origin.Record       `json:"locked,omitempty"`
	Authored   *origin.Authorship   `json:"authored,omitempty"`
	Registered *origin.Registration `json:"registered,omitempty"`
	// Patch is the content of the patch file, if Locked has a patch and the file is there.
	Patch []byte `json:"patch,omitempty"`
	// LinkedBy are the clients that had a link to a removed skill with no receipt. Only history keeps them.
	LinkedBy []string `json:"linkedBy,omitempty"`
}

// Encode returns the origin as history keeps it. Equal origins give equal text.
func (o Origin) Encode() string {
	data, _ := json.Marshal(o) // plain data
	return string(data)
}

// DecodeOrigin is the inverse of [Origin.Encode].
func DecodeOrigin(encoded string) Origin {
	var o Origin
	_ = json.Unmarshal([]byte(encoded), &o) // Encode wrote it
	return o
}

// Known returns the lock's entry, else the receipt, else nil.
func (o Origin) Known() *origin.Record { return cmp.Or(o.Locked, o.Receipt) }

// WithPlugins returns the origin with other plugins in its receipt and in its entry of the lock.
func (o Origin) WithPlugins(plugins []origin.Membership) Origin {
	o.Receipt = o.Receipt.WithPlugins(plugins)
	o.Locked = o.Locked.WithPlugins(plugins)
	return o
}

// AsCompanion returns the origin of a skill that is in no plugin, and stays only while another skill needs it.
func (o Origin) AsCompanion() Origin {
	o = o.WithPlugins(nil) // which copies the records
	for _, record := range []*origin.Record{o.Receipt, o.Locked} {
		if record != nil {
			record.Indirect = true
		}
	}
	return o
}

// version returns the lowest version of a stored format that can hold the origin.
func (o Origin) version() int { return max(o.Receipt.Version(), o.Locked.Version()) }

// Equal reports whether all the records are the same.
func (o Origin) Equal(other Origin) bool {
	return o.Receipt.Equal(other.Receipt) &&
		o.Locked.Equal(other.Locked) &&
		bytes.Equal(o.Patch, other.Patch) &&
		o.Authored.Equal(other.Authored) &&
		o.Registered.Equal(other.Registered)
}

// A State is what one path of a shelf holds.
type State struct {
	Tree *tree.Tree // nil for nothing
	Origin
}

// Equal reports whether two states are the same.
func (s State) Equal(other State) bool {
	return s.Tree.ID() == other.Tree.ID() && s.Origin.Equal(other.Origin)
}

// ByAgent reports whether the skill is, to the byte, what an agent last wrote there.
func (s State) ByAgent() bool {
	return s.Authored != nil && s.Tree.Is(s.Authored.Digest, s.Authored.Revision)
}

// A Stat is a State with its tree by ID.
type Stat struct {
	Tree string
	Origin
	ByAgent, ReadOnly bool
}

// A Change replaces what was read with something new.
type Change struct {
	Path     string // in the shelf, with slashes
	Name     string // of its receipt and its entry in the lock; "" for neither
	Old, New State
}
