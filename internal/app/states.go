package app

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/curator"
	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/skill"
)

// Pins returns the names that are pinned for an agent.
func (a *App) Pins(agent string) map[string]bool {
	pins, _ := a.gateOver(nil, "").Pins(a.curatedDirs(agent)...) // a curator reads them itself, and stops if it cannot
	return pins
}

// Pin keeps a skill from the curator, and gives it room in the index; or ends that. With
// commons it does the same for any copy there.
func (a *App) Pin(ctx context.Context, agent, name string, pinned, commons bool) (string, error) {
	c, err := a.Catalog(agent)
	if err != nil {
		return "", err
	}
	view, err := c.View(ctx)
	if err != nil {
		return "", err
	}
	dirs, holders := a.curatedDirs(agent), []string{}
	s, err := view.Find(name, catalog.Person)
	if name = skill.Slug(name); err == nil {
		name = s.Name
		for _, copied := range append([]*catalog.Skill{s}, s.Shadows...) {
			holders = append(holders, copied.Shelf.Path("."))
		}
	} else if pinned || !a.Pins(agent)[name] {
		return "", err
	}
	if len(dirs) == 0 {
		return "", errors.New("there is no home to keep pins in; set HOME or KNACK_HOME")
	}
	for i, dir := range dirs {
		if i == 0 || commons && (!pinned || slices.Contains(holders, dir)) {
			if err := a.gateOver(nil, "").Reader(gate.Place{Dir: dir}).SetPin(name, pinned); err != nil {
				return "", err
			}
		}
	}
	return name, nil
}

func (a *App) hasAuthored(dir string) bool {
	if shelf.InRegistry(dir) {
		return len(a.Registry.Desk(context.Background(), dir).Authored()) > 0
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
