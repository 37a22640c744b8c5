package api

import (
	"context"
	"errors"
	"time"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/text/fault"
)

// A ShelfInput chooses the shelf to curate.
type ShelfInput struct {
	Scoped
	Tier string `query:"tier" enum:"private,commons" doc:"By default, the tier the agent writes. Only admins change the commons."`
}

// curator returns the curator of a tier, or for "" of the tier that the agent writes. Only an admin may change
// the commons, or look at it while agents do not read it.
func (c *Call) curator(ctx context.Context, tier string, onlyReads bool) (*curator.Curator, error) {
	scope := c.App.Config.Skills.Scope
	if tier == string(catalog.Private) && scope == config.Shared {
		return nil, fault.Invalidf("skills.scope is shared, so the agent has no private tier; use --tier commons")
	}

	choice := curator.Choice{Commons: tier == string(catalog.Commons), OnlyReads: onlyReads}
	cur, err := c.App.Curators.For(ctx, c.Caller.Actor(), c.Agent, choice)
	if err != nil {
		return nil, err
	}

	needsAdmin := cur.Commons && (!onlyReads || scope == config.Scoped)
	if needsAdmin {
		if _, err := c.Caller.May(Admin, c.Agent); err != nil {
			return nil, err
		}
	}
	return cur, nil
}

// A Pass holds the options that a run, a curate and a rollback share.
type Pass struct {
	DryRun bool   `json:"dryRun,omitempty"`
	Force  bool   `json:"force,omitempty"`
	Digest string `json:"digest,omitempty" doc:"That of a dry run. If the plan differs now, the answer is 409."`
}

func (p Pass) options() curator.Options {
	return curator.Options{DryRun: p.DryRun, Force: p.Force, Digest: p.Digest}
}

// A RunInput starts a run of the curator, which is always on the shelf that the agent writes.
type RunInput struct {
	Scoped
	Body *RunRequest
}

// RunRequest is the request body of [RunCurator].
type RunRequest struct {
	Pass
	AsOf        time.Time `json:"asOf,omitzero"`
	IfDue       bool      `json:"ifDue,omitempty"`
	Consolidate *bool     `json:"consolidate,omitempty"`
}

// A CurateInput chooses the shelf for [Curate].
type CurateInput struct {
	ShelfInput
	Body *CurateRequest
}

// CurateRequest is the request body of [Curate].
type CurateRequest struct {
	Pass
	AsOf           time.Time `json:"asOf,omitzero"`
	Prune          bool      `json:"prune,omitempty"`
	DuplicatesOnly bool      `json:"duplicatesOnly,omitempty" doc:"Leave unused skills alone."`
}

// reported moves an error into the report that came with it, so that the caller learns what was done before the
// failure. An outage stays an error, and so does a plan that was refused.
func reported(report *curator.Report, err error) (*curator.Report, error) {
	_, isRefused := errors.AsType[*curator.PlanChangedError](err)
	if report == nil || isRefused || outage.Is(err) {
		return nil, err
	}
	if err != nil {
		report.Error = err.Error()
	}
	return report, nil
}

// RunCurator ages the skills on the shelf that the agent writes: an unused skill becomes stale, and is later
// archived.
var RunCurator = define(&Route[RunInput, *curator.Report]{
	ID:      "run-curator",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/curator/run",
	Role:    Owner,
	Summary: "Run the curator, which marks unused skills as stale and later archives them",
	Handle:  runCurator,
})

func runCurator(ctx context.Context, c *Call, in *RunInput) (*curator.Report, error) {
	body := orZero(in.Body)
	run := curator.RunRequest{
		Options:     body.options(),
		IfDue:       body.IfDue,
		Consolidate: c.App.Config.Curator.Consolidate,
		Model:       c.Model,
	}
	run.AsOf = body.AsOf
	if body.Consolidate != nil {
		run.Consolidate = *body.Consolidate
	}
	return reported(c.App.Curators.Run(ctx, c.Caller.Actor(), c.Agent, run))
}

// Curate archives duplicates and decayed skills.
var Curate = define(&Route[CurateInput, *curator.Report]{
	ID:      "curate",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/curator/curate",
	Role:    Owner,
	Summary: "Archive duplicates and decayed skills",
	Handle:  curate,
})

func curate(ctx context.Context, c *Call, in *CurateInput) (*curator.Report, error) {
	body := orZero(in.Body)
	if body.Prune && body.DuplicatesOnly {
		return nil, fault.Invalidf("pruning archives unused skills, so it cannot be for duplicates only; choose one")
	}
	cur, err := c.curator(ctx, in.Tier, body.DryRun)
	if err != nil {
		return nil, err
	}

	opts := body.options()
	opts.AsOf = body.AsOf
	opts.Prune = body.Prune
	opts.DuplicatesOnly = body.DuplicatesOnly
	return reported(cur.Curate(ctx, opts))
}
