package store

import (
	"context"
	"time"

	"github.com/knack/knack/internal/text/fault"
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

// ErrNotRegistered refuses an assignment of a skill that the registry does not have.
var ErrNotRegistered = fault.NotFoundf("not registered")

// ChangeAssignment gives decide an agent's own assignment and the one for everyone, either of which
// may be nil, and stores the assignment that it returns. Nil drops the agent's own.
func (w Writer) ChangeAssignment(
	ctx context.Context, agent, skill string, decide func(own, everyone *Assignment) (*Assignment, error),
) error {
	return w.change(ctx, func(tx *transaction) {
		tx.revise(TopicAssignments, agent+"/"+skill)
		registered := tx.number(`SELECT COUNT(*) FROM registry WHERE shelf = $1 AND path = $2`, SystemShelf, skill)
		if registered == 0 {
			tx.fail(ErrNotRegistered)
		}

		own := tx.assignment(agent, skill)
		everyone := tx.assignment(Everyone, skill)
		if tx.err != nil {
			return
		}

		next, err := decide(own, everyone)
		tx.fail(err)
		tx.exec(`DELETE FROM assignments WHERE agent = $1 AND skill = $2`, agent, skill)
		if next != nil {
			tx.exec(`INSERT INTO assignments (agent, skill, enabled, created_at, admin_choice)
				VALUES ($1, $2, $3, $4, $5)`,
				agent, skill, next.Enabled, next.Created.UnixMilli(), string(next.AdminChoice))
		}
	})
}

// assignment returns an agent's own assignment of a skill, or nil.
func (t *transaction) assignment(agent, skill string) *Assignment {
	found := txRows(t, assignmentFields, selectAssignments+` WHERE agent = $1 AND skill = $2`, agent, skill)
	if len(found) == 0 {
		return nil
	}
	return &found[0]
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
func (t *transaction) unassign(skill string, keep bool) {
	var enabled []string
	for _, a := range txRows(t, assignmentFields, selectAssignments+` WHERE skill = $1 ORDER BY agent`, skill) {
		t.revise(TopicAssignments, a.Agent)
		if a.Enabled {
			enabled = append(enabled, a.Agent)
		}
	}
	if enabled != nil {
		t.fail(&EnabledError{Skill: skill, Agents: enabled})
	}

	if !keep {
		t.exec(`DELETE FROM assignments WHERE skill = $1`, skill)
	}
}
