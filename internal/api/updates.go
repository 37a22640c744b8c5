package api

import (
	"context"
	"strings"
	"time"

	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

var (
	errPruneAndKeep  = fault.Invalidf("give either prune or keep")
	errNoFingerprint = fault.Invalidf("resolutions need the fingerprint of the conflict that they settle")
)

// An UpdatesInput chooses the updates to list.
type UpdatesInput struct {
	Scoped
	Names    string `query:"names" doc:"The skills to check, with commas between them. By default, all."`
	To       string `query:"to" doc:"The branch, tag or range of versions to check in place of the skill's own."`
	Rejected bool   `query:"rejected" doc:"Include the versions that were rejected."`
	Wait     int    `query:"wait" minimum:"0" maximum:"3600" doc:"Seconds after which a source is reported as slow."`
}

// ListUpdates asks each installed skill's source for a newer version. Like every route that fetches a source,
// it needs an admin.
var ListUpdates = define(&Route[UpdatesInput, []*Fetched]{
	ID:      "list-updates",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/updates",
	Role:    Admin,
	Summary: "Ask each installed skill's source for a newer version",
	Handle:  listUpdates,
})

func listUpdates(ctx context.Context, c *Call, in *UpdatesInput) ([]*Fetched, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return nil, err
	}
	names := strings.FieldsFunc(in.Names, func(r rune) bool { return r == ',' })
	opts := install.Options{DryRun: true, To: in.To, Patience: time.Duration(in.Wait) * time.Second}
	report, err := m.Update(ctx, names, opts)
	if err != nil {
		return nil, err
	}

	updates := []*Fetched{}
	for _, outcome := range report.Skills {
		if outcome.IsCompanion() {
			continue // it is shown with the skill that brings it
		}
		hasNews := outcome.Status != install.Current || outcome.Newer != nil
		if hasNews && (in.Rejected || !outcome.Rejected) {
			update := c.fetchedOf(outcome, true)
			// An update is listed even if its evidence cannot be read.
			update.Evidence, _ = c.evidenceOfChange(ctx, c.Agent, outcome.Name, outcome.NewFiles())
			updates = append(updates, update)
		}
	}
	return updates, nil
}

// An UpdateInput names the skill whose update is taken.
type UpdateInput struct {
	NameInput
	Body UpdateRequest
}

// UpdateRequest is the request body of [Update].
type UpdateRequest struct {
	Consent
	Resolutions []Resolution `json:"resolutions,omitempty" doc:"How to settle each conflict. Needs a fingerprint."`
	To          string       `json:"to,omitempty" doc:"The branch, tag or range of versions to follow from now on."`
	Prune       bool         `json:"prune,omitempty" doc:"Remove the skill if its source no longer has it."`
	Keep        bool         `json:"keep,omitempty" doc:"Keep the skill as your own if its source no longer has it."`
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
	opts.Resolutions = resolutionsOf(in.Body.Resolutions)
	opts.To = in.Body.To
	opts.Prune = in.Body.Prune
	opts.Keep = in.Body.Keep
	switch {
	case opts.Prune && opts.Keep:
		return nil, errPruneAndKeep
	case len(opts.Resolutions) > 0 && opts.Fingerprint == "" && !opts.DryRun:
		return nil, errNoFingerprint
	}

	report, err := m.Update(ctx, []string{in.Name}, opts)
	if err != nil {
		return nil, err
	}
	return c.fetched(report, opts.DryRun)
}

// A DeclineInput names a skill, and by its digest the update that is not wanted.
type DeclineInput struct {
	NameInput
	Body Consent
}

// DeclineUpdate keeps one version of a skill out of [ListUpdates] for an agent, and out of updates of all skills.
var DeclineUpdate = define(&Route[DeclineInput, OK]{
	ID:      "decline-update",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/updates/{name}/decline",
	Role:    Admin,
	Summary: "Decline one version of a skill, so that this agent's list of updates leaves it out",
	Handle:  declineUpdate,
})

func declineUpdate(ctx context.Context, c *Call, in *DeclineInput) (OK, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return OK{}, err
	}
	if _, err := skill.ParseDigest(in.Body.Digest); err != nil {
		return OK{}, err
	}
	return okUnless(m.Decline(ctx, skill.Slug(in.Name), in.Body.Digest))
}

// ReconsiderUpdate undoes [DeclineUpdate] for every version of a skill.
var ReconsiderUpdate = define(&Route[NameInput, OK]{
	ID:      "reconsider-update",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/updates/{name}/decline",
	Role:    Admin,
	Summary: "Offer the declined versions of a skill again",
	Handle:  reconsiderUpdate,
})

func reconsiderUpdate(ctx context.Context, c *Call, in *NameInput) (OK, error) {
	g, err := c.App.Gate(ctx)
	if err != nil {
		return OK{}, err
	}
	found, err := g.ReconsiderUpdates(ctx, c.Caller.Actor(), c.Agent, skill.Slug(in.Name))
	if err == nil && !found {
		err = fault.NotFoundf("no update of %.80s is rejected", in.Name)
	}
	return okUnless(err)
}

// countKnownUpdates returns 0 for a caller who cannot take updates.
func (c *Call) countKnownUpdates(ctx context.Context) (int, error) {
	if c.Caller.Role != Admin {
		return 0, nil
	}
	g, db, err := c.App.Gates.Open(ctx)
	if err != nil {
		return 0, err
	}
	return install.CountKnownUpdates(ctx, g, db, c.Agent)
}
