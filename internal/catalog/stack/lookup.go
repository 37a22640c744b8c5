package stack

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/skill"
)

// This file finds skills that an agent's catalog does not show: archived ones, unassigned ones,
// and those of one folder alone.

func (c *Catalogs) viewOf(ctx context.Context, layers ...catalog.Layer) (*catalog.View, error) {
	return catalog.New(layers, catalog.Settings{Limits: c.opts.Shelves.Limits}).View(ctx)
}

// InFolder returns a view of the live or the archived skills of one folder.
func (c *Catalogs) InFolder(ctx context.Context, dir string, part registry.Part) (*catalog.View, error) {
	return c.viewOf(ctx, c.folderLayer(catalog.Private, dir, part))
}

// Saved returns the skills in the folder that an agent saves in.
func (c *Catalogs) Saved(ctx context.Context, agent string) ([]*catalog.Skill, error) {
	dirs := c.opts.Folders.Saving(agent)
	if len(dirs) == 0 {
		return nil, nil
	}
	view, err := c.InFolder(ctx, dirs[0], registry.Live)
	if err != nil {
		return nil, err
	}
	return view.Skills, nil
}

// Archived returns the skills that the curator has put away for an agent.
func (c *Catalogs) Archived(ctx context.Context, agent string) ([]*catalog.Skill, error) {
	var all []*catalog.Skill
	for _, dir := range c.opts.Folders.Curated(agent) {
		tier := catalog.Private
		if dir == c.opts.Folders.Commons {
			tier = catalog.Commons
		}
		view, err := c.viewOf(ctx, c.folderLayer(tier, dir, registry.Archived))
		if err != nil {
			return nil, err
		}

		// Archived namesakes are all out of use, so none of them shadows another.
		for _, s := range view.Skills {
			all = append(all, s)
			for _, older := range s.Shadows {
				older.ShadowedBy = nil
				all = append(all, older)
			}
			s.Shadows = nil
		}
	}
	return all, nil
}

// FindToReview returns the skill that a reviewer means by a name, and whether it is the one that the
// agent gets by that name. A skill that waits for a review comes before one that needs none. With
// anyRegistered it may be a registered skill that the agent does not have, also by its ID.
func (c *Catalogs) FindToReview(
	ctx context.Context, agents *catalog.Catalog, name string, anyRegistered bool,
) (s *catalog.Skill, inUse bool, err error) {
	view, err := agents.Rescan(ctx, name)
	if err != nil {
		return nil, false, err
	}
	own, missing := view.FindToInspect(name)
	inUse = own != nil && own.Danger == nil && own.ShadowedBy == nil
	if !anyRegistered || own != nil && own.Trust() == catalog.Community {
		return own, inUse, missing
	}

	registered, err := c.findRegisteredToReview(ctx, name)
	if err != nil {
		return nil, false, err
	}
	if registered != nil && (own == nil || registered.Trust() == catalog.Community) {
		return registered, false, nil
	}
	return own, inUse, missing
}

// RegistryState returns the registry as the catalogs last read it.
func (c *Catalogs) RegistryState() *registry.State { return c.opts.Registry.Last() }

// FindRegistered returns the registered skill with an ID, or else one with that name, or nil.
func (c *Catalogs) FindRegistered(ctx context.Context, name string) (*catalog.Skill, error) {
	return c.findRegistered(ctx, name, catalog.Member{})
}

// findRegisteredToReview is FindRegistered, but prefers a rollout's version that waits for a review.
func (c *Catalogs) findRegisteredToReview(ctx context.Context, name string) (*catalog.Skill, error) {
	newest, err := c.findRegistered(ctx, name, catalog.Member{InAll: true})
	if err != nil || newest == nil || newest.Candidate == nil || newest.Trust() == catalog.Community {
		return newest, err
	}
	return c.FindRegistered(ctx, name)
}

func (c *Catalogs) findRegistered(ctx context.Context, name string, member catalog.Member) (*catalog.Skill, error) {
	live := c.folderLayer(catalog.Assigned, registry.System, registry.Live)
	builtIn := c.folderLayer(catalog.Assigned, registry.System, registry.BuiltIn)
	live.Select = func() catalog.Selection { return catalog.Selection{Otherwise: true, Member: member} }
	builtIn.Select = live.Select

	view, err := c.viewOf(ctx, live, builtIn)
	if err != nil {
		return nil, err
	}

	slug := skill.Slug(name)
	var named *catalog.Skill
	for _, winner := range view.Skills {
		for _, s := range append([]*catalog.Skill{winner}, winner.Shadows...) {
			if s.Path == name {
				return s, nil
			}
			if s.Name == slug && (named == nil || named.Trust() != catalog.Community) {
				named = s
			}
		}
	}
	return named, nil
}
