package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// A PlannedSetting is what a plan does to one assignment, or to one agent's groups.
type PlannedSetting struct {
	Kind   string `json:"kind" enum:"assignment,groups"`
	Agent  string `json:"agentId" doc:"* for all agents, and @NAME for a group."`
	Skill  string `json:"skillId,omitempty"`
	Label  string `json:"label" doc:"The setting's name, for people."`
	Before string `json:"before" doc:"For people."`
	After  string `json:"after" doc:"For people."`
}

func (p *planner) set(key store.SettingKey, old, next string) {
	p.settings = append(p.settings, store.SettingChange{SettingKey: key, Old: old, New: next})
	p.plan.Settings = append(p.plan.Settings, PlannedSetting{
		Kind:   string(key.Kind),
		Agent:  key.Agent,
		Skill:  key.Item,
		Label:  gate.SettingLabel(key),
		Before: gate.DescribeSetting(key.Kind, old),
		After:  gate.DescribeSetting(key.Kind, next),
	})
}

func (p *planner) planGroups() error {
	if p.declared.Groups == nil {
		return nil
	}
	wanted := map[string][]string{} // by agent
	for id := range p.state.Agents {
		wanted[id] = nil
	}
	for group, members := range p.declared.Groups {
		for _, id := range members {
			wanted[id] = append(wanted[id], group)
		}
	}

	for _, id := range slices.Sorted(maps.Keys(wanted)) {
		if err := p.planGroupsOf(id, wanted[id]); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
	}
	return nil
}

func (p *planner) planGroupsOf(id string, groups []string) error {
	present, exists := p.state.Agents[id]
	if !exists && id != catalog.DefaultAgent {
		p.plan.NewAgents = append(p.plan.NewAgents, id)
	}
	for _, group := range present.Groups {
		if !p.Prune && !slices.Contains(groups, group) {
			p.plan.Kept = append(p.plan.Kept, id+" in the group "+group)
			groups = append(groups, group)
		}
	}

	next := store.Agent{Groups: store.SortedGroups(groups)}
	if !slices.Equal(next.Groups, present.Groups) {
		key := store.SettingKey{Kind: store.KindGroups, Agent: id}
		p.set(key, present.Setting(key.Kind), next.Setting(key.Kind))
	}
	return gate.CheckGroups(next.Groups)
}

// A wish is what a declaration says of one assignment.
type wish struct{ admin, owner store.Choice }

// isMet leaves an owner free to turn off what an admin has turned on.
func (w wish) isMet(present *store.Assignment) bool {
	switch {
	case present == nil:
		return false
	case !store.IsOneAgent(present.Agent):
		return store.ChoiceOf(present.Enabled) == w.admin
	}
	return present.AdminChoice == w.admin && (w.owner == store.Unchosen || store.ChoiceOf(present.Enabled) == w.owner)
}

func assignmentKey(agent, id string) store.SettingKey {
	return store.SettingKey{Kind: store.KindAssignment, Agent: agent, Item: id}
}

// wishes returns the declared assignments.
func (d Declaration) wishes() map[store.SettingKey]wish {
	wishes := map[store.SettingKey]wish{}
	for id, declared := range d.Assignments {
		if declared.All != nil {
			wishes[assignmentKey(store.Everyone, id)] = wish{admin: store.ChoiceOf(*declared.All)}
		}
		for group, enabled := range declared.Groups {
			wishes[assignmentKey(store.ForGroup(group), id)] = wish{admin: store.ChoiceOf(enabled)}
		}
		for agent, enabled := range declared.Agents {
			wishes[assignmentKey(agent, id)] = wish{admin: store.ChoiceOf(enabled)}
		}
		for agent, enabled := range declared.Owners {
			key := assignmentKey(agent, id)
			wishes[key] = wish{admin: wishes[key].admin, owner: store.ChoiceOf(enabled)}
		}
	}
	return wishes
}

func (p *planner) planAssignments(stored []store.Assignment) error {
	if err := p.checkAssigned(); err != nil {
		return err
	}
	wishes := p.declared.wishes()
	present := map[store.SettingKey]*store.Assignment{}
	for i, assignment := range stored {
		present[assignmentKey(assignment.Agent, assignment.Skill)] = &stored[i]
	}

	keys := slices.AppendSeq(slices.Collect(maps.Keys(wishes)), maps.Keys(present))
	slices.SortFunc(keys, func(a, b store.SettingKey) int {
		return cmp.Or(strings.Compare(a.Item, b.Item), strings.Compare(a.Agent, b.Agent))
	})
	groups := p.state.GroupNames()
	for _, key := range slices.Compact(keys) {
		wished, isDeclared := wishes[key]
		switch {
		case !isDeclared:
			p.planUndeclared(key, present[key])
		case !wished.isMet(present[key]):
			p.planDeclared(key, present[key], wished)
			p.warnOfUnknown(key.Agent, groups)
		}
	}
	return nil
}

// checkAssigned refuses assignments of a skill that the registry will not have.
func (p *planner) checkAssigned() error {
	for _, id := range slices.Sorted(maps.Keys(p.declared.Assignments)) {
		isDeclared := slices.ContainsFunc(p.declared.Skills, func(s DeclaredSkill) bool { return s.ID == id })
		switch {
		case p.deleted[id] != nil:
			return fault.Invalidf("%s is assigned, but the source lacks it, so pruning would delete it; "+
				"add the skill, or remove its assignments", id)
		case !isDeclared && p.state.Row(registry.System, id) == nil:
			return fault.Invalidf("%.80q is assigned, but neither the source nor the registry has a skill with that id",
				id)
		}
	}
	return nil
}

func (p *planner) planDeclared(key store.SettingKey, present *store.Assignment, wished wish) {
	next := store.Assignment{Agent: key.Agent, Skill: key.Item, Created: time.Now()}
	if present != nil {
		next = *present
	}
	next.AdminChoice = wished.admin
	next.Enabled = cmp.Or(wished.owner, wished.admin) == store.On
	p.set(key, store.EncodeSetting(present), store.EncodeSetting(&next))
}

func (p *planner) planUndeclared(key store.SettingKey, present *store.Assignment) {
	isOwners := store.IsOneAgent(key.Agent) && present.AdminChoice == store.Unchosen
	_, isListed := p.declared.Assignments[key.Item]

	switch deleted := p.deleted[key.Item]; {
	case deleted != nil:
		// The built-in skill that takes its place stays off for whom this one was.
		if present.Enabled || !deleted.BuiltIn() {
			p.set(key, store.EncodeSetting(present), "")
		}
	case p.declared.Assignments == nil || isOwners:
	case p.recalled[key.Item] && !isListed: // an export lacks these
	case p.Prune:
		p.set(key, store.EncodeSetting(present), "")
	default:
		p.plan.Kept = append(p.plan.Kept, "the assignment of "+gate.SettingLabel(key))
	}
}

// warnOfUnknown points out a likely typo in whom an assignment is for. Groups are those that there are now.
func (p *planner) warnOfUnknown(agent string, groups []string) {
	if group, isGroup := store.GroupOf(agent); isGroup {
		if _, isDeclared := p.declared.Groups[group]; !isDeclared && !slices.Contains(groups, group) {
			p.plan.Warnings = append(p.plan.Warnings, "no agent is in the group "+group)
		}
		return
	}

	_, exists := p.state.Agents[agent]
	_, isNew := slices.BinarySearch(p.plan.NewAgents, agent)
	if !exists && !isNew && agent != store.Everyone && agent != catalog.DefaultAgent {
		p.plan.Warnings = append(p.plan.Warnings, "no agent "+agent+" has been added")
	}
}
