package app

import (
	"context"
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
)

func (a *App) wireWriters() {
	a.Gates = &gate.Factory{
		Options: gate.Options{
			Archives:    a.Archives,
			Registry:    a.Registry,
			Shelves:     a.Folders.Locations(),
			ThirdParty:  a.ThirdParty,
			Policies:    policy.Places{Home: a.opts.Home, UserHome: a.opts.UserHome},
			Limits:      a.Limits(),
			Cache:       a.CacheDir(),
			ToolsForAll: a.opts.Tools,
		},
		Database: a.Database,
		Notify:   a.notify,
	}
	a.Managers = &install.Managers{
		Folders:      a.Folders,
		Catalogs:     a.Catalogs,
		Gates:        a.Gates,
		NewFetcher:   a.newFetcher,
		AllowPrivate: a.Config.Install.AllowPrivate,
	}
}

func (a *App) newFetcher() *source.Fetcher {
	return &source.Fetcher{
		Cache:  filepath.Join(a.CacheDir(), "git"),
		Hub:    a.Config.Install.Hub,
		Limits: a.Limits(),
		Stall:  time.Duration(a.Config.Install.StallSeconds) * time.Second,
	}
}

// Gate returns the one way to change this installation. It creates the database if there is none yet.
func (a *App) Gate(ctx context.Context) (*gate.Gate, error) {
	g, _, err := a.Gates.Open(ctx)
	return g, err
}

// Editor returns the editor with which an actor changes the skills in an agent's view.
// To only locate a skill, give it a gate without a store.
func (a *App) Editor(g *gate.Gate, actor gate.Actor, agent string, view *catalog.View) *author.Editor {
	return &author.Editor{
		Gate:          g,
		Actor:         actor,
		Agent:         agent,
		View:          view,
		Own:           a.Folders.Refs(a.Folders.Saving(agent)...),
		CommandsOptIn: a.commandsOptIn(),
	}
}

// agentsEditor returns the editor that acts as an agent, with its skills as they are now.
func (a *App) agentsEditor(ctx context.Context, agent string) (*author.Editor, error) {
	c, err := a.Catalog(agent)
	if err != nil {
		return nil, err
	}
	g, err := a.Gate(ctx)
	if err != nil {
		return nil, err
	}
	view, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	return a.Editor(g, gate.Agent(agent), agent, view), nil
}
