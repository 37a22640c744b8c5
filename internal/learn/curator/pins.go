package curator

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Pins returns the names that are pinned for an agent. It is for showing and ranking skills, and so
// drops any error. A run reads the pins itself, and stops if it cannot.
func (s *Service) Pins(agent string) map[string]bool {
	pins, _ := s.Gates.WithoutStore().Pins(s.Folders.Refs(s.Folders.Curated(agent)...)...)
	return pins
}

// Pin keeps a skill from the curator and gives it room in the index, or ends that. It returns the
// skill's name. An admin's pin also covers any copy in the commons.
func (s *Service) Pin(ctx context.Context, actor gate.Actor, agent, given string, pinned bool) (string, error) {
	view, err := s.viewOf(ctx, agent)
	if err != nil {
		return "", err
	}

	// A pin can outlive its skill, and can then still be taken off.
	name := skill.Slug(given)
	found, err := view.Find(given, catalog.Person)
	if err == nil {
		name = found.Name
	} else if pinned || !s.Pins(agent)[name] {
		return "", err
	}

	refs := s.Folders.Refs(s.Folders.Curated(agent)...)
	if len(refs) == 0 {
		return "", errors.New("there is no home to keep pins in; set HOME or KNACK_HOME")
	}
	g, _, err := s.Gates.Open(ctx)
	if err != nil {
		return "", err
	}

	// Success would tell an owner that the skill is unpinned, which it would not be.
	if !pinned && !actor.IsAdmin() {
		sharedPins, err := g.Pins(refs[1:]...)
		if err != nil {
			return "", err
		}
		if sharedPins[name] {
			return "", fault.Forbiddenf("%s is pinned in the commons, so only an admin can unpin it", name)
		}
	}

	err = g.SetPin(ctx, actor, refs[0], name, pinned)
	if err != nil || len(refs) == 1 || !actor.IsAdmin() {
		return name, err
	}

	commons := refs[1]
	commonsPins, err := g.Pins(commons)
	if err != nil {
		return name, err
	}
	hasCopy := slices.ContainsFunc(view.Namesakes(given), func(listed *catalog.Skill) bool {
		return listed.Shelf.Path(".") == commons.Location()
	})
	if pinned && hasCopy || !pinned && commonsPins[name] {
		return name, g.SetPin(ctx, actor, commons, name, pinned)
	}
	return name, nil
}

func (s *Service) viewOf(ctx context.Context, agent string) (*catalog.View, error) {
	c, err := s.Catalogs.For(agent)
	if err != nil {
		return nil, err
	}
	return c.View(ctx)
}
