package app

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Fetcher returns the way to a person's sources.
func (a *App) Fetcher() *source.Fetcher {
	return &source.Fetcher{
		Cache: filepath.Join(a.CacheDir(), "git"), Hub: a.Config.Install.Hub, Limits: a.Limits(),
		Stall: time.Duration(a.Config.Install.StallSeconds) * time.Second,
	}
}

// Gate returns the one way to change this installation. It creates the database if there is none yet.
func (a *App) Gate(ctx context.Context) (*gate.Gate, error) {
	db, err := a.Store(ctx)
	return a.gateOver(db, a.CacheDir()), err
}

// gateOver takes a nil database for a gate that only reads shelves.
func (a *App) gateOver(db *store.Store, cache string) *gate.Gate {
	g := gate.New(gate.Options{
		Store:       db,
		Archives:    a.Archives,
		Registry:    a.Registry,
		Shelves:     a.locations(),
		ThirdParty:  a.ThirdParty,
		Limits:      a.Limits(),
		Cache:       cache,
		ToolsForAll: a.opts.Tools,
	})
	g.Notify = a.notify
	return g
}

func (a *App) locations() shelf.Locations {
	return shelf.Locations{
		Home:         a.opts.Home,
		UserAgent:    DefaultAgent,
		UserFolders:  []string{a.Config.Skills.Dir, a.libraryDir()},
		Commons:      a.Config.Commons.Path,
		CommonsIsOwn: a.Config.Skills.Scope == config.Shared,
		ProjectRoot:  a.Project,
	}
}

func (a *App) refs(locations ...string) []shelf.Ref {
	all := a.locations()
	refs := make([]shelf.Ref, len(locations))
	for i, location := range locations {
		refs[i] = all.At(location)
	}
	return refs
}

// Editor returns the editor with which an actor changes the skills in an agent's view.
func (a *App) Editor(ctx context.Context, actor gate.Actor, agent string, view *catalog.View) (*author.Editor, error) {
	db, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	return a.editorOver(a.gateOver(db, a.CacheDir()), actor, agent, view), nil
}

// Locate returns where an actor's edit of a skill would go. It opens no database.
func (a *App) Locate(actor gate.Actor, agent string, view *catalog.View, found *catalog.Skill) (*author.Destination, error) {
	to, err := a.editorOver(a.gateOver(nil, ""), actor, agent, view).Locate(found.Name, found)
	if err != nil {
		return nil, err
	}
	err = to.CheckWritable()
	if err != nil {
		return nil, err
	}
	return to, nil
}

func (a *App) editorOver(g *gate.Gate, actor gate.Actor, agent string, view *catalog.View) *author.Editor {
	return &author.Editor{
		Gate:          g,
		Actor:         actor,
		Agent:         agent,
		View:          view,
		Own:           a.refs(a.ownDirs(agent)...),
		CommandsOptIn: a.Config.Skills.Slash == "declared",
	}
}

// ThirdPartyTrust returns community or reviewed if the skill in a folder or file is a third party's, and otherwise "".
func (a *App) ThirdPartyTrust(ctx context.Context, path string) (catalog.Trust, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	dir, entry := path, "."
	if layout.IsMarkdown(path) && !isDir(path) {
		dir = filepath.Dir(path)
		if !layout.IsEntry(filepath.Base(path)) {
			entry = filepath.Base(path)
		}
	}

	layer, err := a.layerOf(Source{Dir: dir, Scope: skill.ScopeUser})
	if err != nil {
		return "", err
	}
	view, err := catalog.New([]catalog.Layer{layer}, catalog.Settings{Limits: a.Limits()}).View(ctx)
	if err != nil {
		return "", err
	}

	for _, s := range view.Skills {
		switch {
		case s.Path != entry || !s.IsThirdParty():
		case s.Trust() == catalog.Community:
			return catalog.Community, nil
		default:
			return catalog.Reviewed, nil
		}
	}
	return "", nil
}

// Provenance returns what is on record of where a skill came from.
func (a *App) Provenance(s *catalog.Skill) shelf.Origin {
	if s.Shelf == shelf.Shelf(a.bundled) || s.Path == "." {
		return shelf.Origin{}
	}

	g := a.gateOver(nil, "")
	reader := g.Reader(g.Shelf(s.Shelf.Path(".")))
	stat, _ := reader.Stat(s.Path, gate.RecordName(reader, s.Entry)) // what cannot be read is not on record
	if !stat.ByAgent {
		stat.Authored = nil
	}
	return stat.Origin
}

// Manager returns the package manager with which an actor works on those of an agent's shelves that it reaches.
func (a *App) Manager(ctx context.Context, actor gate.Actor, agent string) (*install.Manager, error) {
	db, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	clients, err := client.LoadFolders(a.opts.Home)
	if err != nil {
		return nil, err
	}
	names, err := a.namesOf(agent)
	if err != nil {
		return nil, err
	}

	g := a.gateOver(db, a.CacheDir())
	fetcher := a.Fetcher()
	g.Waiting = func(message string) {
		if fetcher.Progress != nil {
			fetcher.Progress(message)
		}
	}
	m := &install.Manager{
		Gate:    g,
		Actor:   actor,
		Store:   db,
		Catalog: names,
		Fetcher: fetcher,
		Guarded: fetcher,
		Clients: clients,
		Places:  a.Places(),
	}

	for _, to := range []Destination{Nearest, Private, InLibrary} {
		s, err := a.Shelf(agent, to)
		if err == nil && !slices.Contains(m.Shelves, s) && g.Reaches(actor, s.Ref) == nil {
			m.Shelves = append(m.Shelves, s)
		}
	}
	if actor.IsAdmin() {
		m.Others = a.refs(a.Config.Commons.Path, registry.System)
	}
	if actor == gate.Person() {
		elsewhere, err := g.Elsewhere(ctx)
		if err != nil {
			return nil, err
		}
		m.Others = append(m.Others, elsewhere...)
	}
	return m, nil
}

// namesOf returns the catalog that resolves an agent's names. Skills can be managed while they are disabled.
func (a *App) namesOf(agent string) (*catalog.Catalog, error) {
	c, err := a.Catalog(agent)
	if err != nil || !c.Settings().Disabled {
		return c, err
	}
	settings := c.Settings()
	settings.Disabled = false
	return catalog.New(c.Layers(), settings), nil
}

// Shelf returns the shelf at a destination.
func (a *App) Shelf(agent string, to Destination) (install.Shelf, error) {
	dir, err := a.writableDir(agent, to)
	return a.shelfIn(dir), err
}

func (a *App) shelfIn(dir string) install.Shelf {
	s := install.Shelf{Ref: a.locations().At(dir), Scope: install.Unseen}
	switch {
	case s.Kind() == shelf.Project:
		s.Scope = install.Project
	case dir == a.Config.Skills.Dir:
		s.Scope = install.Private
	}
	return s
}

// managerFor returns the package manager for an agent's own tool: one shelf, no
// links, and only public sources.
func (a *App) managerFor(ctx context.Context, agent string, c *catalog.Catalog) (*install.Manager, error) {
	m, err := a.Manager(ctx, gate.Agent(agent), agent)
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
	m.Shelves = []install.Shelf{own}
	if !a.Config.Install.AllowPrivate || a.opts.Serving { // only an admin names a gateway's paths
		m.Guarded = a.Fetcher()
		m.Guarded.Guard = source.NewGuard()
	}
	m.MayAdd = func(name string) error {
		if _, err := view.Find(name, catalog.Person); err == nil {
			return fault.Forbiddenf("the name %s is taken, and only a person can let one skill shadow another", name)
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
