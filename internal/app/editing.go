package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/registry"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// An Editor is a person who changes an agent's skills.
type Editor struct {
	Agent, Actor string
	// Admin may also change what other agents have: the project, the commons and the registry.
	Admin bool
}

// A Target is where an edit of a skill goes.
type Target struct {
	// Effect is create, edit, override for a copy that will shadow the skill, or fleet.
	Effect string `json:"effect"`
	Path   string `json:"path"`
	// NeedsReview says that the skill is a stranger's, and loses its trust by this editor's change.
	NeedsReview bool `json:"needsReview,omitempty"`

	place      gate.Place
	at, record string
	listed     *catalog.Skill // nil for a new one
}

// The effects of an edit.
const (
	Creates   = "create"
	Edits     = "edit"
	Overrides = "override"
	Publishes = "fleet"
)

// TargetOf takes nil for a skill that is new.
func (a *App) TargetOf(who Editor, view *catalog.View, name string, s *catalog.Skill) (*Target, error) {
	t, err := a.placeOf(who, view, name, s)
	if err != nil || s == nil {
		return t, err
	}
	if t.Effect == Edits && (s.Linked || s.Doc.Type == fs.ModeSymlink) {
		return nil, fmt.Errorf("the document of %s is reached by a link, which knack does not write through; edit it where that leads", t.Path)
	}
	t.NeedsReview = !who.Admin && s.IsStrangers() && s.Trust() != catalog.Community
	return t, nil
}

// placeOf also finds a link, which can be deleted.
func (a *App) placeOf(who Editor, view *catalog.View, name string, s *catalog.Skill) (*Target, error) {
	own, err := a.Shelf(who.Agent, Private)
	if err != nil {
		return nil, err
	}
	t := &Target{Effect: Creates, place: own.Place, at: name, record: name, listed: s}
	if s != nil {
		writable := map[string]gate.Place{}
		for _, to := range []Destination{Nearest, Private, InLibrary} {
			if found, err := a.Shelf(who.Agent, to); err == nil && (who.Admin || found.Kind != install.Project) {
				writable[found.Dir] = found.Place
			}
		}
		if who.Admin {
			writable[a.Config.Commons.Path] = gate.Place{Dir: a.Config.Commons.Path}
		}
		place, inPlace := writable[s.Shelf.Path(".")]
		switch {
		case inPlace:
			t.Effect, t.place, t.at, t.record = Edits, place, s.Path, gate.NameAt(s.Entry)
		case s.Tier == catalog.Assigned && who.Admin:
			t.Effect, t.place, t.at = Publishes, gate.Place{Dir: registry.System}, s.Path
		case s.Tier == catalog.Assigned:
			return nil, fmt.Errorf("%s is assigned from the registry, so only an admin can change it", name)
		case !view.Outranks(own.Dir, s):
			return nil, fmt.Errorf("%s belongs to the agent's workspace; edit it there, in %s", name, cmp.Or(view.Inside(s), s.Location()))
		default:
			t.Effect = Overrides
		}
	}
	if t.place.Dir == a.Config.Commons.Path && !who.Admin {
		return nil, errors.New("every agent writes to the commons here, so only an admin can change skills")
	}
	t.Path = a.gateOver(nil, "").Reader(t.place).Path(t.at)
	return t, nil
}

// A ConflictError is a save over someone else's change.
type ConflictError struct{ Name string }

func (e *ConflictError) Error() string {
	return e.Name + " has been changed, created or deleted since you opened it, so nothing was saved"
}

// A Saved is an edit that was checked, and unless that was all, made.
type Saved struct {
	Name string `json:"name"`
	*Target
	Validation *skill.Report `json:"validation"`
	Scan       *scan.Report  `json:"scan"`
	Blocked    bool          `json:"blocked" doc:"By the scan."`
	Patch      string        `json:"patch"`
	History    int64         `json:"history,omitempty"`
	// Parts are the result's, for an editor that goes on from it.
	Parts author.Parts `json:"-"`
}

// A Save is an edit, and what it was made from.
type Save struct {
	author.Edit
	Version string `json:"version,omitempty" doc:"That was read; left out for a new skill."`
	DryRun  bool   `json:"dryRun,omitempty"`
	Force   bool   `json:"force,omitempty" doc:"For an admin: whatever the scan says."`
}

// opened returns a name's skill and its files, if those are still of a version.
func opened(view *catalog.View, name, version string) (s *catalog.Skill, base *tree.Tree, err error) {
	if view.Has(name) {
		if s, err = view.Find(name, catalog.Person); err == nil {
			base, err = s.Shelf.Tree(s.Entry)
		}
	}
	if err == nil && base.ID() != version {
		err = &ConflictError{name}
	}
	return s, base, err
}

