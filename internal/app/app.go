// Package app wires settings, shelves and catalogs together, for the root
// package and for every surface.
package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/usage"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/shelf/watch"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/skill"
	"github.com/knack/knack/skills"
)

// A Source is a folder or file system that the caller names.
type Source struct {
	Dir   string
	FS    fs.FS
	Scope skill.Scope
}

// Options say what an App may read. Nothing else is read, and nothing is
// written outside Home.
type Options struct {
	Home     string   // for settings and caches; "" for neither
	UserHome string   // what "~" means
	WorkDir  string   // where the search for a project starts
	Sources  []Source // highest first, above all that is discovered
	Discover bool     // read the project's, the user's and the commons' folders
	Bundled  bool
	Watch    bool     // the process will live long enough for watches to pay
	Tools    []string // turned on for every agent
	Learning bool     // so is skill_learning
	// Serving says that the agents are on other machines, and that the process lives for long.
	Serving bool
	// Connect opens a database server in place of the home's files. Agents' own shelves and the
	// commons then lie in its registry. It may be nil.
	Connect func(ctx context.Context, mayCreate func() error) (*store.Store, error)
	// Bucket opens a place for archives other than the home, given its lock. It may be nil.
	Bucket func(hold func(exclusive bool) (func(), error)) (blob.Store, error)
	// Node names this machine among replicas, and Providers reach the hosted sandboxes.
	Node      string
	Providers map[string]sandbox.Provider
	// Tune changes settings after the file has been read.
	Tune func(*config.Config)
}

// An App is one home and the shelves opened from it.
type App struct {
	Config   *config.Config
	Warnings []string // about the settings
	Database
	// Loads has a file to itself, since every answer checks the other for new
	// reviews, and so would wait for the writing of the last load.
	Loads    *Database
	Archives blob.Store
	Registry *registry.Mirror
	Syncer   *delivery.Syncer
	// ThirdParty has the text of every third-party skill that has been on this machine.
	ThirdParty *origin.ContentLog

	opts     Options
	shelves  shelf.Options
	given    []catalog.Layer
	bundled  *shelf.Bundle
	usage    *usage.Recorder
	assigned catalog.Memo

	ownCatalogs sync.Map // of *catalog.Catalog, by agent
	screens     sync.Map // of *catalog.Screen, by shelf
	replay      replayState

	background sync.WaitGroup
	mu         sync.Mutex
	notices    []string
	folders    map[string]*shelf.Folder
	catalogs   map[string]*catalog.Catalog
	searchers  []*catalog.View      // the last few that built a search of their own
	active     map[string]time.Time // when each agent's activity was last noted
}

// Open reads the settings, and checks that the folders named exist.
func Open(opts Options) (*App, error) {
	cfg, warnings, err := config.Load(opts.Home, opts.UserHome)
	if err != nil {
		return nil, err
	}
	if opts.Tune != nil {
		opts.Tune(cfg)
	}
	a := &App{
		Config: cfg, Warnings: warnings, opts: opts,
		folders: map[string]*shelf.Folder{}, catalogs: map[string]*catalog.Catalog{}, active: map[string]time.Time{},
	}
	a.shelves = shelf.Options{Limits: a.Limits(), Cache: a.chooseCache()}
	a.ThirdParty = origin.NewContentLog(under(opts.Home, origin.ContentLogName))
	if err := a.openStorage(); err != nil {
		return nil, err
	}
	if a.Syncer = a.newSyncer(); opts.Watch && cfg.Skills.Watch {
		a.shelves.Watcher = watch.New()
	}
	a.bundled = shelf.NewBundle("bundled", skills.FS, true, a.shelves)
	for _, source := range opts.Sources {
		layer, err := a.layerOf(source)
		if err != nil {
			return nil, errors.Join(err, a.Close())
		}
		a.given = append(a.given, layer)
	}
	return a, nil
}

// FlushUsage returns once the loads so far are on record.
func (a *App) FlushUsage() { a.usage.Flush() }

// UsageWarnings tells of loads that could not be recorded.
func (a *App) UsageWarnings() []string {
	if err := a.usage.Err(); err != nil {
		return []string{"some loads were not recorded for 'knack usage': " + err.Error()}
	}
	return nil
}

// Close records the last loads, and releases the watches and the databases. The
// App still works after it.
func (a *App) Close() error {
	a.Syncer.Close()
	a.usage.Flush()
	a.background.Wait()
	return errors.Join(a.close(), a.Loads.close(), a.shelves.Watcher.Close())
}

