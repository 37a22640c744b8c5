package console

import (
	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// describeReach says who has a registered skill.
func describeReach(reach fleet.Reach) string {
	switch {
	case reach.ByDefault && reach.Exceptions == 0:
		return "On for all agents."
	case reach.ByDefault:
		return "On for all agents, with " + text.Count(reach.Exceptions, "exception") + "."
	case reach.Exceptions == 0:
		return "Not on for any agent."
	case reach.Exceptions == len(reach.Examples):
		return "On for " + text.List(reach.Examples, "and") + " only."
	}
	return "On for " + text.Count(reach.Exceptions, "agent") + "."
}

// describeHolding says whether an agent gets a registered skill, and why.
func describeHolding(h api.Holding) string {
	reason := whyHeld(h)
	switch {
	case h.Instead == "" && h.Enabled:
		return "On, " + reason + "."
	case h.Instead == "":
		return "Off, " + reason + "."
	case h.Enabled:
		return "The agent loads " + namesake(h.Instead) + " instead. The registered skill is on, " + reason + "."
	}
	return "The agent still loads " + namesake(h.Instead) + ". Only the registered skill is off, " + reason + "."
}

func whyHeld(h api.Holding) string {
	switch {
	case h.Locked:
		return "as an admin has turned it off"
	case h.Own != store.Unchosen:
		return "as set for this agent"
	case h.ByGroup != store.Unchosen:
		return "as for " + api.NameGroups(h.Groups)
	case h.ForAll != store.Unchosen:
		return "as for all agents"
	case h.Enabled:
		return "as it comes with knack"
	}
	return "as nobody has turned it on"
}

// namesake names the skill that an agent has from some tier, with the same name as a registered skill.
func namesake(tier catalog.Tier) string {
	switch tier {
	case catalog.Private:
		return "its own skill of that name"
	case catalog.Project:
		return "the skill of that name in its project or sandbox"
	case catalog.Commons:
		return "the skill of that name in the commons"
	case catalog.Bundled:
		return "the bundled skill of that name"
	case catalog.Assigned:
	}
	return "another registered skill of that name"
}
