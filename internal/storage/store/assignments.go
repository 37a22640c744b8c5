package store

import (
	"cmp"
	"context"
	"time"
)

// Everyone is the agent of an assignment to all.
const Everyone = "*"

// An Assignment turns a registered skill on or off for an agent.
type Assignment struct {
	Agent   string    `json:"agentId"`
	Skill   string    `json:"skillId"`
	Enabled bool      `json:"enabled"`
	Created time.Time `json:"createdAt"`
	// AdminChoice is what an admin last set here, which an owner's change leaves alone.
	AdminChoice Choice `json:"adminChoice,omitempty" enum:"on,off" doc:"What an admin last set. An owner cannot turn on what is off here."`
}

// IsRegistered reports whether the registry has a skill that can be assigned.
func (s *Settings) IsRegistered(skill string) bool {
	return s.tx.number(`SELECT COUNT(*) FROM registry WHERE shelf = $1 AND path = $2`, SystemShelf, skill) > 0
}

// Assignment returns an agent's own assignment of a skill, or nil.
func (s *Settings) Assignment(agent, skill string) *Assignment {
	found := txRows(s.tx, assignmentFields, selectAssignments+` WHERE agent = $1 AND skill = $2`, agent, skill)
	if len(found) == 0 {
		return nil
	}
	return &found[0]
}

// ReplaceAssignment puts next in the place of old, which [Settings.Assignment] has returned. Either may be nil.
func (s *Settings) ReplaceAssignment(old, next *Assignment) {
	const upsert = `INSERT INTO assignments (agent, skill, enabled, created_at, admin_choice)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT (agent, skill)
		DO UPDATE SET enabled = excluded.enabled, created_at = excluded.created_at, admin_choice = excluded.admin_choice`

	either := cmp.Or(next, old)
	if either == nil {
		return
	}
	key := SettingKey{Kind: KindAssignment, Agent: either.Agent, Item: either.Skill}
	s.note(key, EncodeSetting(old), EncodeSetting(next))

	if next == nil {
		s.tx.exec(`DELETE FROM assignments WHERE agent = $1 AND skill = $2`, old.Agent, old.Skill)
		return
	}
	s.tx.exec(upsert, next.Agent, next.Skill, next.Enabled, next.Created.UnixMilli(), string(next.AdminChoice))
}

const selectAssignments = `SELECT agent, skill, enabled, created_at, admin_choice FROM assignments`

func assignmentFields(a *Assignment) []any {
	return []any{&a.Agent, &a.Skill, &a.Enabled, (*millis)(&a.Created), &a.AdminChoice}
}

// Assignments returns an agent's assignment of a skill. For the skill "" it returns all of the agent's own,
// and for the agent "" every assignment.
func (s *Store) Assignments(ctx context.Context, agent, skill string) ([]Assignment, error) {
	switch {
	case agent == "":
		return rows(ctx, s, assignmentFields, selectAssignments)
	case skill == "":
		return rows(ctx, s, assignmentFields, selectAssignments+` WHERE agent = $1`, agent)
	default:
		return rows(ctx, s, assignmentFields, selectAssignments+` WHERE agent = $1 AND skill = $2`, agent, skill)
	}
}

// unassign is for a skill that is being deleted. It fails if an agent has the skill enabled, and
// otherwise drops the skill's assignments, unless it is to keep them.
func (s *Settings) unassign(skill string, keep bool) {
	var enabled []string
	for _, a := range txRows(s.tx, assignmentFields, selectAssignments+` WHERE skill = $1 ORDER BY agent`, skill) {
		if a.Enabled {
			enabled = append(enabled, a.Agent)
		} else if !keep {
			s.ReplaceAssignment(&a, nil)
		}
	}
	if enabled != nil {
		s.tx.fail(&EnabledError{Skill: skill, Agents: enabled})
	}
}

// reassign is for a skill whose deletion is being undone. It brings back the assignments that went with the
// skill, except where an agent has been given another since.
func (s *Settings) reassign(skill string, deletion int64) {
	const query = `SELECT old_value FROM setting_changes
		WHERE operation = $1 AND kind = $2 AND item = $3 AND new_value = ''`

	for _, value := range txRows(s.tx, oneText, query, deletion, string(KindAssignment), skill) {
		dropped := DecodeSetting[Assignment](value)
		if dropped != nil && s.Assignment(dropped.Agent, skill) == nil {
			s.ReplaceAssignment(nil, dropped)
		}
	}
}