// Limits returns the limits for reading a skill.
func (a *App) Limits() skill.Limits { return skill.Limits(a.Config.Limits) }

// Home returns knack's home.
func (a *App) Home() string { return a.opts.Home }

// CacheDir returns the folder of disposable files.
func (a *App) CacheDir() string { return a.shelves.Cache }

// chooseCache keeps the caches beside skills.db_path, if that was moved.
// As in protoAgent, a place that cannot be written gives way to the home.
func (a *App) chooseCache() string {
	if a.opts.Home == "" {
		return ""
	}
	standard := config.Default(a.opts.Home, "").Skills.DBPath
	if path := a.Config.Skills.DBPath; path != standard {
		err := disk.EnsureWritable(path + "-cache")
		if err == nil {
			return path + "-cache"
		}
		a.Warnings = append(a.Warnings, fmt.Sprintf("skills.db_path %s cannot be written (%v); using %s", path, disk.Cause(err), standard))
		a.Config.Skills.DBPath = standard
	}
	return filepath.Join(a.opts.Home, "cache")
}

func (a *App) layerOf(source Source) (catalog.Layer, error) {
	layer := catalog.Layer{Tier: catalog.TierOf(source.Scope), Trust: catalog.Local}
	if layer.Tier == "" {
		return layer, fmt.Errorf("the scope %q is not admin, repo, user or system", source.Scope)
	}
	if source.FS != nil {
		layer.Shelf = shelf.NewBundle("fs", source.FS, false, a.shelves)
		return layer, nil
	}
	info, err := os.Stat(source.Dir)
	if err != nil {
		return layer, fmt.Errorf("cannot read the folder %q: %w", source.Dir, disk.Cause(err))
	}
	if !info.IsDir() {
		return layer, fmt.Errorf("%s is a file; give the folder that holds the skills", source.Dir)
	}
	dir, err := filepath.Abs(source.Dir)
	layer.Shelf, layer.TrustSource = a.folder(dir), &ledger{app: a, dir: dir}
	layer.Screen = a.screenOf(layer.Shelf)
	if slices.Contains(a.projectDirs(), dir) {
		layer.Exposure = catalog.Cloned // naming the project's folder is no review of it
	}
	return layer, err
}

// folder returns the one shelf for a path, so that all agents share its listing.
func (a *App) folder(dir string) *shelf.Folder {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.folders[dir] == nil {
		a.folders[dir] = shelf.NewFolder(dir, a.shelves)
	}
	return a.folders[dir]
}

// Catalog returns an agent's catalog.
func (a *App) Catalog(agent string) (*catalog.Catalog, error) {
	if err := CheckAgent(agent); err != nil {
		return nil, err
	}
	a.mu.Lock()
	known := a.catalogs[agent]
	a.mu.Unlock()
	if known != nil {
		return known, nil
	}
	var record catalog.Usage
	if a.opts.Home != "" {
		record = a.usage.For(agent)
	}
	fresh := catalog.New(a.layers(agent), catalog.Settings{
		Agent: agent, Remote: a.opts.Serving, Searched: a.noteSearcher,
		Inside:       func(s *catalog.Skill) string { return a.Syncer.Inside(agent, s) },
		Disabled:     !a.Config.Skills.Enabled,
		IndexBudget:  a.Config.Skills.IndexBudget,
		TopK:         a.Config.Skills.TopK,
		SlashOptedIn: a.Config.Skills.Slash == "declared",
		Limits:       a.Limits(),
		Usage:        record,
		Favoured:     func() map[string]bool { return a.Pins(agent) },
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.catalogs[agent] == nil {
		a.catalogs[agent] = fresh
	}
	return a.catalogs[agent], nil
}

// noteSearcher keeps memory from growing with the number of agents that search.
func (a *App) noteSearcher(v *catalog.View) {
	const most = 32
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.searchers = append(a.searchers, v); len(a.searchers) > most {
		a.searchers[0].ForgetSearch()
		a.searchers = slices.Delete(a.searchers, 0, 1)
	}
}

// WithFolder returns a catalog with one more folder on top, to try the skills in
// it among the others. A pinned catalog stays as it is.
func (a *App) WithFolder(c *catalog.Catalog, dir string) (*catalog.Catalog, error) {
	layer, err := a.layerOf(Source{Dir: dir, Scope: skill.ScopeRepo})
	if err != nil || c.Pinned() {
		return c, err
	}
	return catalog.New(append([]catalog.Layer{layer}, c.Layers()...), c.Settings()), nil
}
