package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// MostCheckedForNamesakes is how many agents an assignment can name, and still say which of them load a namesake.
// Finding out takes each agent's whole catalog.
const MostCheckedForNamesakes = 100

// An AssignManyInput sets one skill's assignment for some agents.
type AssignManyInput struct{ Body AssignManyRequest }

// AssignManyRequest is the request body of [AssignMany].
type AssignManyRequest struct {
	Skill  string               `json:"skillId"`
	Agents []string             `json:"agentIds,omitempty" doc:"Agents that exist, or * alone for the assignment for all."`
	Groups []string             `json:"groups,omitempty" doc:"Groups, for an admin. Give these, agentIds or both."`
	To     gate.AssignmentState `json:"to" enum:"on,off,none" doc:"With none, an agent follows the one for all."`
	Expect gate.AssignmentState `json:"expect,omitempty" enum:"on,off,none" doc:"Refuse if any is not this now."`
}

// AssignedMany is the result of [AssignMany].
type AssignedMany struct {
	History      int64    `json:"history,omitempty" doc:"The entry of history. Left out if all was so already."`
	Agents       []string `json:"agentIds"`
	Groups       []string `json:"groups,omitempty"`
	Exceptions   []string `json:"exceptions,omitempty" doc:"Agents for which another assignment overrides this change."`
	StillLoading []string `json:"stillLoading,omitempty" doc:"Of up to 100 agents, those that load a namesake though it is off."`
}

// Assignees names, for people, the agents and groups that the assignment was for.
func (a AssignedMany) Assignees() []string {
	var names []string
	for _, agent := range a.Agents {
		names = append(names, gate.Assignee(agent))
	}
	for _, group := range a.Groups {
		names = append(names, gate.Assignee(store.ForGroup(group)))
	}
	return names
}

// AssignMany sets one skill's assignment for many agents: for all of them or none, and as one entry of history.
var AssignMany = define(&Route[AssignManyInput, AssignedMany]{
	ID:      "assign-skill",
	Method:  "POST",
	Path:    "/api/assignments",
	Role:    Owner,
	Summary: "Turn a registered skill on or off for many agents at once, or have them follow all agents",
	Handle:  assignMany,
})

func assignMany(ctx context.Context, c *Call, in *AssignManyInput) (AssignedMany, error) {
	req := in.Body
	agents := slices.Compact(slices.Sorted(slices.Values(req.Agents)))
	groups := store.SortedGroups(req.Groups)
	if err := c.checkGroups(groups); err != nil {
		return AssignedMany{}, err
	}
	if len(agents) > 0 || len(groups) == 0 {
		if err := c.checkAssignees(ctx, agents); err != nil {
			return AssignedMany{}, err
		}
	}

	assignees := slices.Clone(agents)
	for _, group := range groups {
		assignees = append(assignees, store.ForGroup(group))
	}
	changes := make([]gate.AssignmentChange, len(assignees))
	for i, agent := range assignees {
		changes[i] = gate.AssignmentChange{Agent: agent, Skill: req.Skill, To: req.To, Expect: req.Expect}
	}
	f, err := c.fleet(ctx)
	if err != nil {
		return AssignedMany{}, err
	}
	history, err := f.Assign(ctx, changes...)
	if err != nil {
		return AssignedMany{}, err
	}

	if req.To == gate.Enabled {
		c.warnIfRecalled(ctx, req.Skill)
	}

	result := AssignedMany{History: history, Agents: append([]string{}, agents...), Groups: groups}
	isForAll := slices.Contains(agents, store.Everyone)
	if !isForAll {
		result.StillLoading = c.stillLoading(ctx, req.Skill, agents)
	}
	switch {
	case req.To == gate.Unassigned:
	case isForAll:
		result.Exceptions, err = f.Exceptions(ctx, req.Skill, req.To == gate.Enabled)
	case len(groups) > 0:
		result.Exceptions, err = f.ExceptionsIn(ctx, groups, req.Skill, req.To == gate.Enabled)
		c.warnOfEmptyGroups(groups)
	}
	return result, err
}

// checkAssignees refuses agents that are not the caller's, and IDs that no agent has, such as a typo among many.
func (c *Call) checkAssignees(ctx context.Context, agents []string) error {
	const mostNamed = 10

	if len(agents) == 0 || slices.Contains(agents, "") || slices.Contains(agents, Own) {
		return fault.Invalidf("give the ID of each agent, and at least one")
	}
	if len(agents) == 1 && agents[0] == store.Everyone {
		_, err := c.Caller.May(Admin, Own)
		return err
	}
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return err
	}

	known := fleet.AgentIDs(state)
	var unknown []string
	for _, agent := range agents {
		if _, err := c.Caller.May(Owner, agent); err != nil {
			return err
		}
		if _, isKnown := slices.BinarySearch(known, agent); !isKnown {
			unknown = append(unknown, agent)
		}
	}

	// An agent that was never added may still have a folder of skills.
	for i, agent := range unknown {
		own, err := c.App.Catalogs.Saved(ctx, agent)
		if err != nil {
			return err
		}
		if len(own) == 0 {
			return Errorf(http.StatusNotFound, "there is no agent %s, so nothing was changed",
				text.ShortList(unknown[i:], mostNamed))
		}
	}
	return nil
}

// stillLoading returns those of some agents for which a registered skill is off, and which load another skill
// of its name. It only adds to a result, so it leaves out what it cannot read.
func (c *Call) stillLoading(ctx context.Context, id string, agents []string) []string {
	state, err := c.App.Registry.Now(ctx)
	if err != nil || len(agents) > MostCheckedForNamesakes {
		return nil
	}
	row := state.Row(registry.System, id)

	var loading []string
	for _, agent := range agents {
		if row == nil || fleet.IsOn(state, agent, row) {
			continue
		}
		view, err := c.viewOf(ctx, agent)
		if err == nil && holdingOf(state, view, agent, row).Instead != "" {
			loading = append(loading, agent)
		}
	}
	return loading
}

// warnOfNamesake tells a caller who has turned a skill off for an agent if the agent still has one of that name.
func (c *Call) warnOfNamesake(ctx context.Context, id, agent string) {
	if len(c.stillLoading(ctx, id, []string{agent})) > 0 {
		c.warn("%s still loads another skill with the name of %s; 'knack why' says from where", agent, id)
	}
}
