package gate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// An AssignmentState is what an agent's own assignment of a skill says.
type AssignmentState string

// The states.
const (
	Enabled  AssignmentState = "on"
	Disabled AssignmentState = "off"
	// Unassigned leaves an agent with what everyone has, or everyone with the default.
	Unassigned AssignmentState = "none"
)

// AssignedAs returns Enabled or Disabled.
func AssignedAs(enabled bool) AssignmentState {
	if enabled {
		return Enabled
	}
	return Disabled
}

// StateOf returns the state of an assignment, which may be nil.
func StateOf(assignment *store.Assignment) AssignmentState {
	if assignment == nil {
		return Unassigned
	}
	return AssignedAs(assignment.Enabled)
}

func (s AssignmentState) isValid() bool { return s == Enabled || s == Disabled || s == Unassigned }

func (s AssignmentState) describe() string {
	if s == Unassigned {
		return "not set"
	}
	return string(s)
}

// An AssignmentChange sets one agent's own assignment of one registered skill.
type AssignmentChange struct {
	Agent string // or [store.Everyone], or what [store.ForGroup] returns
	Skill string
	To    AssignmentState
	// Expect is the state that the caller last saw, or "" to change whatever is there.
	Expect AssignmentState
}

func (c AssignmentChange) key() store.SettingKey {
	return store.SettingKey{Kind: store.KindAssignment, Agent: c.Agent, Item: c.Skill}
}

// A NotRegisteredError refuses an assignment of a skill that the registry does not have.
type NotRegisteredError struct{ Skill string }

func (e *NotRegisteredError) Error() string { return e.Skill + " is not registered" }

// FaultKind implements [fault.Error].
func (e *NotRegisteredError) FaultKind() fault.Kind { return fault.NotFound }

// Assign makes changes to assignments, all or none, as one entry of history. It returns the entry's ID, which
// is 0 if all were so already. A change whose Expect does not hold gives a [StaleError].
func (g *Gate) Assign(ctx context.Context, actor Actor, changes ...AssignmentChange) (int64, error) {
	if len(changes) == 0 {
		return 0, nil
	}
	for _, change := range changes {
		err := requireOwner(actor, change.Agent, "change its assignments")
		if err != nil {
			return 0, err
		}
		if !change.To.isValid() || change.Expect != "" && !change.Expect.isValid() {
			return 0, fault.Invalidf("an assignment is on, off or none")
		}
	}

	action := assignmentAction(changes)
	writer := g.audited(ctx, actor, action+"-skill", describeAssignments(changes))
	op, err := writer.ChangeSettings(ctx, settingsEntry(actor, action), func(tx *store.Settings) error {
		err := checkAssignments(tx, changes)
		if err != nil {
			return err
		}
		for _, change := range changes {
			err := assign(tx, actor, change)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return op.ID, err
}

// checkAssignments refuses changes to skills that are not registered, and those made for another state.
func checkAssignments(tx *store.Settings, changes []AssignmentChange) error {
	var stale StaleError
	registered := map[string]bool{}
	for _, change := range changes {
		if !registered[change.Skill] && !tx.IsRegistered(change.Skill) {
			return &NotRegisteredError{Skill: change.Skill}
		}
		registered[change.Skill] = true

		if change.Expect != "" {
			now := StateOf(tx.Assignment(change.Agent, change.Skill))
			stale.compareWords(change.key(), change.Expect.describe(), now.describe())
		}
	}
	return stale.orNil()
}

// assign makes one change, as far as the policy lets the actor.
func assign(tx *store.Settings, actor Actor, change AssignmentChange) error {
	own := tx.Assignment(change.Agent, change.Skill)
	if change.To == Unassigned {
		if own == nil {
			return nil
		}
		// Dropping the assignment would drop the admin's choice with it.
		err := mayTurnOn(actor, own.AdminChoice, change.Skill)
		if err != nil {
			return err
		}
		tx.ReplaceAssignment(own, nil)
		return nil
	}

	next := store.Assignment{Agent: change.Agent, Skill: change.Skill, Created: time.Now()}
	if own != nil {
		next = *own
	}
	enabled := change.To == Enabled
	if actor.IsAdmin() {
		next.AdminChoice = store.ChoiceOf(enabled)
	} else if enabled && !next.Enabled {
		everyone := tx.Assignment(store.Everyone, change.Skill)
		groups := groupsChoice(tx, change.Agent, change.Skill)
		err := mayTurnOn(actor, AdminChoice(own, groups, everyone), change.Skill)
		if err != nil {
			return err
		}
	}
	next.Enabled = enabled
	tx.ReplaceAssignment(own, &next)
	return nil
}

// AdminChoice returns an admin's last word on a skill for one agent, or else for its groups, or else for all.
func AdminChoice(own *store.Assignment, groups store.Choice, everyone *store.Assignment) store.Choice {
	if own != nil && own.AdminChoice != store.Unchosen {
		return own.AdminChoice
	}
	if groups != store.Unchosen {
		return groups
	}
	if everyone != nil {
		return store.ChoiceOf(everyone.Enabled)
	}
	return store.Unchosen
}

// assignmentAction returns what history calls some changes.
func assignmentAction(changes []AssignmentChange) string {
	for _, change := range changes {
		if change.To != changes[0].To {
			return ActionAssign
		}
	}
	switch changes[0].To {
	case Enabled:
		return ActionEnable
	case Disabled:
		return ActionDisable
	default:
		return ActionUnassign
	}
}

// describeAssignments names the first few changes, for the audit log.
func describeAssignments(changes []AssignmentChange) string {
	const shown = 3

	var parts []string
	for _, change := range changes[:min(len(changes), shown)] {
		parts = append(parts, change.Skill+" for "+change.Agent)
	}
	if len(changes) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return strings.Join(parts, ", ")
}
