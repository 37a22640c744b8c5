package registry

import (
	"github.com/knack/knack/internal/storage/store"
)

// The version that a rollout gives to some agents is a row of the system shelf, beside the skill's own. So it
// has history, undo, an archive and a place in listings and in the search index as any skill does, and all agents
// share those.

// countRollouts returns how many of a shelf's rows, which are sorted, are rollouts. Those come first.
func countRollouts(all []*Row) int {
	count := 0
	for count < len(all) && all[count].Entry.Candidate != nil {
		count++
	}
	return count
}

// Rollouts returns the version of each rollout that is under way, by the skill's ID, which is its entry's path.
func (s *State) Rollouts() []*Row {
	all := s.allRows(System)
	return all[:countRollouts(all)]
}

// Rollout returns the version of a registered skill that is being rolled out, or nil.
func (s *State) Rollout(id string) *Row {
	if len(s.Rollouts()) == 0 {
		return nil
	}
	return s.Row(System, store.RolloutPath(id))
}

// IsInRollout reports whether an agent gets a rollout's version, if it has the skill at all.
func (s *State) IsInRollout(agent string, rollout *Row) bool {
	if s.recalls.HasDigest(rollout.Entry.Digest) {
		return false
	}
	return rollout.Entry.Candidate.Includes(rollout.Entry.Path, agent, s.Groups(agent))
}

// RowFor returns the version of a registered skill that an agent gets if it has the skill, or nil.
func (s *State) RowFor(agent, id string) *Row {
	if rollout := s.Rollout(id); rollout != nil && s.IsInRollout(agent, rollout) {
		return rollout
	}
	return s.Row(System, id)
}

// RolloutsOf returns a text that is equal for two agents if they are in the same rollouts.
func (s *State) RolloutsOf(agent string) string {
	var ids []byte
	for _, rollout := range s.Rollouts() {
		if s.IsInRollout(agent, rollout) {
			ids = append(ids, rollout.Path...)
		}
	}
	return string(ids)
}
