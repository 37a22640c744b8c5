package fleet

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/storage/store"
)

// Assign turns a skill on or off for an agent, or for store.Everyone.
func (f *Fleet) Assign(ctx context.Context, agent, id string, enabled bool) error {
	if CheckID(id) != nil {
		return &UnknownError{ID: id}
	}
	return unknownIfUnregistered(id, f.Gate.Assign(ctx, f.Actor, agent, id, enabled))
}

// Unassign drops an agent's own assignment, or the one for store.Everyone.
func (f *Fleet) Unassign(ctx context.Context, agent, id string) error {
	err := CheckID(id)
	if err != nil {
		return err
	}
	return unknownIfUnregistered(id, f.Gate.Unassign(ctx, f.Actor, agent, id))
}

// Exceptions returns the agents whose own assignment of a skill is not the one given, by ID.
func (f *Fleet) Exceptions(ctx context.Context, id string, enabled bool) ([]string, error) {
	state, err := f.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	follows := func(agent string) bool { return state.Selection(agent, enabled).Has(id) == enabled }
	return slices.DeleteFunc(state.Known(), follows), nil
}

func unknownIfUnregistered(id string, err error) error {
	if errors.Is(err, store.ErrNotRegistered) {
		return &UnknownError{ID: id}
	}
	return err
}
