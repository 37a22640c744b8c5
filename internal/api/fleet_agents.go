package api

import (
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/text/fault"
)

// An Overview counts what a fleet has.
type Overview struct {
	Skills    int            `json:"skills" doc:"How many are registered."`
	Agents    int            `json:"agents"`
	Sandboxes delivery.Tally `json:"sandboxes"`
}

// GetOverview counts the skills, the agents, and the sandboxes by their health.
var GetOverview = define(&Route[struct{}, Overview]{
	ID:      "get-fleet",
	Method:  "GET",
	Path:    "/api/admin/fleet",
	Role:    Admin,
	Summary: "Count the skills, the agents, and the sandboxes that are in sync, pending and failing",
	Handle:  getOverview,
})

func getOverview(ctx context.Context, c *Call, _ *struct{}) (Overview, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return Overview{}, err
	}
	healths, err := c.App.Syncer.Healths(ctx)
	if err != nil {
		return Overview{}, err
	}

	overview := Overview{Skills: len(state.Rows(registry.System)), Agents: len(fleet.AgentIDs(state))}
	for _, health := range healths {
		overview.Sandboxes.Add(health)
	}
	return overview, nil
}

// An AgentFilter chooses agents. A field that is left out chooses all.
type AgentFilter struct {
	Query   string          `query:"q" doc:"Part of an agent's ID."`
	Group   string          `query:"group" doc:"A group that the agents are in."`
	Sandbox delivery.Health `query:"sandbox" enum:"in-sync,pending,failing,none"`
	Skill   string          `query:"skill" doc:"The ID of the registered skill that held is about."`
	Held    string          `query:"held" enum:"on,off,exception"`
}

// An AgentsInput asks for one page of the agents that match a filter.
type AgentsInput struct {
	Paging
	AgentFilter
}

// ListAgentIDs names the agents that match a filter, also those that only have an assignment.
var ListAgentIDs = define(&Route[AgentsInput, []string]{
	ID:      "list-agent-ids",
	Method:  "GET",
	Path:    "/api/admin/fleet/agent-ids",
	Role:    Admin,
	Summary: "List the IDs of the agents that match a filter",
	Handle:  listAgentIDs,
})

func listAgentIDs(ctx context.Context, c *Call, in *AgentsInput) ([]string, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return nil, err
	}
	return c.findAgents(ctx, state, in)
}

func (c *Call) findAgents(ctx context.Context, state *registry.State, in *AgentsInput) ([]string, error) {
	wanted := strings.ToLower(strings.TrimSpace(in.Query))
	ids := slices.DeleteFunc(fleet.AgentIDs(state), func(id string) bool { return !strings.Contains(id, wanted) })

	if in.Group != "" {
		ids = slices.DeleteFunc(ids, func(id string) bool { return !state.InGroup(id, in.Group) })
	}
	if in.Skill == "" && in.Held != "" {
		return nil, fault.Invalidf("held is about one skill; give its ID as skill")
	}
	if in.Skill != "" {
		row := state.Row(registry.System, in.Skill)
		if row == nil {
			return nil, &fleet.UnknownError{ID: in.Skill}
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return !isHeld(state, id, row, in.Held) })
	}

	if in.Sandbox != "" {
		healths, err := c.App.Syncer.Healths(ctx)
		if err != nil {
			return nil, err
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return healths.Of(id) != in.Sandbox })
	}
	return page(c, in.Paging, ids, func(id string) string { return id })
}

// A FleetAgent is an agent in the list of a fleet.
type FleetAgent struct {
	ID      string           `json:"id"`
	Groups  []string         `json:"groups,omitempty"`
	Learns  bool             `json:"skillLearning"`
	Sandbox *delivery.Status `json:"sandbox,omitempty"`
	Holding *Holding         `json:"holding,omitempty" doc:"Of the skill that the filter names."`
}

// ListFleetAgents lists the agents that match a filter, each with its sandbox.
var ListFleetAgents = define(&Route[AgentsInput, []FleetAgent]{
	ID:      "list-fleet-agents",
	Method:  "GET",
	Path:    "/api/admin/fleet/agents",
	Role:    Admin,
	Summary: "List the agents that match a filter, with their sandboxes and how each holds a skill",
	Handle:  listFleetAgents,
})

func listFleetAgents(ctx context.Context, c *Call, in *AgentsInput) ([]FleetAgent, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := c.findAgents(ctx, state, in)
	if err != nil || len(ids) == 0 {
		return []FleetAgent{}, err
	}

	statuses, err := c.App.Syncer.Statuses(ctx, ids...)
	if err != nil {
		return nil, err
	}
	sandboxes := make(map[string]*delivery.Status, len(statuses))
	for _, status := range statuses {
		sandboxes[status.Agent] = &status
	}

	row := state.Row(registry.System, in.Skill)
	agents := make([]FleetAgent, len(ids))
	for i, id := range ids {
		agents[i] = FleetAgent{ID: id, Learns: state.Agents[id].SkillLearning, Sandbox: sandboxes[id]}
		agents[i].Groups = state.Groups(id)
		if row == nil {
			continue
		}

		view, err := c.viewOf(ctx, id)
		if err != nil {
			return nil, err
		}
		agents[i].Holding = new(holdingOf(state, view, id, row))
	}
	return agents, nil
}
