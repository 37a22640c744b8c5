package api

import (
	"cmp"
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/shelf/registry"
)

// AgentSkills lists an agent's assigned skills and its own. The list includes user-only skills, so an agent's
// token may not call it. The route follows OpenHermit's API.
var AgentSkills = define(&Route[ScopedList, []fleet.Entry]{
	ID:      "list-agent-skills",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/skills",
	Role:    Owner,
	Summary: "List an agent's assigned skills and its own skills",
	Handle:  listAgentSkills,
})

func listAgentSkills(ctx context.Context, c *Call, in *ScopedList) ([]fleet.Entry, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	state := c.App.Registry.Last()

	var entries []fleet.Entry
	for _, s := range view.Skills {
		entry, listed := agentSkillEntry(state, c.Agent, s)
		if !listed || s.IsDisabled() {
			continue
		}
		entry.Path = cmp.Or(view.Inside(s), entry.Path)
		entries = append(entries, entry)
	}
	return page(c, in.Paging, entries, func(e fleet.Entry) string { return e.Name + "\x00" + e.ID })
}

// agentSkillEntry describes one of an agent's skills. An assigned or bundled skill is listed only if an
// assignment turns it on for the agent.
func agentSkillEntry(state *registry.State, agent string, s *catalog.Skill) (entry fleet.Entry, listed bool) {
	if s.Tier != catalog.Assigned && s.Tier != catalog.Bundled {
		entry = fleet.Entry{ID: s.Name, Name: s.Name, Description: s.Description, Path: s.Location(), Source: "user"}
		if s.Tier == catalog.Project {
			entry.Source = "workspace"
		}
		return entry, true
	}

	row := state.RowFor(agent, s.Path)
	if row == nil || !state.Selection(agent, false).Has(s.Path) {
		return fleet.Entry{}, false
	}
	registered := fleet.SkillOf(row)
	return fleet.Entry{
		ID:          registered.ID,
		Name:        registered.Name,
		Description: registered.Description,
		Path:        registered.Path,
		Source:      registered.Source,
	}, true
}
