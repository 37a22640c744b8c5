package api

import (
	"context"
	"errors"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/tools"
)

// A DistillInput names the agent whose turns are distilled.
type DistillInput struct {
	Scoped
	Body DistillRequest
}

// DistillRequest is the request body of [Distill].
type DistillRequest struct {
	IfDue bool `json:"ifDue,omitempty" doc:"Run only if the curator's interval and quiet hours have passed."`
}

// A Distillation is what [Distill] has proposed.
type Distillation struct {
	tools.Distilled
	Skipped string `json:"skipped,omitempty" doc:"Why nothing was sent to the model."`
	Cutoff
}

// Distill has the service's model propose skills for work that has repeated. It saves no skill.
var Distill = define(&Route[DistillInput, Distillation]{
	ID:      "distill",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/distill",
	Role:    Owner,
	Summary: "Have a model propose skills for work that has repeated",
	Handle:  distill,
})

func distill(ctx context.Context, c *Call, in *DistillInput) (Distillation, error) {
	client, err := c.Model()
	if err != nil {
		return Distillation{}, err
	}
	wait, err := c.App.Curators.Claim(ctx, c.Agent, curator.DistillJob, in.Body.IfDue, curator.Options{})
	if err != nil {
		return Distillation{}, err
	}
	if wait != "" {
		return Distillation{Distilled: tools.Distilled{Proposals: []*learn.Proposal{}}, Skipped: wait}, nil
	}

	distilled, err := c.App.Tools.Distill(ctx, c.Agent, client)
	if errors.Is(err, learn.ErrTooFewTurns) {
		return Distillation{Distilled: *distilled, Skipped: err.Error()}, nil
	}
	mask := c.pathMask(ctx)
	if err != nil && len(distilled.Proposals) == 0 {
		return Distillation{}, err
	}

	distilled.Summary = mask.public(distilled.Summary)
	for _, proposal := range distilled.Proposals {
		proposal.Path = mask.public(proposal.Path)
	}
	return Distillation{Distilled: *distilled, Cutoff: c.cutoff(ctx, err)}, nil
}

// ListTurns lists the recorded turns that [Distill] would send to the model, the latest first.
var ListTurns = define(&Route[Scoped, []*learn.Turn]{
	ID:      "list-turns",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/distill/turns",
	Role:    Owner,
	Summary: "List an agent's recorded turns, the latest first",
	Handle:  listTurns,
})

func listTurns(ctx context.Context, c *Call, _ *Scoped) ([]*learn.Turn, error) {
	return c.App.Learning.Turns(ctx, c.Agent)
}
