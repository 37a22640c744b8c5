package api

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/skill"
)

// An UpdateInput names the skill whose update is taken or declined.
type UpdateInput struct {
	NameInput
	Body Consent
}

// ListUpdates asks each installed skill's source for a newer version, and leaves out the versions that were
// declined. Like every route that fetches a source, it needs an admin.
var ListUpdates = define(&Route[Scoped, []*Fetched]{
	ID:      "list-updates",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/updates",
	Role:    Admin,
	Summary: "Ask each installed skill's source for a newer version",
	Handle:  listUpdates,
})

func listUpdates(ctx context.Context, c *Call, _ *Scoped) ([]*Fetched, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return nil, err
	}
	report, err := m.Update(ctx, nil, install.Options{DryRun: true})
	if err != nil {
		return nil, err
	}
	declined, err := m.Store.Declined(ctx, c.Agent)
	if err != nil {
		return nil, err
	}

	updates := []*Fetched{}
	for _, outcome := range report.Skills {
		update := c.fetchedOf(outcome, true)
		if update.Status != install.Current && !slices.Contains(declined[update.Name], update.Digest) {
			updates = append(updates, update)
		}
	}
	return updates, nil
}

// Update updates one installed skill, and keeps local edits.
var Update = define(&Route[UpdateInput, *Fetched]{
	ID:      "update",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/updates/{name}",
	Role:    Admin,
	Summary: "Update one installed skill, and keep local edits",
	Handle:  updateSkill,
})

func updateSkill(ctx context.Context, c *Call, in *UpdateInput) (*Fetched, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return nil, err
	}

	opts := in.Body.applyTo(m)
	report, err := m.Update(ctx, []string{in.Name}, opts)
	if err != nil {
		return nil, err
	}
	return c.fetched(report, opts.DryRun)
}

// DeclineUpdate keeps one version of a skill out of [ListUpdates] for an agent.
var DeclineUpdate = define(&Route[UpdateInput, OK]{
	ID:      "decline-update",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/updates/{name}/decline",
	Role:    Admin,
	Summary: "Decline one version of a skill, so that this agent's list of updates leaves it out",
	Handle:  declineUpdate,
})

func declineUpdate(ctx context.Context, c *Call, in *UpdateInput) (OK, error) {
	g, err := c.App.Gate(ctx)
	if err != nil {
		return OK{}, err
	}
	if _, err := skill.ParseDigest(in.Body.Digest); err != nil {
		return OK{}, err
	}
	return okUnless(g.DeclineUpdate(ctx, c.Caller.Actor(), c.Agent, skill.Slug(in.Name), in.Body.Digest))
}
