package fleet

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/gate"
)

// Assign makes changes to assignments, all or none, as one entry of history. It returns the entry's ID, which
// is 0 if all were so already. A change whose Expect does not hold gives a [gate.StaleError].
func (f *Fleet) Assign(ctx context.Context, changes ...gate.AssignmentChange) (history int64, err error) {
	for _, change := range changes {
		if CheckID(change.Skill) != nil {
			return 0, &UnknownError{ID: change.Skill}
		}
	}

	history, err = f.Gate.Assign(ctx, f.Actor, changes...)
	if missing, ok := errors.AsType[*gate.NotRegisteredError](err); ok {
		return 0, &UnknownError{ID: missing.Skill}
	}
	return history, err
}

// Exceptions returns the agents whose own assignment of a skill, or their groups', is not the one given, by ID.
func (f *Fleet) Exceptions(ctx context.Context, id string, enabled bool) ([]string, error) {
	state, err := f.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	follows := func(agent string) bool { return state.Selection(agent, enabled).Has(id) == enabled }
	return slices.DeleteFunc(state.Known(), follows), nil
}
