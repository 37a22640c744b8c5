package app

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/author/doctor"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/tools"
	"github.com/knack/knack/skills"
)

func (a *App) wireCatalogs() error {
	a.Folders = &stack.Folders{
		Home:       a.opts.Home,
		UserHome:   a.opts.UserHome,
		WorkDir:    stack.WorkDirOf(a.opts.WorkDir, a.opts.UserHome, a.opts.Home),
		UserSkills: a.Config.Skills.Dir,
		Extra:      a.Config.Skills.ExtraDirs,
		Commons:    a.Config.Commons.Path,
		Scope:      stack.Scope(a.Config.Skills.Scope),
		Discover:   a.opts.Discover,
		AgentsSave: slices.Contains(a.opts.Tools, tools.SaveSkill),
		Serving:    a.opts.Serving,
		InDatabase: a.Shared(),
	}
	a.shelves.Own = a.Folders.Own()

	opts := stack.Options{
		Folders:          a.Folders,
		Database:         a.Database,
		Archives:         a.Archives,
		Registry:         a.Registry,
		ThirdParty:       a.ThirdParty,
		Shelves:          a.shelves,
		Sources:          a.opts.Sources,
		Settings:         a.catalogSettings,
		RefreshWorkspace: func(ctx context.Context, agent string) { a.Syncer.RefreshWorkspace(ctx, agent) },
	}
	a.bundled = shelf.NewBundle("bundled", skills.FS, true, a.shelves)
	if a.opts.Bundled {
		opts.Bundled = a.bundled
	}

	catalogs, err := stack.New(opts)
	a.Catalogs = catalogs
	return err
}

func (a *App) catalogSettings(agent string) catalog.Settings {
	settings := catalog.Settings{
		Agent:        agent,
		Remote:       a.opts.Serving,
		Disabled:     !a.Config.Skills.Enabled,
		IndexBudget:  a.Config.Skills.IndexBudget,
		TopK:         a.Config.Skills.TopK,
		SlashOptedIn: a.commandsOptIn(),
		Limits:       a.Limits(),
		Inside:       func(s *catalog.Skill) string { return a.Syncer.Inside(agent, s) },
		PinnedNames:  func() map[string]bool { return a.Curators.Pins(agent) },
	}
	if a.opts.Home != "" {
		settings.Usage = a.Usage.For(agent)
	}
	return settings
}

// commandsOptIn reports whether only the skills that ask for a slash command have one.
func (a *App) commandsOptIn() bool { return a.Config.Skills.Slash == "declared" }

// Catalog returns an agent's catalog.
func (a *App) Catalog(agent string) (*catalog.Catalog, error) { return a.Catalogs.For(agent) }

// Doctor returns what explains an agent's skills to a person.
func (a *App) Doctor() *doctor.Doctor {
	return &doctor.Doctor{
		Folders:    a.Folders,
		Catalogs:   a.Catalogs,
		Gate:       a.Gates.WithoutStore(),
		Database:   a.Database,
		Loads:      a.Loads,
		Archives:   a.Archives,
		ThirdParty: a.ThirdParty,
		Model:      a.ModelName(),
		Warnings:   a.Warnings,
		Pins:       a.Curators.Pins,
		IsStale: func(ctx context.Context, agent string, s *catalog.Skill) bool {
			stateOf := a.Curators.States(ctx, agent)
			return stateOf(s) == curator.Stale
		},
	}
}
