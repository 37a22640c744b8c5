package store

import (
	"slices"
	"strings"
)

// groupPrefix starts the agent of an assignment to a group. No agent's ID can have it.
const groupPrefix = "@"

// ForGroup returns the agent of an assignment to a group, as [Everyone] is that of one to all.
func ForGroup(group string) string { return groupPrefix + group }

// GroupOf returns the group that an assignment is for, if its agent is one that [ForGroup] made.
func GroupOf(agent string) (group string, isGroup bool) { return strings.CutPrefix(agent, groupPrefix) }

// IsOneAgent reports whether the agent of an assignment is neither [Everyone] nor a group.
func IsOneAgent(agent string) bool {
	return agent != Everyone && !strings.HasPrefix(agent, groupPrefix)
}

// SortedGroups returns groups as they are stored: in order, each once, and nil for none.
func SortedGroups(groups []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(groups)))
}
