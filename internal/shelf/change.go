package shelf

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// An Origin is what is on record of one skill. Any part may be nil.
type Origin struct {
	Receipt    *origin.Record       `json:"receipt,omitempty"`
	Locked     *origin.Record       `json:"locked,omitempty"`
	Authored   *origin.Authorship   `json:"authored,omitempty"`
	Registered *origin.Registration `json:"registered,omitempty"`
}

// Encode returns it as history keeps it. Equal origins give equal text.
func (o Origin) Encode() string {
	data, _ := json.Marshal(o) // plain data
	return string(data)
}

// DecodeOrigin is the inverse.
func DecodeOrigin(encoded string) (o Origin) {
	_ = json.Unmarshal([]byte(encoded), &o) // Encode wrote it
	return o
}

// Known returns the lock's entry, else the receipt, else nil.
func (o Origin) Known() *origin.Record { return cmp.Or(o.Locked, o.Receipt) }

// Equal reports whether all parts are the same.
func (o Origin) Equal(other Origin) bool {
	return o.Receipt.Equal(other.Receipt) && o.Locked.Equal(other.Locked) && o.Authored.Equal(other.Authored) && o.Registered.Equal(other.Registered)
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

// ByAgent reports whether it is, to the byte, what an agent last wrote there.
func (s State) ByAgent() bool {
	return s.Authored != nil && s.Tree.Is(s.Authored.Digest, s.Authored.Revision)
}

// A Change replaces what was read with something new.
type Change struct {
	Path     string // in the shelf, with slashes
	Name     string // of its receipt and its entry in the lock; "" for neither
	Old, New State
}

// A ChangedError says that a skill is no longer what was read.
type ChangedError struct{ Path string }

func (e *ChangedError) Error() string {
	return e.Path + " changed while knack was working on it, and was left alone; try again"
}

// FaultKind implements [fault.Error].
func (e *ChangedError) FaultKind() fault.Kind { return fault.Conflict }

// An UnsettledError says that an intent still stands, since its records cannot be written.
type UnsettledError struct {
	Dir  string
	Made bool // by this process, and whole
	Err  error
}

func (e *UnsettledError) Error() string {
	if e.Made {
		return fmt.Sprintf("the change was made, and only its record waits for the next command: %v", e.Err)
	}
	return fmt.Sprintf("%s takes no change until its last one is on record: %v", e.Dir, e.Err)
}

func (e *UnsettledError) Unwrap() error { return e.Err }
