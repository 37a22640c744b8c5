package fleet

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/text/fault"
)

// A Declaration says what the registry should hold. It is what a source has, and what an export gives.
type Declaration struct {
	Source  InstalledSource `json:"source,omitzero" doc:"Where it was read, for history."`
	Fetched bool            `json:"fetched,omitempty" doc:"The source is no folder of the operator's, so its skills are a third party's."`
	Skills  []DeclaredSkill `json:"skills,omitempty"`

	// Where one of these is nil, the declaration says nothing about it, so none of it is pruned.
	Groups      map[string][]string            `json:"groups,omitzero" doc:"Each group's agents."`
	Assignments map[string]DeclaredAssignments `json:"assignments,omitzero" doc:"By the skill's ID."`
}

// A DeclaredSkill is one skill of a [Declaration].
type DeclaredSkill struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Metadata    json.RawMessage `json:"metadata,omitempty" doc:"If it is left out, it stays as it is."`
	Archive     []byte          `json:"archive" doc:"A tar, tar.gz or zip."`
	Trust       catalog.Trust   `json:"trust,omitempty" enum:"community,reviewed" doc:"For a third party's skill, the trust that it has where it comes from."`
	Source      InstalledSource `json:"source,omitzero" doc:"For a third party's skill, where it comes from."`
}

// Registration returns the request that would register the skill by itself.
func (s DeclaredSkill) Registration() Registration {
	return Registration{
		ID:          s.ID,
		Name:        s.Name,
		Description: s.Description,
		Metadata:    s.Metadata,
		Archive:     s.Archive,
		Trust:       s.Trust,
		Source:      s.Source,
	}
}

// DeclaredAssignments say for whom one skill is on (true) or off (false).
type DeclaredAssignments struct {
	All    *bool           `json:"all,omitempty"`
	Groups map[string]bool `json:"groups,omitempty"`
	Agents map[string]bool `json:"agents,omitempty" doc:"What an admin has set for each agent."`
	Owners map[string]bool `json:"owners,omitempty" doc:"What each agent's owner has set."`
}

// Check refuses a declaration that no registry could match.
func (d Declaration) Check() error {
	if len(d.Source.Location) > 2000 || len(d.Source.Commit) > 200 {
		return fault.Invalidf("the limits are 2,000 bytes for the source's location and 200 for its commit")
	}
	seen := map[string]bool{}
	for _, declared := range d.Skills {
		if err := declared.Registration().check(); err != nil {
			return fmt.Errorf("%.80s: %w", declared.ID, err)
		}
		if seen[declared.ID] {
			return fault.Invalidf("two skills have the id %s; give one another under skills in fleet.yaml", declared.ID)
		}
		seen[declared.ID] = true
	}

	for _, group := range slices.Sorted(maps.Keys(d.Groups)) {
		if err := checkNames([]string{group}, d.Groups[group]); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(d.Assignments)) {
		if err := d.Assignments[id].check(); err != nil {
			return fmt.Errorf("the assignments of %.80s: %w", id, err)
		}
	}
	return nil
}

func (a DeclaredAssignments) check() error {
	for agent, enabled := range a.Owners {
		if byAdmin, isSet := a.Agents[agent]; enabled && isSet && !byAdmin {
			return fault.Invalidf("an owner cannot turn on what an admin has turned off, as for %.80s", agent)
		}
	}
	agents := slices.AppendSeq(slices.Collect(maps.Keys(a.Agents)), maps.Keys(a.Owners))
	return checkNames(slices.Collect(maps.Keys(a.Groups)), agents)
}

func checkNames(groups, agents []string) error {
	for _, group := range groups {
		if err := gate.CheckGroup(group); err != nil {
			return err
		}
	}
	for _, agent := range agents {
		if err := catalog.CheckAgent(agent); err != nil {
			return err
		}
	}
	return nil
}
