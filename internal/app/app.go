// Package app wires knack's parts together from the settings, for the root package and for every
// surface. It holds no rules of its own: each field of [App] is a part that lives in its own package.
package app

import (
	"errors"
	"slices"
	"sync"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/catalog/usage"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/shelf/watch"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/tools"
	"github.com/knack/knack/skill"
)

// Options say what an App may read. Nothing else is read, and nothing is written outside Home.
type Options struct {
	Home     string // for settings and caches; "" for neither
	UserHome string // what "~" means
	WorkDir  string // where the search for a project starts

	Sources  []stack.Source // the highest first, above all that is discovered
	Discover bool           // read the project's, the user's and the commons' folders
	Bundled  bool           // include the skills that ship with knack
	Watch    bool           // the process will live long enough for watching folders to pay

	Tools    []string // turned on for every agent
	Learning bool     // skill_learning is turned on for every agent

	// Serving says that the agents are on other machines, and that the process lives for long.
	Serving bool
	// Connect opens a database server in place of the home's files. Agents' own shelves and the
	// commons then lie in that database. It may be nil.
	Connect database.Connector
	// Bucket opens a place for archives other than the home, given the lock to use. It may be nil.
	Bucket func(hold func(exclusive bool) (func(), error)) (blob.Store, error)
	// Node names this machine among replicas.
	Node string
	// Providers reach the hosted sandboxes.
	Providers map[string]sandbox.Provider
	// Tune changes settings after the file has been read. It may be nil.
	Tune func(*config.Config)
}

// An App is one installation: a home, its settings, and the parts that work on them.
type App struct {
	Config   *config.Config
	Warnings []string // about the settings

	*database.Database
	// Loads is the record of usage. On SQLite it has a file to itself, since every answer checks the
	// main file for new reviews, and would otherwise wait for the writing of the last load.
	Loads      *database.Database
	Usage      *usage.Recorder
	Archives   blob.Store
	Registry   *registry.Mirror
	ThirdParty *origin.ContentLog

	Folders  *stack.Folders
	Catalogs *stack.Catalogs
	Gates    *gate.Factory
	Managers *install.Managers
	Learning *learn.Service
	Curators *curator.Service
	Agents   *fleet.Agents
	Syncer   *delivery.Syncer
	Rollouts *fleet.Rollouts
	Tools    *tools.Provider

	opts    Options
	shelves shelf.Options
	bundled *shelf.Bundle

	mu      sync.Mutex
	notices []string
}

// Open reads the settings, and checks that the named folders exist. It opens no database.
func Open(opts Options) (*App, error) {
	cfg, warnings, err := config.Load(opts.Home, opts.UserHome)
	if err != nil {
		return nil, err
	}
	if opts.Tune != nil {
		opts.Tune(cfg)
	}

	a := &App{Config: cfg, Warnings: warnings, opts: opts}
	a.shelves = shelf.Options{Limits: a.Limits(), Cache: a.chooseCache()}
	err = a.wireStorage()
	if err != nil {
		return nil, err
	}

	if opts.Watch && cfg.Skills.Watch {
		a.shelves.Watcher = watch.New()
	}
	err = a.wireCatalogs()
	if err != nil {
		return nil, errors.Join(err, a.shelves.Watcher.Close())
	}

	a.wireWriters()
	a.wireFleet()
	a.wireLearning()
	a.wireTools()
	return a, nil
}

// Close records the last loads, and releases the watches and the databases. The App still works afterwards.
func (a *App) Close() error {
	a.Syncer.Close()
	a.Usage.Flush()
	a.Learning.Activity.Wait()
	return errors.Join(a.Database.Close(), a.Loads.Close(), a.shelves.Watcher.Close())
}

// Limits returns the limits for reading a skill.
func (a *App) Limits() skill.Limits { return skill.Limits(a.Config.Limits) }

// Home returns knack's home.
func (a *App) Home() string { return a.opts.Home }

// UsageWarnings tells of loads that could not be recorded.
func (a *App) UsageWarnings() []string {
	err := a.Usage.Err()
	if err == nil {
		return nil
	}
	return []string{"some loads were not recorded for 'knack usage': " + err.Error()}
}

// Notices says where this process has put edits that it could not leave in their skills.
func (a *App) Notices() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.notices)
}

func (a *App) notify(message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.notices = append(a.notices, message)
}
