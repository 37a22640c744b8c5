package app

import (
	"context"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/fleet/transfer"
	"github.com/knack/knack/internal/gate"
)

func (a *App) wireFleet() {
	a.Agents = &fleet.Agents{
		Database:   a.Database,
		Registry:   a.Registry,
		Gates:      a.Gates,
		Serving:    a.opts.Serving,
		Node:       a.opts.Node,
		EraseTurns: func(ctx context.Context, agent string) error { return a.Learning.EraseTurns(ctx, agent) },
	}
	a.Syncer = delivery.New(delivery.Options{
		Registry:  a.Registry,
		Own:       a.Catalogs.Own,
		Gate:      a.Gate,
		Disabled:  !a.Config.Skills.Enabled,
		Dir:       a.Config.Sandbox.Dir,
		Node:      a.opts.Node,
		Providers: a.opts.Providers,
	})
	a.Rollouts = &fleet.Rollouts{
		Registry: a.Registry,
		Database: a.Database,
		Loads:    a.Loads,
		Syncer:   a.Syncer,
		Fleet:    a.Fleet,
	}
	a.Usage.Written = a.Rollouts.AddLoads
}

// Fleet returns what an actor changes registered skills and their assignments with.
func (a *App) Fleet(ctx context.Context, actor gate.Actor) (*fleet.Fleet, error) {
	g, db, err := a.Gates.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &fleet.Fleet{Gate: g, Actor: actor, Store: db, Registry: a.Registry}, nil
}

// Seed registers the skills that ship with knack, and those in a directory, which may be "".
// It returns a note for each skill that it changed or did not take.
func (a *App) Seed(ctx context.Context, dir string) ([]string, error) {
	f, err := a.Fleet(ctx, gate.Server())
	if err != nil {
		return nil, err
	}
	return f.Seed(ctx, a.bundled, dir)
}

// CopyTo copies this home's installation into an empty shared one.
func (a *App) CopyTo(ctx context.Context, to *App) (*transfer.Copied, error) {
	from := transfer.Source{
		Folders:  a.Folders,
		Catalogs: a.Catalogs,
		Gates:    a.Gates,
		Database: a.Database,
		Loads:    a.Loads,
		Archives: a.Archives,
	}
	return transfer.Copy(ctx, from, transfer.Target{Database: to.Database, Archives: to.Archives, Agents: to.Agents})
}
