package registry

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/store"
)

// agentSwitches are one agent's switches by project, with those for everywhere under "".
type agentSwitches map[string]*catalog.Choices

// HasSwitches reports whether an agent has any skill turned off, or on again, anywhere.
func (s *State) HasSwitches(agent string) bool { return len(s.switches[agent]) > 0 }

// Switches returns which of an agent's skills are on in a project, or for "" outside any.
func (s *State) Switches(agent, project string) catalog.Switches {
	switches := catalog.Switches{Everywhere: s.switches[agent][""]}
	if project != "" {
		switches.InProject = s.switches[agent][project]
	}
	return switches
}

// reloadSwitches reads the switches of an agent, or for allItems of every agent.
func (s *State) reloadSwitches(ctx context.Context, db *store.Store, agent string) error {
	found, err := db.SkillSwitches(ctx, agent)
	if err != nil {
		return err
	}

	s.switches = without(s.switches, agent)
	for _, row := range found {
		if s.switches[row.Agent] == nil {
			s.switches[row.Agent] = agentSwitches{}
		}
		byProject := s.switches[row.Agent]
		if byProject[row.Project] == nil {
			byProject[row.Project] = &catalog.Choices{Enabled: map[string]bool{}}
		}
		byProject[row.Project].Enabled[row.Name] = row.Enabled
	}
	return nil
}
