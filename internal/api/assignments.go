package api

import (
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// An AssignmentsInput asks for one page of the assignments.
type AssignmentsInput struct {
	Paging
	Groups bool `query:"groups" doc:"Also list the assignments to groups, each with @NAME as its agentId."`
}

// ListAssignments lists which registered skills are turned on or off for which agents. The route follows
// OpenHermit's API.
var ListAssignments = define(&Route[AssignmentsInput, []store.Assignment]{
	ID:      "list-assignments",
	Method:  "GET",
	Path:    "/api/admin/skills/assignments",
	Role:    Admin,
	Summary: "List assignments, including the disabled ones",
	Handle:  listAssignments,
})

func listAssignments(ctx context.Context, c *Call, in *AssignmentsInput) ([]store.Assignment, error) {
	db, err := c.App.Peek(ctx)
	if err != nil {
		return nil, err
	}
	all, err := db.Assignments(ctx, "", "")
	if err != nil {
		return nil, err
	}
	if !in.Groups { // OpenHermit's clients take each agentId for an agent's, or *
		all = slices.DeleteFunc(all, func(a store.Assignment) bool {
			_, isGroup := store.GroupOf(a.Agent)
			return isGroup
		})
	}
	return page(c, in.Paging, all, func(a store.Assignment) string { return a.Skill + "\x00" + a.Agent })
}

// An AssignInput names a skill that an admin turns on or off.
type AssignInput struct {
	SkillInput
	Body *Assignee
}

// Assignee is the request body of [Enable] and [Disable].
type Assignee struct {
	Agent *string `json:"agentId,omitempty" doc:"By default *, for every agent."`
}

// An OwnAssignInput names a skill that an owner turns on or off for their agent.
type OwnAssignInput struct {
	Scoped
	ID string `path:"skillId"`
}

// Enable turns a registered skill on for one agent or for all. The route follows OpenHermit's API.
var Enable = define(&Route[AssignInput, Assigned]{
	ID:      "enable-skill",
	Method:  "POST",
	Path:    "/api/admin/skills/{id}/enable",
	Role:    Admin,
	Summary: "Enable a skill for one agent, or for all agents",
	Handle:  enableSkill,
})

func enableSkill(ctx context.Context, c *Call, in *AssignInput) (Assigned, error) {
	agent, err := in.assignee()
	if err != nil {
		return Assigned{}, err
	}
	return c.assign(ctx, agent, in.ID, true)
}

// Disable turns a registered skill off for one agent or for all. The route follows OpenHermit's API.
var Disable = define(&Route[AssignInput, Assigned]{
	ID:      "disable-skill",
	Method:  "POST",
	Path:    "/api/admin/skills/{id}/disable",
	Role:    Admin,
	Summary: "Disable a skill for one agent, or for all agents",
	Handle:  disableSkill,
})

func disableSkill(ctx context.Context, c *Call, in *AssignInput) (Assigned, error) {
	agent, err := in.assignee()
	if err != nil {
		return Assigned{}, err
	}
	return c.assign(ctx, agent, in.ID, false)
}

// assignee returns the agent that an assignment is for. A missing ID means every agent, but an empty ID is a
// mistake, such as an unset variable in a script.
func (in *AssignInput) assignee() (string, error) {
	agent := orZero(in.Body).Agent
	if agent == nil || *agent == store.Everyone {
		return store.Everyone, nil
	}
	return *agent, catalog.CheckAgent(*agent)
}

// EnableOwn lets an owner turn a registered skill on for their agent. The route follows OpenHermit's API.
var EnableOwn = define(&Route[OwnAssignInput, Assigned]{
	ID:      "enable-agent-skill",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/skills/{skillId}/enable",
	Role:    Owner,
	Summary: "Enable a skill for this agent",
	Handle:  enableAgentSkill,
})

func enableAgentSkill(ctx context.Context, c *Call, in *OwnAssignInput) (Assigned, error) {
	return c.assign(ctx, c.Agent, in.ID, true)
}

// DisableOwn lets an owner turn a registered skill off for their agent. The route follows OpenHermit's API.
var DisableOwn = define(&Route[OwnAssignInput, Assigned]{
	ID:      "disable-agent-skill",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/skills/{skillId}/disable",
	Role:    Owner,
	Summary: "Disable a skill for this agent",
	Handle:  disableAgentSkill,
})

func disableAgentSkill(ctx context.Context, c *Call, in *OwnAssignInput) (Assigned, error) {
	return c.assign(ctx, c.Agent, in.ID, false)
}

func (c *Call) assign(ctx context.Context, agent, id string, enabled bool) (Assigned, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return Assigned{}, err
	}
	history, err := f.Assign(ctx, gate.AssignmentChange{Agent: agent, Skill: id, To: gate.AssignedAs(enabled)})
	if err != nil {
		return Assigned{}, err
	}
	if enabled {
		c.warnIfRecalled(ctx, id)
	}

	if agent != store.Everyone {
		_, added, _ := c.App.Agents.Get(ctx, agent) // this is only for a warning
		if !added {
			c.warn("no agent %s has been added; if that is no typo, add it with: knack agent add %[1]s", agent)
		}
		c.warnOfNamesake(ctx, id, agent)
		return Assigned{OK: true, History: history}, nil
	}

	exceptions, err := f.Exceptions(ctx, id, enabled)
	if len(exceptions) > 0 && !enabled {
		c.warn("%s is still enabled for %s, by an assignment of their own or of a group; "+
			"disable it there with --agent or --group",
			id, text.Shorten(strings.Join(exceptions, ", "), 2000))
	}
	return Assigned{OK: true, Exceptions: exceptions, History: history}, err
}

// Assigned answers a change to an assignment.
type Assigned struct {
	OK         bool     `json:"ok"`
	Exceptions []string `json:"exceptions,omitempty" doc:"Agents whose own assignment, or a group's, overrides a change for all."`
	History    int64    `json:"history,omitempty" doc:"The entry of history. Left out if it was so already."`
}

// Unassign removes a skill's assignment for all agents. Assignments for single agents stay.
var Unassign = define(&Route[SkillInput, Assigned]{
	ID:      "unassign-skill",
	Method:  "DELETE",
	Path:    "/api/admin/skills/{id}/assignment",
	Role:    Admin,
	Summary: "Remove a skill's assignment for all agents",
	Handle:  unassignSkill,
})

func unassignSkill(ctx context.Context, c *Call, in *SkillInput) (Assigned, error) {
	return c.unassign(ctx, store.Everyone, in.ID)
}

// UnassignOwn removes one agent's assignment of a skill, so that the agent follows the assignment for all.
var UnassignOwn = define(&Route[OwnAssignInput, Assigned]{
	ID:      "unassign-agent-skill",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/skills/{skillId}/assignment",
	Role:    Owner,
	Summary: "Remove this agent's assignment of a skill, so that the assignment for all agents applies",
	Handle:  unassignAgentSkill,
})

func unassignAgentSkill(ctx context.Context, c *Call, in *OwnAssignInput) (Assigned, error) {
	return c.unassign(ctx, c.Agent, in.ID)
}

func (c *Call) unassign(ctx context.Context, agent, id string) (Assigned, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return Assigned{}, err
	}
	history, err := f.Assign(ctx, gate.AssignmentChange{Agent: agent, Skill: id, To: gate.Unassigned})
	if err != nil {
		return Assigned{}, err
	}
	return Assigned{OK: true, History: history}, nil
}
