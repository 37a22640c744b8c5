package api

import (
	"cmp"
	"context"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// ListAssignments is OpenHermit's.
var ListAssignments = define(&Route[Paging, []store.Assignment]{
	ID:      "list-assignments",
	Method:  "GET",
	Path:    "/api/admin/skills/assignments",
	Role:    Admin,
	Summary: "List assignments, with the disabled ones",
	Handle: func(ctx context.Context, c *Call, in *Paging) ([]store.Assignment, error) {
		db, err := c.App.Peek(ctx)
		if err != nil {
			return nil, err
		}
		all, err := db.Assignments(ctx, "", "")
		if err != nil {
			return nil, err
		}
		return page(c, *in, all, func(a store.Assignment) string { return a.Skill + "\x00" + a.Agent })
	},
})

// An AssignInput is an admin's assignment.
type AssignInput struct {
	SkillInput
	Body *Assignee
}

// An Assignee is its body.
type Assignee struct {
	Agent *string `json:"agentId,omitempty" doc:"By default *, for every agent."`
}

// An OwnAssignInput is an owner's.
type OwnAssignInput struct {
	Scoped
	ID string `path:"skillId"`
}

// The routes that assign, which are OpenHermit's.
var (
	Enable = define(&Route[AssignInput, Assigned]{
		ID:      "enable-skill",
		Method:  "POST",
		Path:    "/api/admin/skills/{id}/enable",
		Role:    Admin,
		Summary: "Enable a skill for an agent, or for all",
		Handle:  assigning(true),
	})
	Disable = define(&Route[AssignInput, Assigned]{
		ID:      "disable-skill",
		Method:  "POST",
		Path:    "/api/admin/skills/{id}/disable",
		Role:    Admin,
		Summary: "Disable it",
		Handle:  assigning(false),
	})
	EnableOwn = define(&Route[OwnAssignInput, Assigned]{
		ID:      "enable-agent-skill",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/skills/{skillId}/enable",
		Role:    Owner,
		Summary: "Enable a skill for this agent",
		Handle:  assigningOwn(true),
	})
	DisableOwn = define(&Route[OwnAssignInput, Assigned]{
		ID:      "disable-agent-skill",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/skills/{skillId}/disable",
		Role:    Owner,
		Summary: "Disable it",
		Handle:  assigningOwn(false),
	})
)

func assigning(enabled bool) func(context.Context, *Call, *AssignInput) (Assigned, error) {
	return func(ctx context.Context, c *Call, in *AssignInput) (Assigned, error) {
		agent := *cmp.Or(orZero(in.Body).Agent, new(store.Everyone)) // an empty one is a mistake, and not everyone
		if err := catalog.CheckAgent(agent); err != nil && agent != store.Everyone {
			return Assigned{}, err
		}
		return c.assign(ctx, agent, in.ID, enabled)
	}
}

func assigningOwn(enabled bool) func(context.Context, *Call, *OwnAssignInput) (Assigned, error) {
	return func(ctx context.Context, c *Call, in *OwnAssignInput) (Assigned, error) {
		return c.assign(ctx, c.Agent, in.ID, enabled)
	}
}

func (c *Call) assign(ctx context.Context, agent, id string, enabled bool) (Assigned, error) {
	f, err := c.App.Fleet(ctx, c.Caller.Actor())
	if err != nil {
		return Assigned{}, err
	}
	err = f.Assign(ctx, agent, id, enabled)
	if err != nil {
		return Assigned{}, err
	}

	if agent != store.Everyone {
		_, added, _ := c.App.Agents.Get(ctx, agent) // this is only for a warning
		if !added {
			c.warn("no agent %s has been added; if that is no typo, add it with: knack agent add %[1]s", agent)
		}
		return Assigned{OK: true}, nil
	}

	exceptions, err := f.Exceptions(ctx, id, enabled)
	if len(exceptions) > 0 && !enabled {
		c.warn("%s is still enabled for %s, by an assignment of their own; disable it there with --agent",
			id, text.Shorten(strings.Join(exceptions, ", "), 2000))
	}
	return Assigned{OK: true, Exceptions: exceptions}, err
}

// Assigned answers a change to an assignment.
type Assigned struct {
	OK         bool     `json:"ok"`
	Exceptions []string `json:"exceptions,omitempty" doc:"After a change for all: the agents whose own assignment says otherwise, and still wins."`
}

// AgentSkills is OpenHermit's. It has user-only skills, so it is no route for an agent's token.
var AgentSkills = define(&Route[ScopedList, []fleet.Entry]{
	ID:      "list-agent-skills",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/skills",
	Role:    Owner,
	Summary: "List the skills that are assigned to an agent, and its own",
	Handle: func(ctx context.Context, c *Call, in *ScopedList) ([]fleet.Entry, error) {
		view, err := c.view(ctx)
		if err != nil {
			return nil, err
		}
		state := c.App.Registry.Last()
		var entries []fleet.Entry
		for _, s := range view.Skills {
			e := fleet.Entry{ID: s.Name, Name: s.Name, Description: s.Description, Path: s.Location(), Source: "user"}
			switch r := state.Row(registry.System, s.Path); s.Tier {
			case catalog.Project:
				e.Source = "workspace"
			case catalog.Assigned, catalog.Bundled:
				if r == nil || !state.Selection(c.Agent, false).Has(s.Path) {
					continue
				}
				registered := fleet.SkillOf(r)
				e = fleet.Entry{ID: registered.ID, Name: registered.Name, Description: registered.Description, Path: registered.Path, Source: registered.Source}
			}
			e.Path = cmp.Or(view.Inside(s), e.Path)
			entries = append(entries, e)
		}
		return page(c, in.Paging, entries, func(e fleet.Entry) string { return e.Name + "\x00" + e.ID })
	},
})
