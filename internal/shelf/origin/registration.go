package origin

import (
	"encoding/json"
	"reflect"
)

// A Registration is what an operator has said of a skill in the registry.
type Registration struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Metadata    json.RawMessage `json:"metadata,omitempty"`
	Link        string          `json:"link,omitempty"` // the folder on a server that sync rereads
	BuiltIn     bool            `json:"builtIn,omitempty"`
	// Standard says that the skill has replaced a built-in one, and so is likewise on unless it is disabled.
	Standard bool `json:"standard,omitempty"`
	// Stamp dates what a server registers as it starts: by its build, or its newest file.
	Stamp int64 `json:"stamp,omitempty"`
	// Skip is the version that an operator has gone back from. A sync or a restart leaves the
	// skill alone for as long as its source still has exactly that version.
	Skip string `json:"skip,omitempty"`
	// Rollout is set on a version that only some agents get yet.
	Rollout *Rollout `json:"rollout,omitempty"`
}

// Equal reports whether two registrations, which may be nil, say the same.
func (r *Registration) Equal(other *Registration) bool { return reflect.DeepEqual(r, other) }

// SaysSame is Equal for what an operator sees, without the bookkeeping of syncs.
func (r *Registration) SaysSame(other *Registration) bool {
	if r == nil || other == nil {
		return r == other
	}
	a, b := *r, *other
	a.Stamp, b.Stamp = 0, 0
	a.Skip, b.Skip = "", ""
	return a.Equal(&b)
}
