package api

import (
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

// A Holding says whether a registered skill is on for an agent, and why.
type Holding struct {
	Enabled bool         `json:"enabled"`
	Own     store.Choice `json:"own,omitempty" enum:"on,off" doc:"The agent's own assignment, which wins."`
	ByGroup store.Choice `json:"byGroup,omitempty" enum:"on,off" doc:"What its groups say, between which off wins."`
	Groups  []string     `json:"groups,omitempty" doc:"Those of its groups that say so."`
	ForAll  store.Choice `json:"forAll,omitempty" enum:"on,off" doc:"The assignment for all agents."`
	Locked  bool         `json:"locked,omitempty" doc:"An admin has turned it off, so an owner cannot turn it on."`
	Instead catalog.Tier `json:"instead,omitempty" doc:"The tier of another skill that the agent loads by that name."`
}

// The values of a filter by [Holding].
const (
	HeldOn        = "on"
	HeldOff       = "off"
	HeldException = "exception" // the agent's own assignment, or its groups', differs from the one for all
)

// isHeld reports whether an agent holds a skill as a filter asks. The filter "" takes any.
func isHeld(state *registry.State, agent string, row *registry.Row, filter string) bool {
	isOn := fleet.IsOn(state, agent, row)
	switch filter {
	case HeldOn:
		return isOn
	case HeldOff:
		return !isOn
	case HeldException:
		return isOn != fleet.IsOn(state, store.Everyone, row)
	}
	return true
}

// holdingOf takes the agent's view of its skills.
func holdingOf(state *registry.State, view *catalog.View, agent string, row *registry.Row) Holding {
	holding := Holding{
		Enabled: fleet.IsOn(state, agent, row),
		Own:     fleet.ChoiceFor(state, agent, row.Path),
		ByGroup: fleet.GroupsChoice(state, agent, row.Path),
		Groups:  state.DecidingGroups(agent, row.Path),
		ForAll:  fleet.ChoiceFor(state, store.Everyone, row.Path),
	}

	compare := func(s *catalog.Skill, name string) int { return strings.Compare(s.Name, name) }
	i, found := slices.BinarySearchFunc(view.Skills, row.Entry.Name, compare)
	if !found {
		return holding
	}
	loaded := view.Skills[i]
	isRegistered := loaded.Tier == catalog.Assigned || loaded.Tier == catalog.Bundled
	if !isRegistered || loaded.Path != row.Path {
		holding.Instead = loaded.Tier
	}
	return holding
}

// viewOf returns the skills of any agent, and so is only for an agent that the caller may see.
func (c *Call) viewOf(ctx context.Context, agent string) (*catalog.View, error) {
	cat, err := c.App.Catalog(agent)
	if err != nil {
		return nil, err
	}
	return cat.View(ctx)
}

// A HeldSkill is a registered skill as one agent holds it.
type HeldSkill struct {
	SkillLabel
	Holding
}

// A HoldingsInput chooses among the registered skills of one agent.
type HoldingsInput struct {
	ScopedList
	ID    string `query:"id" doc:"Only the skill with this ID."`
	Query string `query:"q" doc:"Words in a skill's ID or name."`
	Held  string `query:"held" enum:"on,off,exception"`
}

// ListHoldings says of each registered skill whether it is on for an agent, and why. Those that are on, or have
// an assignment of the agent's own, come first. An owner sees only those, and the bundled skills.
var ListHoldings = define(&Route[HoldingsInput, []HeldSkill]{
	ID:      "list-agent-assignments",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/assignments",
	Role:    Owner,
	Summary: "List registered skills, with whether each is on for the agent and why",
	Handle:  listHoldings,
})

func listHoldings(ctx context.Context, c *Call, in *HoldingsInput) ([]HeldSkill, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return nil, err
	}

	concernsAgent := func(row *registry.Row) bool { return cellOf(state, c.Agent, row) != Cell{} }
	matching := slices.DeleteFunc(fleet.Search(state, in.Query), func(row *registry.Row) bool {
		isVisible := c.Caller.Role == Admin || row.BuiltIn() || concernsAgent(row)
		isNamed := in.ID == "" || in.ID == row.Path
		return !isVisible || !isNamed || !isHeld(state, c.Agent, row, in.Held)
	})
	rows, err := page(c, in.Paging, matching, func(row *registry.Row) string {
		if concernsAgent(row) {
			return "1" + row.Path
		}
		return "2" + row.Path
	})
	if err != nil {
		return nil, err
	}

	view, err := c.viewOf(ctx, c.Agent)
	if err != nil {
		return nil, err
	}
	isForbidden, err := c.forbiddenSkills(ctx)
	if err != nil {
		return nil, err
	}

	skills := make([]HeldSkill, len(rows))
	for i, row := range rows {
		holding := holdingOf(state, view, c.Agent, row)
		holding.Locked = !holding.Enabled && isForbidden(row.Path)
		skills[i] = HeldSkill{SkillLabel: c.labelOf(state, row), Holding: holding}
	}
	return skills, nil
}

// forbiddenSkills returns a test for the skills that the caller may not turn on for the agent.
func (c *Call) forbiddenSkills(ctx context.Context) (func(id string) bool, error) {
	if c.Caller.Role == Admin {
		return func(string) bool { return false }, nil
	}

	own, err := c.assignmentsBySkill(ctx, c.Agent)
	if err != nil {
		return nil, err
	}
	everyone, err := c.assignmentsBySkill(ctx, store.Everyone)
	if err != nil {
		return nil, err
	}
	state := c.App.Registry.Last()
	return func(id string) bool {
		return gate.AdminChoice(own[id], fleet.GroupsChoice(state, c.Agent, id), everyone[id]) == store.Off
	}, nil
}
