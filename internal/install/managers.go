package install

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/text/fault"
)

// Managers makes the package managers of one installation.
type Managers struct {
	Folders  *stack.Folders
	Catalogs *stack.Catalogs
	Gates    *gate.Factory
	// NewFetcher returns a fetcher that no other manager has.
	NewFetcher func() *source.Fetcher
	// AllowPrivate lets an agent's tool name private addresses, except on a gateway.
	AllowPrivate bool
}

// ShelfAt returns the shelf at a folder, and which clients read it.
func ShelfAt(folders *stack.Folders, dir string) Shelf {
	s := Shelf{Ref: folders.Locations().At(dir), Scope: Library}
	switch {
	case s.Kind() == shelf.Project:
		s.Scope = Project
	case dir == folders.UserSkills:
		s.Scope = Private
	}
	return s
}

// Shelf returns an agent's shelf at a destination.
func (ms *Managers) Shelf(agent string, to stack.Destination) (Shelf, error) {
	dir, err := ms.Folders.Writable(agent, to)
	if err != nil {
		return Shelf{}, err
	}
	return ShelfAt(ms.Folders, dir), nil
}

// For returns the manager with which an actor works on those of an agent's shelves that it may reach.
func (ms *Managers) For(ctx context.Context, actor gate.Actor, agent string) (*Manager, error) {
	g, db, err := ms.Gates.Open(ctx)
	if err != nil {
		return nil, err
	}
	clients, err := client.LoadFolders(ms.Folders.Home)
	if err != nil {
		return nil, err
	}
	names, err := ms.Catalogs.ForManaging(agent)
	if err != nil {
		return nil, err
	}

	fetcher := ms.NewFetcher()
	g.Waiting = func(message string) {
		if fetcher.Progress != nil {
			fetcher.Progress(message)
		}
	}
	m := &Manager{
		Gate:    g,
		Actor:   actor,
		Agent:   agent,
		Store:   db,
		Catalog: names,
		Fetcher: fetcher,
		Guarded: fetcher,
		Clients: clients,
		Places:  ms.Folders.Places(),
	}

	for _, s := range ms.shelvesOf(agent) {
		if !slices.Contains(m.Shelves, s) && g.Reaches(actor, s.Ref) == nil {
			m.Shelves = append(m.Shelves, s)
		}
	}
	if agent == catalog.DefaultAgent {
		m.below = ms.shelvesBelow
	}
	if actor.IsAdmin() {
		m.Others = ms.Folders.Refs(ms.Folders.Commons, registry.System)
	}
	if actor == gate.Person() {
		elsewhere, err := g.Elsewhere(ctx)
		if err != nil {
			return nil, err
		}
		packages, err := ms.changedPackages(ctx, db)
		if err != nil {
			return nil, err
		}
		m.Others = slices.Concat(m.Others, elsewhere, packages)
	}
	return m, nil
}

// ForTool returns the manager behind an agent's manage_skill. It has one shelf, makes no links,
// shadows nothing in the catalog, and takes only public sources.
func (ms *Managers) ForTool(ctx context.Context, agent string, c *catalog.Catalog) (*Manager, error) {
	m, err := ms.For(ctx, gate.Agent(agent), agent)
	if err != nil {
		return nil, err
	}
	own, err := ms.Shelf(agent, stack.Private)
	if err != nil {
		return nil, err
	}
	view, err := c.View(ctx)
	if err != nil {
		return nil, err
	}

	m.Shelves = []Shelf{own}
	if !ms.AllowPrivate || ms.Folders.Serving { // only an admin names a gateway's paths
		m.Guarded = ms.NewFetcher()
		m.Guarded.Guard = source.NewGuard()
		m.Fetcher.GuardElsewhere = m.Guarded.Guard
	}
	m.MayAdd = func(name string) error {
		_, err := view.Find(name, catalog.Person)
		if err == nil {
			return fault.Forbiddenf("the name %s is taken, and only a person can let one skill shadow another", name)
		}
		return nil
	}
	return m, nil
}
