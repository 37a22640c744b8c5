package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

func (a *App) newSyncer() *delivery.Syncer {
	return delivery.New(delivery.Options{
		Registry: a.Registry, Own: a.ownCatalog, Disabled: !a.Config.Skills.Enabled, Dir: a.Config.Sandbox.Dir, Node: a.opts.Node, Providers: a.opts.Providers,
		Gate: a.Gate,
	})
}

// ownCatalog has an agent's private and commons shelves.
func (a *App) ownCatalog(agent string) *catalog.Catalog {
	held, known := a.ownCatalogs.Load(agent)
	if !known {
		isOther := func(l catalog.Layer) bool { return l.Tier != catalog.Private && l.Tier != catalog.Commons }
		own := slices.DeleteFunc(a.layers(agent), isOther)
		settings := catalog.Settings{Agent: agent, Disabled: !a.Config.Skills.Enabled, Limits: a.Limits()}
		held, _ = a.ownCatalogs.LoadOrStore(agent, catalog.New(own, settings))
	}
	c, _ := held.(*catalog.Catalog)
	return c
}

// A workspace is the mirror of an agent's own skills in its sandbox, made fresh where it can be.
type workspace struct {
	shelf.Shelf
	app   *App
	agent string
}

func (w workspace) List(ctx context.Context) (*shelf.Listing, error) {
	w.app.Syncer.RefreshWorkspace(ctx, w.agent)
	return w.Shelf.List(ctx)
}

func (a *App) workspaceOf(agent string) catalog.Layer {
	mirror := a.Registry.Shelf(registry.Workspace(agent), registry.Live)
	return catalog.Layer{
		Shelf:       workspace{Shelf: mirror, app: a, agent: agent},
		TrustSource: mirror,
		Screen:      a.screenOf(mirror),
		Exposure:    catalog.Sandboxed,
		Tier:        catalog.Project,
		Trust:       catalog.Community,
		Select: func() catalog.Selection {
			return catalog.Selection{Otherwise: a.Registry.Last().Agents[agent].Sandbox != nil}
		},
	}
}

// Place gives a sandbox that is a folder to this node, where other nodes share the database.
func (a *App) Place(s *store.Sandbox) {
	if s != nil && a.Shared() && delivery.IsLocal(s.Backend) {
		s.Node = cmp.Or(s.Node, a.opts.Node)
	}
}
