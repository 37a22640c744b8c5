package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/shelf/registry"
)

// A RolloutStep answers a step of a rollout.
type RolloutStep struct {
	Written
	Status *fleet.RolloutStatus `json:"status"`
}

// rolloutStep describes a rollout after a step, and warns of what the operator may not have meant.
func (c *Call) rolloutStep(ctx context.Context, id string, result fleet.Written) (RolloutStep, error) {
	status, err := c.rolloutStatus(ctx, id)
	if err != nil {
		return RolloutStep{}, err
	}
	result.Unreviewed = status.New.Unreviewed
	step := RolloutStep{Written: c.written(id, result), Status: status}
	if status.State != fleet.RolloutRunning {
		return step, nil
	}

	known := c.App.Registry.Last().GroupNames()
	for _, group := range status.Groups {
		if !slices.Contains(known, group) {
			c.warnWithHint("no agent is in the group "+group, "add one with: knack agent set ID --groups "+group)
		}
	}
	if status.New.Recalled {
		c.warn("the new version of %s is recalled, so no agent gets it", id)
	} else if status.New.Agents == 0 {
		c.warn("no agent has the new version yet: a rollout reaches only those of its agents that have %s enabled", id)
	}
	return step, nil
}

func (c *Call) rolloutStatus(ctx context.Context, id string) (*fleet.RolloutStatus, error) {
	c.App.Usage.Flush()
	return c.App.Rollouts.Status(ctx, id)
}

// rolloutAudience words whom a skill's rollout is for, or returns "" if none is under way.
func rolloutAudience(state *registry.State, id string) string {
	row := state.Rollout(id)
	if row == nil {
		return ""
	}
	return row.Entry.Candidate.Audience()
}

// A StartRolloutInput is a new version of a registered skill, and the agents to give it to.
type StartRolloutInput struct {
	SkillInput
	Body fleet.RolloutRequest
}

// StartRollout gives a new version of a registered skill to some agents.
var StartRollout = define(&Route[StartRolloutInput, RolloutStep]{
	ID:      "start-rollout",
	Method:  "POST",
	Path:    "/api/admin/fleet/rollouts/{id}",
	Role:    Admin,
	Summary: "Give a new version of a registered skill to some agents",
	Status:  http.StatusCreated,
	Upload:  true,
	Handle:  startRollout,
})

func startRollout(ctx context.Context, c *Call, in *StartRolloutInput) (RolloutStep, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return RolloutStep{}, err
	}
	result, err := f.StartRollout(ctx, in.ID, in.Body)
	if err != nil {
		return RolloutStep{}, err
	}
	if err := c.App.Rollouts.ForgetEarlier(ctx, in.ID); err != nil {
		c.warn("the counts of earlier rollouts were not deleted, which does not affect this one: %v", err)
	}
	return c.rolloutStep(ctx, in.ID, result)
}

// A RolloutInput names a skill with a rollout, and perhaps the rollout that was shown.
type RolloutInput struct {
	SkillInput
	Rollout string `query:"rollout" doc:"Act only if this is still the rollout that is under way."`
}

// A WidenRolloutInput names the agents to add to a rollout.
type WidenRolloutInput struct {
	RolloutInput
	Body fleet.RolloutAudience
}

// WidenRollout gives a rollout's version to more agents.
var WidenRollout = define(&Route[WidenRolloutInput, RolloutStep]{
	ID:      "widen-rollout",
	Method:  "POST",
	Path:    "/api/admin/fleet/rollouts/{id}/widen",
	Role:    Admin,
	Summary: "Give a rollout's version to more agents",
	Handle:  widenRollout,
})

func widenRollout(ctx context.Context, c *Call, in *WidenRolloutInput) (RolloutStep, error) {
	return c.takeRolloutStep(ctx, in.ID, func(f *fleet.Fleet) (fleet.Written, error) {
		return f.WidenRollout(ctx, in.ID, in.Rollout, in.Body)
	})
}

// FinishRollout makes a rollout's version the one for every agent.
var FinishRollout = define(&Route[RolloutInput, RolloutStep]{
	ID:      "finish-rollout",
	Method:  "POST",
	Path:    "/api/admin/fleet/rollouts/{id}/finish",
	Role:    Admin,
	Summary: "Make a rollout's version the one for every agent",
	Handle:  finishRollout,
})

