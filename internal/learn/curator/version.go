package curator

import (
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/text/fault"
)

// A StaleError refuses to move or copy a skill that is no longer the version which the caller saw.
type StaleError struct {
	Name        string
	Shown, Now  string // versions
	SharedPatch string // from the one to the other, without private files; "" if the shown files were never stored
}

func (e *StaleError) Error() string {
	return "nothing was changed, because " + e.Name + " has changed since it was shown; read it again"
}

// FaultKind implements [fault.Error].
func (*StaleError) FaultKind() fault.Kind { return fault.Conflict }

// ExpectVersion fails with a [StaleError] unless a skill's files are the version that was shown, or that is "".
func ExpectVersion(g *gate.Gate, name, shown string, files *tree.Tree) error {
	if shown == "" || shown == files.ID() {
		return nil
	}
	stale := &StaleError{Name: name, Shown: shown, Now: files.ID()}

	old, err := g.Archived(shown)
	if err != nil || old == nil || files == nil {
		return stale
	}
	from, _, fromErr := old.AsFolder().Shared("")
	to, _, toErr := files.AsFolder().Shared("")
	if fromErr == nil && toErr == nil {
		stale.SharedPatch = tree.Patch(from, to)
	}
	return stale
}
