package registry

import (
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/store"
)

// Groups returns the groups that an agent is in, sorted. The caller must not modify them.
func (s *State) Groups(agent string) []string { return s.Agents[agent].Groups }

// InGroup reports whether an agent is in a group.
func (s *State) InGroup(agent, group string) bool { return slices.Contains(s.Groups(agent), group) }

// Members returns the agents that are in a group, sorted. It looks at every agent.
func (s *State) Members(group string) []string {
	var members []string
	for id, agent := range s.Agents {
		if slices.Contains(agent.Groups, group) {
			members = append(members, id)
		}
	}
	slices.Sort(members)
	return members
}

// GroupNames returns the groups that have a member or an assignment, sorted.
func (s *State) GroupNames() []string {
	names := map[string]bool{}
	for _, agent := range s.Agents {
		for _, group := range agent.Groups {
			names[group] = true
		}
	}
	for agent := range s.choices {
		if group, isGroup := store.GroupOf(agent); isGroup {
			names[group] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// DecidingGroups returns those of an agent's groups whose assignment of a skill is what its groups say together.
func (s *State) DecidingGroups(agent, skill string) []string {
	together, _ := s.fromGroups[agent].For(skill)

	var deciding []string
	for _, group := range s.Groups(agent) {
		enabled, isAssigned := s.choices[store.ForGroup(group)].For(skill)
		if isAssigned && enabled == together {
			deciding = append(deciding, group)
		}
	}
	return deciding
}

// mergeGroups works out what each agent's groups say together, so that no request has to. Agents in the same
// groups share the result, which keeps its address for as long as it says the same.
func (s *State) mergeGroups() {
	earlier := s.fromGroupSets
	s.fromGroups = make(map[string]*catalog.Choices, len(s.fromGroups))
	s.groupSets = make(map[string]string, len(s.groupSets))
	s.fromGroupSets = make(map[string]*catalog.Choices, len(earlier))
	for id, agent := range s.Agents {
		if len(agent.Groups) == 0 {
			continue
		}
		set := strings.Join(agent.Groups, ",")
		merged, isKnown := s.fromGroupSets[set]
		if !isKnown {
			merged = s.choicesOfGroups(agent.Groups, earlier[set])
			s.fromGroupSets[set] = merged
		}
		s.fromGroups[id] = merged
		s.groupSets[id] = set
	}
}

// choicesOfGroups merges the assignments of some groups, between which off wins. It returns nil for none,
// and earlier if that says the same.
func (s *State) choicesOfGroups(groups []string, earlier *catalog.Choices) *catalog.Choices {
	merged := map[string]bool{}
	for _, group := range groups {
		choices := s.choices[store.ForGroup(group)]
		if choices == nil {
			continue
		}
		for skill, enabled := range choices.Enabled {
			soFar, isAssigned := merged[skill]
			merged[skill] = enabled && (soFar || !isAssigned)
		}
	}

	switch {
	case len(merged) == 0:
		return nil
	case earlier != nil && maps.Equal(earlier.Enabled, merged):
		return earlier
	}
	return &catalog.Choices{Enabled: merged}
}
