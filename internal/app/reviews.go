package app

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/skill"
)

// FindToReview returns the skill that a reviewer means by a name, and whether it is the one that the
// agent gets by that name. One that waits for a review comes before one that needs none. With
// anyRegistered it may be a registered skill that the agent does not have, also by its ID.
func (a *App) FindToReview(
	ctx context.Context, c *catalog.Catalog, name string, anyRegistered bool,
) (s *catalog.Skill, inUse bool, err error) {
	view, err := c.Rescan(ctx, name)
	if err != nil {
		return nil, false, err
	}
	own, missing := view.FindToInspect(name)
	inUse = own != nil && own.Danger == nil && own.ShadowedBy == nil
	if !anyRegistered || own != nil && own.Trust() == catalog.Community {
		return own, inUse, missing
	}

	registered, err := a.findRegistered(ctx, name)
	if err != nil {
		return nil, false, err
	}
	if registered != nil && (own == nil || registered.Trust() == catalog.Community) {
		return registered, false, nil
	}
	return own, inUse, missing
}

// findRegistered returns the registered skill with an ID, or else one with that name, or nil.
func (a *App) findRegistered(ctx context.Context, name string) (*catalog.Skill, error) {
	var layers []catalog.Layer
	for _, part := range []registry.Part{registry.Live, registry.BuiltIn} {
		rows := a.Registry.Shelf(registry.System, part)
		layers = append(layers, catalog.Layer{Shelf: rows, TrustSource: rows, Tier: catalog.Assigned, Trust: catalog.Local})
	}
	view, err := catalog.New(layers, catalog.Settings{Limits: a.Limits()}).View(ctx)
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
