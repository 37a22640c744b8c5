package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

// An AgentGroup is a name for some agents. It exists for as long as it has a member or an assignment.
type AgentGroup struct {
	Name    string   `json:"name"`
	Members int      `json:"members" doc:"How many agents are in it."`
	On      []string `json:"on" doc:"The IDs of the skills that are turned on for it."`
	Off     []string `json:"off" doc:"The IDs of the skills that are turned off for it."`
}

// ChoiceFor returns the group's assignment of a skill.
func (g AgentGroup) ChoiceFor(id string) store.Choice {
	switch {
	case slices.Contains(g.On, id):
		return store.On
	case slices.Contains(g.Off, id):
		return store.Off
	}
	return store.Unchosen
}

// Groups returns every group, by name.
func Groups(state *registry.State) []AgentGroup {
	members := map[string]int{}
	for _, agent := range state.Agents {
		for _, name := range agent.Groups {
			members[name]++
		}
	}

	groups := []AgentGroup{}
	for _, name := range state.GroupNames() {
		group := AgentGroup{Name: name, Members: members[name], On: []string{}, Off: []string{}}
		if own := state.Selection(store.ForGroup(name), false).Own; own != nil {
			for _, id := range slices.Sorted(maps.Keys(own.Enabled)) {
				if own.Enabled[id] {
					group.On = append(group.On, id)
				} else {
					group.Off = append(group.Off, id)
				}
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// GroupsChoice returns what an agent's groups say of a skill together.
func GroupsChoice(state *registry.State, agent, id string) store.Choice {
	enabled, isAssigned := state.Selection(agent, false).Groups.For(id)
	if !isAssigned {
		return store.Unchosen
	}
	return store.ChoiceOf(enabled)
}

// ExceptionsIn is [Fleet.Exceptions] among the members of some groups.
func (f *Fleet) ExceptionsIn(ctx context.Context, groups []string, id string, enabled bool) ([]string, error) {
	exceptions, err := f.Exceptions(ctx, id, enabled)
	state := f.Registry.Last()
	isOutside := func(agent string) bool {
		return !slices.ContainsFunc(groups, func(group string) bool { return state.InGroup(agent, group) })
	}
	return slices.DeleteFunc(exceptions, isOutside), err
}
