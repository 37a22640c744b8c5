package author

import (
	"cmp"
	"context"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// longestName bounds the name of a skill that a person saves, in bytes.
const longestName = 200

// A Save is a person's edit, and what it was made from.
type Save struct {
	Edit
	Version string `json:"version,omitempty" doc:"That was read; left out for a new skill."`
	DryRun  bool   `json:"dryRun,omitempty"`
	Force   bool   `json:"force,omitempty" doc:"Accept the scan's verdict. Only an admin can accept danger."`
}

// A Saved is an edit that was checked, and unless that was all, made.
type Saved struct {
	Name string `json:"name"`
	*Destination
	Validation *skill.Report `json:"validation"`
	Scan       *scan.Report  `json:"scan"`
	Blocked    bool          `json:"blocked" doc:"By the scan."`
	Patch      string        `json:"patch"`
	History    int64         `json:"history,omitempty"`
	// Parts are the result's, for an editor that goes on from it.
	Parts Parts `json:"-"`
}

// Find returns the skill that has exactly a name, or nil if none has. It fails with a
// [ConflictError] unless the skill's files are those of a version, which is "" for no skill.
func (e *Editor) Find(name, version string) (*catalog.Skill, error) {
	if !e.View.Has(name) {
		if version != "" {
			return nil, &ConflictError{Name: name}
		}
		return nil, nil
	}

	found, err := e.View.Find(name, catalog.Person)
	if err != nil {
		return nil, err
	}
	files, err := found.Shelf.Tree(found.Entry)
	if err != nil {
		return nil, err
	}
	if files.ID() != version {
		return nil, &ConflictError{Name: name}
	}
	return found, nil
}

// Save makes a person's edit. Nothing that validation finds blocks it. An edit that the scan
// blocks is returned with Blocked set, and is not an error.
func (e *Editor) Save(ctx context.Context, given string, save Save) (*Saved, error) {
	name := skill.Slug(given)
	if name == "" || len(given) > longestName {
		return nil, fault.Invalidf("%.80q is not a name; use a few words and hyphens, such as cut-a-release", given)
	}
	to, draft, err := e.openVersion(ctx, name, save.Version)
	if err != nil {
		return nil, err
	}

	files, parts, err := save.Apply(name, draft.Base, e.CommandsOptIn, e.Gate.Limits())
	if err != nil {
		return nil, fault.Mark(fault.Invalid, err)
	}
	if to.Effect == Creates && !save.DryRun && strings.TrimSpace(parts.Description+parts.Body) == "" {
		return nil, fault.Invalidf("the skill would be empty; give it a description and a procedure")
	}
	draft.Files = files
	if to.Effect == Publishes {
		draft.BaseOrigin.Registered = reregistered(*draft.Old.Registered, parts)
		err = files.CheckCredentials()
		if err != nil {
			return nil, err
		}
	}

	operation := e.Gate.Begin(e.Actor, to.Shelf, actionOf(to))
	checked, err := operation.CheckDraft(ctx, draft)
	if err != nil {
		return nil, err
	}
	checked.Accept(gate.Consent{Danger: save.Force})

	saved := &Saved{
		Name:        name,
		Destination: to,
		Validation:  checked.Validation(),
		Scan:        checked.Scan(),
		Blocked:     checked.Blocked(),
		Patch:       tree.Patch(draft.Base, files),
		Parts:       parts,
	}
	if save.DryRun || saved.Blocked || files.ID() == draft.Base.ID() {
		return saved, nil
	}
	saved.History, err = operation.Commit(ctx, checked)
	return saved, err
}

// openVersion opens the skill that a person was shown, or a new one for the version "".
func (e *Editor) openVersion(ctx context.Context, name, version string) (*Destination, gate.Draft, error) {
	found, err := e.Find(name, version)
	if err != nil {
		return nil, gate.Draft{}, err
	}
	to, err := e.Locate(name, found)
	if err != nil {
		return nil, gate.Draft{}, err
	}
	draft, err := e.Open(ctx, to)
	if err != nil {
		return nil, gate.Draft{}, err
	}

	if to.InPlace() && draft.Base.ID() != version {
		return nil, gate.Draft{}, &ConflictError{Name: name}
	}
	return to, draft, nil
}

func actionOf(to *Destination) gate.Action {
	switch to.Effect {
	case Creates:
		return gate.Create
	case Overrides:
		return gate.Override
	}
	return gate.Edit
}

// reregistered describes a registered skill after an edit. The edit is in no linked folder and no
// binary, so the skill stops following either.
func reregistered(r origin.Registration, edited Parts) *origin.Registration {
	return &origin.Registration{
		Name:        r.Name,
		Description: cmp.Or(text.Fold(edited.Description), r.Description),
		Metadata:    r.Metadata,
		Standard:    r.Standard || r.BuiltIn,
	}
}
