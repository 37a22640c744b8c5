package doctor

import (
	"github.com/knack/knack/internal/catalog"
)

// explainRollout says which version the agent has of a skill with a rollout under way.
func (q *inquiry) explainRollout(s *catalog.Skill) {
	if s.Tier != catalog.Assigned && s.Tier != catalog.Bundled {
		return
	}
	state := q.Catalogs.RegistryState()
	row := state.Rollout(s.Path)
	if row == nil {
		return
	}

	rollout := row.Entry.Candidate
	message := "it has the old version; a rollout gives a new one to " + rollout.Audience() + ", but not to this agent"
	if state.Recalls().HasDigest(row.Entry.Digest) {
		message = "it has the old version, because the version of the rollout under way is recalled"
	}
	if s.Candidate != nil {
		message = "it has the new version of a rollout, as one of the " + rollout.Share() + " that were chosen"
		if group := rollout.GroupAmong(state.Groups(q.agent)); group != "" {
			message = "it has the new version of a rollout, because the agent is in the group " + group
		}
	}
	q.add("rollout", Info, message, "")
}