func finishRollout(ctx context.Context, c *Call, in *RolloutInput) (RolloutStep, error) {
	return c.takeRolloutStep(ctx, in.ID, func(f *fleet.Fleet) (fleet.Written, error) {
		return f.FinishRollout(ctx, in.ID, in.Rollout)
	})
}

// AbortRollout returns every agent to the version that a rollout started from.
var AbortRollout = define(&Route[RolloutInput, RolloutStep]{
	ID:      "abort-rollout",
	Method:  "POST",
	Path:    "/api/admin/fleet/rollouts/{id}/abort",
	Role:    Admin,
	Summary: "Return every agent to the version that a rollout started from",
	Handle:  abortRollout,
})

func abortRollout(ctx context.Context, c *Call, in *RolloutInput) (RolloutStep, error) {
	return c.takeRolloutStep(ctx, in.ID, func(f *fleet.Fleet) (fleet.Written, error) {
		return f.AbortRollout(ctx, in.ID, in.Rollout)
	})
}

func (c *Call) takeRolloutStep(
	ctx context.Context, id string, step func(*fleet.Fleet) (fleet.Written, error),
) (RolloutStep, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return RolloutStep{}, err
	}
	c.App.Usage.Flush() // loads count only while their rollout is under way
	result, err := step(f)
	if err != nil {
		return RolloutStep{}, err
	}
	return c.rolloutStep(ctx, id, result)
}

// GetRollout compares the versions of a skill's rollout: the one under way, or else the last.
var GetRollout = define(&Route[SkillInput, *fleet.RolloutStatus]{
	ID:      "get-rollout",
	Method:  "GET",
	Path:    "/api/admin/fleet/rollouts/{id}",
	Role:    Admin,
	Summary: "Compare the versions of a skill's present or last rollout",
	Handle:  getRollout,
})

func getRollout(ctx context.Context, c *Call, in *SkillInput) (*fleet.RolloutStatus, error) {
	return c.rolloutStatus(ctx, in.ID)
}

// A RolloutsInput asks for one page of the rollouts.
type RolloutsInput struct{ Paging }

// ListRollouts lists the rollouts that are under way, by the skill's ID.
var ListRollouts = define(&Route[RolloutsInput, []*fleet.RolloutStatus]{
	ID:      "list-rollouts",
	Method:  "GET",
	Path:    "/api/admin/fleet/rollouts",
	Role:    Admin,
	Summary: "List the rollouts that are under way",
	Handle:  listRollouts,
})

func listRollouts(ctx context.Context, c *Call, in *RolloutsInput) ([]*fleet.RolloutStatus, error) {
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, row := range state.Rollouts() {
		ids = append(ids, row.Entry.Path)
	}
	ids, err = page(c, in.Paging, ids, func(id string) string { return id })
	if err != nil {
		return nil, err
	}

	statuses := make([]*fleet.RolloutStatus, len(ids))
	for i, id := range ids {
		statuses[i], err = c.rolloutStatus(ctx, id)
		if err != nil {
			return nil, err
		}
	}
	return statuses, nil
}

// ListRolloutAgents lists the agents that have a skill with a rollout under way, each with its version.
var ListRolloutAgents = define(&Route[SkillList, []fleet.RolloutAgent]{
	ID:      "list-rollout-agents",
	Method:  "GET",
	Path:    "/api/admin/fleet/rollouts/{id}/agents",
	Role:    Admin,
	Summary: "List which agent has which of a rollout's versions",
	Handle:  listRolloutAgents,
})

func listRolloutAgents(ctx context.Context, c *Call, in *SkillList) ([]fleet.RolloutAgent, error) {
	state, _, err := c.registered(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	rollout := state.Rollout(in.ID)
	if rollout == nil {
		return nil, &fleet.NoRolloutError{ID: in.ID}
	}
	return page(c, in.Paging, fleet.RolloutAgents(state, rollout), func(a fleet.RolloutAgent) string { return a.Agent })
}
