package api

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/author/doctor"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// ListGroups lists the groups that have a member or an assignment.
var ListGroups = define(&Route[Paging, []fleet.AgentGroup]{
	ID:      "list-groups",
	Method:  "GET",
	Path:    "/api/admin/fleet/groups",
	Role:    Admin,
	Summary: "List the groups of agents, with their assignments",
	Handle:  listGroups,
})

func listGroups(ctx context.Context, c *Call, in *Paging) ([]fleet.AgentGroup, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return nil, err
	}
	return page(c, *in, fleet.Groups(state), func(group fleet.AgentGroup) string { return group.Name })
}

// checkGroups refuses an assignment to groups that is not an admin's, or has a name that no group can have.
func (c *Call) checkGroups(groups []string) error {
	if len(groups) == 0 {
		return nil
	}
	for _, group := range groups {
		if err := gate.CheckGroup(group); err != nil {
			return err
		}
	}
	_, err := c.Caller.May(Admin, Own)
	return err
}

// warnOfEmptyGroups points out a likely typo. It is no error, since a group may be given its skills first.
func (c *Call) warnOfEmptyGroups(groups []string) {
	for _, group := range groups {
		if len(c.App.Registry.Last().Members(group)) == 0 {
			c.warn("no agent is in the group %s; if that is no typo, add one with: knack agent set ID --groups %[1]s",
				group)
		}
	}
}

// explainAssignments names the assignment that decides on each registered skill that a name could mean.
func (c *Call) explainAssignments(explanation doctor.Explanation) []doctor.Check {
	state := c.App.Registry.Last()

	var checks []doctor.Check
	for _, row := range state.Rows(registry.System) {
		if row.Entry.Name != skill.Slug(explanation.Name) && row.Path != explanation.Name {
			continue
		}
		rule := decidingRule(state, c.Agent, row.Path)
		if rule == "" {
			continue
		}

		isOn := fleet.IsOn(state, c.Agent, row)
		message := fmt.Sprintf("the registered skill %s is %s, by %s", row.Path, store.ChoiceOf(isOn), rule)
		check := doctor.Check{Topic: "assignment", Level: doctor.Info, Message: message}
		if !isOn && !explanation.Found {
			check.Level = doctor.Blocked
		}
		checks = append(checks, check)
	}
	return checks
}

// decidingRule words the assignment that decides on a skill for an agent, or returns "" if none does.
func decidingRule(state *registry.State, agent, id string) string {
	if fleet.ChoiceFor(state, agent, id) != store.Unchosen {
		return "the agent's own assignment"
	}

	deciding := state.DecidingGroups(agent, id)
	if len(deciding) == 0 {
		if fleet.ChoiceFor(state, store.Everyone, id) == store.Unchosen {
			return ""
		}
		return "the assignment for all agents"
	}

	overruled := slices.DeleteFunc(slices.Clone(state.Groups(agent)), func(group string) bool {
		return slices.Contains(deciding, group) || fleet.ChoiceFor(state, store.ForGroup(group), id) == store.Unchosen
	})
	rule := "the assignment for " + NameGroups(deciding)
	if len(overruled) > 0 {
		rule += "; it is on for " + NameGroups(overruled) + ", but between groups off wins"
	}
	return rule
}

// NameGroups words one or more groups, such as "the groups canary and eu".
func NameGroups(groups []string) string {
	if len(groups) == 1 {
		return "the group " + groups[0]
	}
	return "the groups " + text.List(groups, "and")
}
