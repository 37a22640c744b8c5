package gate

import (
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// CheckGroup refuses a group's name that could not be an agent's ID.
func CheckGroup(name string) error {
	if catalog.CheckAgent(name) != nil {
		return fault.Invalidf("the group %.80q is not 1 to 64 lower-case letters, digits, hyphens and underscores",
			name)
	}
	return nil
}

// CheckGroups refuses groups that one agent cannot be in.
func CheckGroups(names []string) error {
	const mostGroups = 100

	if len(names) > mostGroups {
		return fault.Invalidf("an agent can be in at most %d groups", mostGroups)
	}
	for _, name := range names {
		if err := CheckGroup(name); err != nil {
			return err
		}
	}
	return nil
}

// Assignee names the agent of an assignment for people, such as "ops", "the group canary" or "all agents".
func Assignee(agent string) string {
	if group, isGroup := store.GroupOf(agent); isGroup {
		return "the group " + group
	}
	if agent == store.Everyone {
		return "all agents"
	}
	return agent
}

// groupsChoice returns what an agent's groups say of a skill together. Between them, off wins.
func groupsChoice(tx *store.Settings, id, skill string) store.Choice {
	agent, _ := tx.Agent(id)

	together := store.Unchosen
	for _, group := range agent.Groups {
		assignment := tx.Assignment(store.ForGroup(group), skill)
		if assignment != nil && together != store.Off {
			together = store.ChoiceOf(assignment.Enabled)
		}
	}
	return together
}