// Save passes the gate. Nothing that validation finds blocks it.
func (a *App) Save(ctx context.Context, who Editor, view *catalog.View, name string, save Save) (*Saved, error) {
	if skill.Slug(name) == "" || len(name) > 200 {
		return nil, fmt.Errorf("%.80q is not a name; use a few words and hyphens, such as cut-a-release", name)
	}
	name = skill.Slug(name)
	s, read, err := opened(view, name, save.Version)
	if err != nil {
		return nil, err
	}
	t, err := a.TargetOf(who, view, name, s)
	g, gateErr := a.gate(ctx)
	if err = cmp.Or(err, gateErr); err != nil {
		return nil, err
	}
	change, err := t.change(ctx, g, name, read)
	if err != nil {
		return nil, err
	}
	base := change.New.Tree
	next, parts, err := save.Apply(name, base, a.Config.Skills.Slash == "declared", g.Limits)
	if change.New.Tree = next; err != nil {
		return nil, err
	} else if s == nil && !save.DryRun && strings.TrimSpace(parts.Description+parts.Body) == "" {
		return nil, errors.New("the skill would be empty; give it a description and a procedure")
	}
	checked, err := g.Check(ctx, change)
	if err != nil {
		return nil, err
	}
	checked.Waived = save.Force && who.Admin
	saved := &Saved{name, t, checked.Validation, checked.Scan, checked.Blocked(), tree.Patch(base, next), 0, parts}
	if save.DryRun || saved.Blocked || next.ID() == base.ID() {
		return saved, nil
	}
	if t.Effect == Publishes {
		w, err := (&fleet.Fleet{Gate: g, Actor: who.Actor}).Edit(ctx, t.at, base.ID(), next, checked.Waived)
		saved.History = w.History
		return saved, err
	}
	if saved.History, err = g.Commit(ctx, t.place, gate.Reason{Action: t.Effect, Actor: who.Actor}, checked); err == nil && who.Admin && s != nil && s.IsStrangers() {
		err = carryReview(context.WithoutCancel(ctx), g.Store, name, read, next)
	}
	return saved, err
}

// carryReview trusts an edit of what was trusted, since all that is new is the editor's own.
// A review counts for every agent that has the same content, so it is only for an admin's edit.
func carryReview(ctx context.Context, db *store.Store, name string, read, next *tree.Tree) error {
	grants, err := db.Grants(ctx)
	if !slices.ContainsFunc(grants, func(g store.Grant) bool { return g.Name == name && g.Digest == read.Digest().String() }) {
		return err
	}
	return db.Grant(ctx, time.Now(), store.Grant{Name: name, Digest: next.Digest().String(), Trust: string(catalog.Reviewed), Tree: next.ID()})
}

// change has, as its new state, the files to edit and the records that they keep.
func (t *Target) change(ctx context.Context, g *gate.Gate, name string, base *tree.Tree) (c shelf.Change, err error) {
	c = shelf.Change{Path: t.at, Name: t.record}
	desk := g.Reader(t.place)
	lock, lockErr := desk.ReadLock()
	if err = cmp.Or(g.Settle(ctx, t.place), lockErr); err == nil {
		c.Old, err = desk.Read(t.at, t.record, lock)
	}
	switch inPlace := t.Effect == Edits || t.Effect == Publishes; {
	case err != nil:
	case c.Old.Tree.IsLink():
		err = fmt.Errorf("%s is a link to a folder of yours; edit the skill there", t.Path)
	case !inPlace && c.Old.Tree != nil:
		err = fmt.Errorf("%s exists, and is not that skill; choose another name, or see 'knack why %s'", t.Path, name)
	case inPlace && c.Old.Tree.ID() != base.ID():
		err = &ConflictError{name}
	case inPlace:
		c.New = c.Old
	case t.Effect == Overrides:
		c.New, err = g.Copy(t.listed)
	}
	c.New.Authored = nil // it is a person's from now on
	return c, err
}

// Delete removes a skill from a shelf that the editor writes, and returns the entry of history that has it.
func (a *App) Delete(ctx context.Context, who Editor, view *catalog.View, name, version string) (int64, error) {
	s, _, err := opened(view, skill.Slug(name), version)
	if err != nil {
		return 0, err
	}
	t, err := a.placeOf(who, view, skill.Slug(name), s)
	m, managerErr := a.Manager(ctx, who.Agent)
	if err = cmp.Or(err, managerErr); err != nil {
		return 0, err
	} else if t.Effect != Edits {
		return 0, fmt.Errorf("%.80s is not in a folder that knack writes; a registered or bundled skill can be disabled instead", name)
	}
	m.Actor, m.Shelves = who.Actor, []install.Shelf{{Place: t.place}}
	report, err := m.Remove(ctx, []string{name})
	if err != nil {
		return 0, err
	} else if len(report.History) == 0 {
		return 0, errors.New(report.Skills[0].Error)
	}
	return report.History[0], nil
}

// Provenance returns what is on record of where a skill came from.
func (a *App) Provenance(s *catalog.Skill) shelf.Origin {
	if s.Shelf == shelf.Shelf(a.bundled) || s.Path == "." {
		return shelf.Origin{}
	}
	stat, _ := a.gateOver(nil, "").Reader(gate.Place{Dir: s.Shelf.Path(".")}).Stat(s.Path, gate.NameAt(s.Entry)) // then nothing is
	if !stat.ByAgent {
		stat.Authored = nil
	}
	return stat.Origin
}
