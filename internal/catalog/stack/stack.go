// Package stack builds each agent's catalog. It knows which folders an installation reads, in which
// order they are stacked, and where the trust of the skills in each is recorded.
package stack

import (
	"slices"
	"sync"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/skill"
)

// Options are what catalogs are built from.
type Options struct {
	Folders    *Folders
	Database   *database.Database
	Archives   blob.Store
	Registry   *registry.Mirror
	ThirdParty *origin.ContentLog
	Shelves    shelf.Options

	// Sources are read above all that is discovered, the highest first.
	Sources []Source
	// Bundled holds the skills that ship with knack. It is nil if they are left out.
	Bundled shelf.Shelf
	// Settings returns the settings of an agent's catalog.
	Settings func(agent string) catalog.Settings
	// RefreshWorkspace is called before the mirror of an agent's sandbox is listed.
	RefreshWorkspace RefreshFunc
}

// Catalogs holds the catalogs of one installation. The agents share each folder's listing and
// verdicts. It is safe for concurrent use.
type Catalogs struct {
	opts     Options
	given    []catalog.Layer // of opts.Sources
	assigned catalog.Memo
	replay   replayState

	mu        sync.Mutex
	folders   map[string]*shelf.Folder
	screens   map[shelf.Shelf]*catalog.Screen
	whole     map[string]*catalog.Catalog // by agent
	own       map[string]*catalog.Catalog // by agent
	searchers []*catalog.View             // the last few views that built a search of their own
}

// New checks that the folders among the sources exist.
func New(opts Options) (*Catalogs, error) {
	c := &Catalogs{
		opts:    opts,
		folders: map[string]*shelf.Folder{},
		screens: map[shelf.Shelf]*catalog.Screen{},
		whole:   map[string]*catalog.Catalog{},
		own:     map[string]*catalog.Catalog{},
	}
	for _, source := range opts.Sources {
		layer, err := c.sourceLayer(source)
		if err != nil {
			return nil, err
		}
		c.given = append(c.given, layer)
	}
	return c, nil
}

// For returns an agent's catalog.
func (c *Catalogs) For(agent string) (*catalog.Catalog, error) {
	err := catalog.CheckAgent(agent)
	if err != nil {
		return nil, err
	}
	return c.remembered(c.whole, agent, c.buildWhole), nil
}

func (c *Catalogs) buildWhole(agent string) *catalog.Catalog {
	settings := c.opts.Settings(agent)
	settings.Searched = c.noteSearcher
	settings.Switches = c.switchesOf(agent)
	settings.Recalls = c.recalls
	return catalog.New(c.layers(agent), settings)
}

// Own returns a catalog of only the agent's private skills and the commons.
func (c *Catalogs) Own(agent string) *catalog.Catalog {
	return c.remembered(c.own, agent, c.buildOwn)
}

func (c *Catalogs) buildOwn(agent string) *catalog.Catalog {
	layers := slices.DeleteFunc(c.layers(agent), func(layer catalog.Layer) bool {
		return layer.Tier != catalog.Private && layer.Tier != catalog.Commons
	})
	whole := c.opts.Settings(agent)
	settings := catalog.Settings{Agent: agent, Disabled: whole.Disabled, Limits: whole.Limits, Recalls: c.recalls}
	return catalog.New(layers, settings)
}

// recalls returns none where the folders were named, since such a catalog does not follow the registry.
func (c *Catalogs) recalls() *recall.Set {
	if !c.opts.Folders.Discover {
		return nil
	}
	return c.opts.Registry.Last().Recalls()
}

// remembered returns the agent's catalog from a map, and builds it the first time. Building reads
// the disk, so it happens outside the lock, and of two rivals the first to finish wins.
func (c *Catalogs) remembered(
	catalogs map[string]*catalog.Catalog, agent string, build func(agent string) *catalog.Catalog,
) *catalog.Catalog {
	c.mu.Lock()
	known := catalogs[agent]
	c.mu.Unlock()
	if known != nil {
		return known
	}

	built := build(agent)

	c.mu.Lock()
	defer c.mu.Unlock()
	if catalogs[agent] == nil {
		catalogs[agent] = built
	}
	return catalogs[agent]
}

// ForManaging is For with skills.enabled ignored, since skills can be managed while they are disabled.
func (c *Catalogs) ForManaging(agent string) (*catalog.Catalog, error) {
	whole, err := c.For(agent)
	if err != nil {
		return nil, err
	}

	settings := whole.Settings()
	if !settings.Disabled {
		return whole, nil
	}
	settings.Disabled = false
	return catalog.New(whole.Layers(), settings), nil
}

// WithFolder returns a catalog with one more folder on top, to try the skills in
// that folder among the others. A pinned catalog stays as it is.
func (c *Catalogs) WithFolder(below *catalog.Catalog, dir string) (*catalog.Catalog, error) {
	top, err := c.sourceLayer(Source{Dir: dir, Scope: skill.ScopeRepo})
	if err != nil {
		return nil, err
	}
	if below.Pinned() {
		return below, nil
	}
	return catalog.New(append([]catalog.Layer{top}, below.Layers()...), below.Settings()), nil
}

// noteSearcher keeps memory from growing with the number of agents that search.
func (c *Catalogs) noteSearcher(view *catalog.View) {
	const mostSearchers = 32

	c.mu.Lock()
	defer c.mu.Unlock()
	c.searchers = append(c.searchers, view)
	if len(c.searchers) > mostSearchers {
		c.searchers[0].ForgetSearch()
		c.searchers = slices.Delete(c.searchers, 0, 1)
	}
}

// folder returns the one shelf for a path, so that all agents share its listing.
func (c *Catalogs) folder(dir string) *shelf.Folder {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.folders[dir] == nil {
		c.folders[dir] = shelf.NewFolder(dir, c.opts.Shelves)
	}
	return c.folders[dir]
}

// screen returns the one screen for a shelf, so that all agents share its verdicts.
func (c *Catalogs) screen(s shelf.Shelf) *catalog.Screen {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.screens[s] == nil {
		c.screens[s] = &catalog.Screen{
			Shelf:    s,
			Limits:   c.opts.Shelves.Limits,
			Cache:    c.opts.Shelves.Cache,
			IsWaived: c.isWaived,
			Record:   c.recordThirdParty,
		}
	}
	return c.screens[s]
}
