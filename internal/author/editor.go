package author

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// An Editor changes one agent's skills, for a person or for the agent's own model. It finds where
// an edit goes; the gate decides whether the actor may make it, and with which trust.
type Editor struct {
	Gate  *gate.Gate
	Actor gate.Actor
	Agent string
	View  *catalog.View
	// Own are the shelves that the agent's own skills lie on. A new skill goes on the first.
	Own []shelf.Ref
	// CommandsOptIn says that only the skills which ask for a slash command have one.
	CommandsOptIn bool
}

// The effects of an edit.
const (
	Creates   = "create"
	Edits     = "edit"
	Overrides = "override" // it makes a copy that will shadow the skill
	Publishes = "fleet"    // it changes a registered skill, for every agent that has it
)

// A Destination is where an edit of a skill goes.
type Destination struct {
	// Effect is create, edit, override for a copy that will shadow the skill, or fleet.
	Effect string `json:"effect"`
	Path   string `json:"path"`

	Shelf shelf.Ref      `json:"-"`
	Skill *catalog.Skill `json:"-"` // that is edited; nil for a new one

	name   string
	at     string // the path on the shelf
	record string
}

// InPlace reports whether the edit changes the skill where it lies.
func (d *Destination) InPlace() bool { return d.Effect == Edits || d.Effect == Publishes }

// Locate returns where an edit goes of the skill that the catalog has found, or for nil of a new skill.
func (e *Editor) Locate(name string, found *catalog.Skill) (*Destination, error) {
	if len(e.Own) == 0 {
		return nil, fault.Invalidf("there is no home folder to write in; set HOME or KNACK_HOME")
	}

	to := &Destination{Effect: Creates, Shelf: e.Own[0], name: name, at: name, record: name}
	if found != nil {
		err := e.chooseTarget(to, found)
		if err != nil {
			return nil, err
		}
	}

	err := e.Gate.Reaches(e.Actor, to.Shelf)
	if err != nil {
		return nil, err
	}
	to.Path = e.Gate.Reader(to.Shelf).Path(to.at)
	return to, nil
}

// chooseTarget picks the skill itself if the actor writes its shelf, and otherwise a copy that will shadow it.
func (e *Editor) chooseTarget(to *Destination, found *catalog.Skill) error {
	to.Skill = found
	to.name = found.Name
	to.at = found.Name
	to.record = found.Name

	ref := e.Gate.Shelf(found.Shelf.Path("."))
	registered := found.Tier == catalog.Assigned && !ref.IsFolder()
	shared := ref.Kind() == shelf.Project || ref.Kind() == shelf.Commons || registered
	if slices.Contains(e.Own, ref) || (shared && e.Gate.Reaches(e.Actor, ref) == nil) {
		to.Effect = Edits
		if ref.Kind() == shelf.System {
			to.Effect = Publishes
		}
		to.Shelf = ref
		to.at = found.Path
		to.record = gate.RecordName(e.Gate.Reader(ref), found.Entry)
		return nil
	}

	switch {
	case e.View.Outranks(to.Shelf.Location(), found):
		to.Effect = Overrides
		return nil
	case !e.Actor.IsPerson():
		return fault.Forbiddenf("%s is in the %s tier, and save_skill writes only in the agent's own folder; "+
			"show the user the change to make in %s", found.Name, found.Tier, text.Line(found.Location()))
	case found.Tier == catalog.Assigned:
		return fault.Forbiddenf("%s is assigned from the registry, so only an admin can change it", found.Name)
	}
	where := cmp.Or(e.View.Inside(found), found.Location())
	return fault.Forbiddenf("%s belongs to the agent's workspace; edit it there, in %s", found.Name, where)
}

// CheckWritable refuses a skill whose document knack would have to write through a link.
func (d *Destination) CheckWritable() error {
	if d.Effect == Edits && (d.Skill.Linked || d.Skill.Doc.Type == fs.ModeSymlink) {
		return fault.Invalidf("the document of %s is reached by a link, which knack does not write through; "+
			"edit it where that leads", d.Path)
	}
	return nil
}

// ErrOccupied is a new skill's path that holds something else: a folder that loads under another name, or not at all.
var ErrOccupied = fault.Conflictf("something else is there")

// Open reads what an edit starts from. The caller gives the draft its Files, and has the gate check it.
func (e *Editor) Open(ctx context.Context, to *Destination) (gate.Draft, error) {
	draft := gate.Draft{Agent: e.Agent, Skill: to.name, Path: to.at, Record: to.record}
	err := to.CheckWritable()
	if err != nil {
		return draft, err
	}
	draft.Old, err = e.Read(ctx, to.Shelf, to.at, to.record)
	if err != nil {
		return draft, err
	}

	switch {
	case to.InPlace() && draft.Old.Tree == nil:
		return draft, &ConflictError{Name: to.name}
	case to.InPlace():
		draft.Base = draft.Old.Tree
		draft.BaseOrigin = draft.Old.Origin
	case draft.Old.Tree != nil:
		occupied := fmt.Errorf("%s exists, and is not that skill (%w); choose another name", to.Path, ErrOccupied)
		return draft, fault.Hintf(occupied, "'knack why %s' says what is there", to.name)
	case to.Effect == Overrides:
		copied, err := e.Gate.Copy(to.Skill)
		if err != nil {
			return draft, err
		}
		draft.Base = copied.Tree
		draft.BaseOrigin = copied.Origin
	}
	draft.ThirdParty = to.Skill != nil && to.Skill.IsThirdParty()
	return draft, nil
}

// Read returns what a path holds now, once any change that a crash cut off has been settled.
func (e *Editor) Read(ctx context.Context, ref shelf.Ref, path, record string) (shelf.State, error) {
	err := e.Gate.Settle(ctx, ref)
	if err != nil {
		return shelf.State{}, err
	}
	reader := e.Gate.Reader(ref)
	lock, err := reader.ReadLock()
	if err != nil {
		return shelf.State{}, err
	}

	state, err := reader.Read(path, record, lock)
	if err != nil {
		return shelf.State{}, err
	}
	if state.Tree.IsLink() {
		return shelf.State{}, fault.Invalidf("%s is a link to another folder, which knack does not write through; "+
			"edit the skill there", reader.Path(path))
	}
	return state, nil
}

// A ConflictError is a save over someone else's change.
type ConflictError struct{ Name string }

func (e *ConflictError) Error() string {
	return e.Name + " has been changed, created or deleted since you opened it, so nothing was saved"
}

// FaultKind marks the error as a conflict.
func (e *ConflictError) FaultKind() fault.Kind { return fault.Conflict }
