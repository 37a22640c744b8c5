package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/registry"
	"github.com/knack/knack/internal/source"
	"github.com/knack/knack/internal/store"
)

// Fetcher returns the way to a person's sources.
func (a *App) Fetcher() *source.Fetcher {
	return &source.Fetcher{
		Cache: filepath.Join(a.CacheDir(), "git"), Hub: a.Config.Install.Hub, Limits: a.Limits(),
		Stall: time.Duration(a.Config.Install.StallSeconds) * time.Second,
	}
}

func (a *App) gate(ctx context.Context) (*gate.Gate, error) {
	db, err := a.Store(ctx)
	return a.gateOver(db, a.CacheDir()), err
}

func (a *App) gateOver(db *store.Store, cache string) *gate.Gate {
	return &gate.Gate{Store: db, Archives: a.Archives, Registry: a.Registry, Limits: a.Limits(), Cache: cache, Notify: a.notify}
}

// Manager returns the package manager for a person who acts on an agent's shelves.
func (a *App) Manager(ctx context.Context, agent string) (*install.Manager, error) {
	g, err := a.gate(ctx)
	if err != nil {
		return nil, err
	}
	clients, err := client.LoadFolders(a.opts.Home)
	if err != nil {
		return nil, err
	}
	m := &install.Manager{
		Gate: g, Fetcher: a.Fetcher(), Clients: clients, Places: a.Places(), Actor: install.Person,
	}
	g.Waiting = func(message string) {
		if m.Fetcher.Progress != nil {
			m.Fetcher.Progress(message)
		}
	}
	m.Guarded, m.Others = m.Fetcher, []string{a.Config.Commons.Path, registry.System}
	for _, to := range []Destination{Nearest, Private, InLibrary} {
		if s, err := a.Shelf(agent, to); err == nil && (len(m.Shelves) == 0 || m.Shelves[len(m.Shelves)-1].Dir != s.Dir) {
			m.Shelves = append(m.Shelves, s)
		}
	}
	return m, nil
}

// Shelf returns the shelf at a destination.
func (a *App) Shelf(agent string, to Destination) (install.Shelf, error) {
	dir, err := a.writableDir(agent, to)
	return a.shelfIn(dir), err
}

func (a *App) shelfIn(dir string) install.Shelf {
	s := install.Shelf{Place: gate.Place{Dir: dir}, Kind: install.Unseen}
	switch project := a.Project(); {
	case project != "" && dir == under(project, ".agents", "skills"):
		s.Kind, s.LockFile = install.Project, filepath.Join(project, origin.LockName)
	case dir == a.Config.Skills.Dir:
		s.Kind = install.Private
	}
	return s
}

// managerFor returns the package manager for an agent's own tool: one shelf, no
// links, and only public sources.
func (a *App) managerFor(ctx context.Context, agent string, c *catalog.Catalog) (*install.Manager, error) {
	m, err := a.Manager(ctx, agent)
	if err != nil {
		return nil, err
	}
	own, err := a.Shelf(agent, Private)
	if err != nil {
		return nil, err
	}
	view, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	m.Actor, m.Shelves = "agent:"+agent, []install.Shelf{own}
	if !a.Config.Install.AllowPrivate || a.opts.Serving { // only an admin names a gateway's paths
		m.Guarded = a.Fetcher()
		m.Guarded.Guard = source.NewGuard()
	}
	m.MayAdd = func(name string) error {
		if _, err := view.Find(name, catalog.Person); err == nil {
			return fmt.Errorf("the name %s is taken, and only a person can let one skill shadow another", name)
		}
		return nil
	}
	return m, nil
}

// SweepCache deletes the repositories and indexes that have not changed since a time.
func (a *App) SweepCache(before time.Time) {
	for _, kind := range []string{"git", "search", "unpacked"} {
		dir := filepath.Join(a.CacheDir(), kind)
		entries, _ := os.ReadDir(dir) // a cache need not exist
		for _, e := range entries {
			if info, err := e.Info(); err == nil && e.IsDir() && info.ModTime().Before(before) {
				_ = disk.RemoveAll(filepath.Join(dir, e.Name())) // nor does it matter if it stays
			}
		}
	}
}
