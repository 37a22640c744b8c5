package app

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/skill"
)

// Pins returns the names that are pinned for an agent.
func (a *App) Pins(agent string) map[string]bool {
	pins, _ := a.gateOver(nil, "").Pins(a.refs(a.curatedDirs(agent)...)...) // a curator reads them itself, and stops if it cannot
	return pins
}

// Pin keeps a skill from the curator and gives it room in the index, or ends that. It returns the
// skill's name. An admin's pin also covers any copy in the commons.
func (a *App) Pin(ctx context.Context, actor gate.Actor, agent, given string, pinned bool) (string, error) {
	c, err := a.Catalog(agent)
	if err != nil {
		return "", err
	}
	view, err := c.View(ctx)
	if err != nil {
		return "", err
	}

	// A pin can outlive its skill, and can then still be taken off.
	name := skill.Slug(given)
	found, err := view.Find(given, catalog.Person)
	if err == nil {
		name = found.Name
	} else if pinned || !a.Pins(agent)[name] {
		return "", err
	}

	refs := a.refs(a.curatedDirs(agent)...)
	if len(refs) == 0 {
		return "", errors.New("there is no home to keep pins in; set HOME or KNACK_HOME")
	}
	g, err := a.Gate(ctx)
	if err != nil {
		return "", err
	}
	err = g.SetPin(ctx, actor, refs[0], name, pinned)
	if err != nil || len(refs) == 1 || !actor.IsAdmin() {
		return name, err
	}

	commons := refs[1]
	inCommons := func(s *catalog.Skill) bool { return s.Shelf.Path(".") == commons.Location() }
	commonsPins, err := g.Pins(commons)
	if pinned && slices.ContainsFunc(view.Namesakes(given), inCommons) || !pinned && commonsPins[name] {
		err = g.SetPin(ctx, actor, commons, name, pinned)
	}
	return name, err
}

func (a *App) hasAuthored(dir string) bool {
	if shelf.InRegistry(dir) {
		return len(a.gateOver(nil, "").Reader(a.locations().At(dir)).Authored()) > 0
	}
	return disk.Exists(origin.AuthorshipDir(dir))
}

// States returns a function that gives the state of each of an agent's skills.
func (a *App) States(ctx context.Context, agent string) func(*catalog.Skill) curator.State {
	var marks store.Marks
	var usage curator.Usage
	dirs := a.curatedDirs(agent)
	if len(dirs) > 0 && a.HasStore() && a.hasAuthored(dirs[0]) {
		if db, err := a.Store(ctx); err == nil { // what cannot be read is not shown as stale
			marks, _ = db.Stale(ctx, dirs[0])
		}
	}
	if len(marks) > 0 {
		usage, _ = a.usageOf(ctx, agent)
		for name := range a.Pins(agent) {
			delete(marks, name)
		}
	}
	return func(s *catalog.Skill) curator.State {
		if marked, ok := marks[s.Name]; ok && s.Shelf.Path(".") == dirs[0] {
			return curator.StateOf(s.Entry, marked, usage.ByName[s.Name].Last)
		}
		return curator.Active
	}
}

// Archived returns the skills that are put away on an agent's shelves.
func (a *App) Archived(ctx context.Context, agent string) ([]*catalog.Skill, error) {
	var all []*catalog.Skill
	for _, dir := range a.curatedDirs(agent) {
		tier := catalog.Private
		if dir == a.Config.Commons.Path {
			tier = catalog.Commons
		}
		view, err := catalog.New([]catalog.Layer{a.shelfAt(tier, dir, true)}, catalog.Settings{Limits: a.Limits()}).View(ctx)
		if err != nil {
			return nil, err
		}
		for _, s := range view.Skills {
			all = append(append(all, s), s.Shadows...)
			for _, older := range s.Shadows {
				older.ShadowedBy = nil
			}
			s.Shadows = nil
		}
	}
	return all, nil
}

// OwnSkills returns those on the shelf that an agent writes.
func (a *App) OwnSkills(ctx context.Context, agent string) ([]*catalog.Skill, error) {
	dirs := a.ownDirs(agent)
	if len(dirs) == 0 {
		return nil, nil
	}
	view, err := catalog.New([]catalog.Layer{a.shelfAt(catalog.Private, dirs[0], false)}, catalog.Settings{}).View(ctx)
	if err != nil {
		return nil, err
	}
	return view.Skills, nil
}
