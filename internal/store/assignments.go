package store

import (
	"context"
	"time"

	"github.com/knack/knack/internal/fault"
)

// Everyone is the agent of an assignment to all.
const Everyone = "*"

// An Assignment turns a registered skill on or off for an agent.
type Assignment struct {
	Agent   string    `json:"agentId"`
	Skill   string    `json:"skillId"`
	Enabled bool      `json:"enabled"`
	Created time.Time `json:"createdAt"`
}

// ErrNotRegistered is an assignment of a skill that the registry does not have.
var ErrNotRegistered = fault.NotFoundf("not registered")

// Assign adds or replaces one.
func (s *Store) Assign(ctx context.Context, a Assignment) error {
	return s.write(ctx, func(tx *transaction) {
		tx.revise(TopicAssignments, a.Agent+"/"+a.Skill)
		if tx.number(`SELECT COUNT(*) FROM registry WHERE shelf = $1 AND path = $2`, SystemShelf, a.Skill) == 0 && tx.err == nil {
			tx.err = ErrNotRegistered
		}
		tx.exec(`INSERT INTO assignments (agent, skill, enabled, created_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (agent, skill) DO UPDATE SET enabled = excluded.enabled`, a.Agent, a.Skill, a.Enabled, a.Created.UnixMilli())
	})
}

// Unassign leaves an agent with what everyone has, or everyone with the default.
func (s *Store) Unassign(ctx context.Context, agent, skill string) error {
	return s.write(ctx, func(tx *transaction) {
		tx.revise(TopicAssignments, agent+"/"+skill)
		tx.exec(`DELETE FROM assignments WHERE agent = $1 AND skill = $2`, agent, skill)
	})
}

const selectAssignments = `SELECT agent, skill, enabled, created_at FROM assignments`

func assignmentFields(a *Assignment) []any {
	return []any{&a.Agent, &a.Skill, &a.Enabled, (*millis)(&a.Created)}
}

// Assignments returns an agent's one for a skill, or without a skill all its own, or without an agent all.
func (s *Store) Assignments(ctx context.Context, agent, skill string) ([]Assignment, error) {
	if agent == "" {
		return rows(ctx, s, assignmentFields, selectAssignments)
	} else if skill != "" {
		return rows(ctx, s, assignmentFields, selectAssignments+` WHERE agent = $1 AND skill = $2`, agent, skill)
	}
	return rows(ctx, s, assignmentFields, selectAssignments+` WHERE agent = $1`, agent)
}

// unassign drops a skill's assignments, or fails if one is enabled.
func (t *transaction) unassign(skill string) {
	var all []Assignment
	if t.err == nil {
		all, t.err = rowsIn(t.watch, t.tx, assignmentFields, selectAssignments+` WHERE skill = $1 ORDER BY agent`, skill)
	}
	var enabled []string
	for _, a := range all {
		if t.revise(TopicAssignments, a.Agent); a.Enabled {
			enabled = append(enabled, a.Agent)
		}
	}
	if t.exec(`DELETE FROM assignments WHERE skill = $1`, skill); t.err == nil && enabled != nil {
		t.err = &EnabledError{skill, enabled}
	}
}
