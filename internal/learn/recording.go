package learn

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/knack/knack/internal/storage/disk"
)

// EndTurn closes an observer's turn, records it if the agent still opts in, and returns any offer.
// An error is only of the recording, so the offer still holds.
func (s *Service) EndTurn(ctx context.Context, agent string, observer *Observer, reply string) (*Offer, error) {
	s.Activity.Note(agent)
	offers, record := s.Switches(ctx, agent)
	offer, turn := observer.End(reply, offers)
	if turn == nil || !record {
		return offer, nil
	}

	log, err := s.turnLog(ctx, agent)
	if err != nil {
		return offer, err
	}
	return offer, log.Add(ctx, turn)
}

func (s *Service) turnLog(ctx context.Context, agent string) (*TurnLog, error) {
	db, err := s.Loads.Store(ctx)
	if err != nil {
		return nil, err
	}
	return &TurnLog{Store: db, Agent: agent, Days: s.Settings.KeepDays, Most: s.Settings.KeepTurns, Now: time.Now}, nil
}

// Turns returns an agent's recorded turns, the latest first.
func (s *Service) Turns(ctx context.Context, agent string) ([]*Turn, error) {
	if !s.Loads.HasStore() {
		return []*Turn{}, nil
	}
	log, err := s.turnLog(ctx, agent)
	if err != nil {
		return nil, err
	}
	return log.Turns(ctx)
}

// ExpireTurns deletes every agent's turns that are past their time, as recording or reading a turn also does.
func (s *Service) ExpireTurns(ctx context.Context) error {
	if !s.Loads.HasStore() {
		return nil
	}
	log, err := s.turnLog(ctx, "")
	if err != nil {
		return err
	}
	return log.Expire(ctx)
}

// EraseTurns deletes an agent's recorded turns, and those that are under way in a hooked client.
func (s *Service) EraseTurns(ctx context.Context, agent string) error {
	hookErr := os.RemoveAll(s.HookDir(agent))
	if !s.Loads.HasStore() {
		return hookErr
	}
	log, err := s.turnLog(ctx, agent)
	if err != nil {
		return errors.Join(hookErr, err)
	}
	return errors.Join(hookErr, log.Erase(ctx))
}

// HookDir returns the folder in which an agent's turns in a hooked client wait until they end.
func (s *Service) HookDir(agent string) string { return disk.Under(s.CacheDir, "hooks", agent) }
