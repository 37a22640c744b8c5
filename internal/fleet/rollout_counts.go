package fleet

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/knack/knack/internal/catalog/stats"
	"github.com/knack/knack/internal/catalog/usage"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/storage/store"
)

// ruleInterval is the least time between two looks of the rule that aborts.
const ruleInterval = time.Second

// Rollouts counts what agents do with the versions of each rollout, compares them, and aborts by the rule.
// It is safe for concurrent use.
type Rollouts struct {
	Registry *registry.Mirror
	Database *database.Database
	Loads    *database.Database // which has the counts
	Syncer   *delivery.Syncer
	Fleet    func(context.Context, gate.Actor) (*Fleet, error)

	judged   atomic.Bool // the rule has seen every turn that this process has stored
	aborts   atomic.Uint64
	oldTurns turnTally
	newTurns turnTally
}

type turnTally struct{ passed, failed atomic.Uint64 }

// RolloutTotals count what one process has seen and done since it started.
type RolloutTotals struct {
	OldPassed, OldFailed uint64
	NewPassed, NewFailed uint64
	AutoAborts           uint64
}

// Totals returns the counts for metrics.
func (m *Rollouts) Totals() RolloutTotals {
	return RolloutTotals{
		OldPassed:  m.oldTurns.passed.Load(),
		OldFailed:  m.oldTurns.failed.Load(),
		NewPassed:  m.newTurns.passed.Load(),
		NewFailed:  m.newTurns.failed.Load(),
		AutoAborts: m.aborts.Load(),
	}
}

// countFor returns an empty count for an agent's use of a listed skill, if that is one of a rollout's versions.
func countFor(state *registry.State, agent string, e *shelf.Entry) (store.RolloutCount, bool) {
	row := state.Rollout(e.Path)
	if row == nil {
		return store.RolloutCount{}, false
	}
	rollout := row.Entry.Candidate
	count := store.RolloutCount{Skill: e.Path, Rollout: rollout.ID, Agent: agent, IsNew: e.Tree == row.Tree}
	return count, count.IsNew || e.Tree == rollout.Base
}

// AddLoads counts those of some loads that are of a rollout's versions.
func (m *Rollouts) AddLoads(ctx context.Context, batches []usage.Batch) error {
	state := m.Registry.Last()

	var counts []store.RolloutCount
	for _, batch := range batches {
		count, isCompared := countFor(state, batch.Agent, batch.Entry)
		if isCompared && batch.Last.UnixMilli() >= state.Rollout(count.Skill).Entry.Candidate.Started {
			count.Loads = batch.Times
			counts = append(counts, count)
		}
	}
	return m.add(ctx, counts)
}

// AddTurn counts one turn of an agent for each rollout whose skill it loaded, and returns for how many.
// Failed says of each loaded skill whether the turn failed after the load.
func (m *Rollouts) AddTurn(ctx context.Context, agent string, failed map[*shelf.Entry]bool) (int, error) {
	state := m.Registry.Last()

	var counts []store.RolloutCount
	for entry, hasFailed := range failed {
		count, isCompared := countFor(state, agent, entry)
		if !isCompared {
			continue
		}
		count.Turns = 1
		if hasFailed {
			count.Failed = 1
		}
		counts = append(counts, count)
	}
	if err := m.add(ctx, counts); err != nil {
		return 0, err
	}

	for _, count := range counts {
		tally := &m.oldTurns
		if count.IsNew {
			tally = &m.newTurns
		}
		tally.failed.Add(uint64(count.Failed))
		tally.passed.Add(uint64(count.Turns - count.Failed))
		m.judged.Store(false)
	}
	return len(counts), nil
}

func (m *Rollouts) add(ctx context.Context, counts []store.RolloutCount) error {
	if len(counts) == 0 {
		return nil
	}
	db, err := m.Loads.Store(ctx)
	if err != nil {
		return err
	}
	return db.AddRolloutCounts(ctx, counts)
}

func (m *Rollouts) counts(ctx context.Context, id, rollout string) ([]store.RolloutCount, error) {
	db, err := m.Loads.Peek(ctx)
	if err != nil {
		return nil, err
	}
	return db.RolloutCounts(ctx, id, rollout)
}

// ForgetEarlier deletes the counts of a skill's rollouts before the one that is under way.
func (m *Rollouts) ForgetEarlier(ctx context.Context, id string) error {
	state, err := m.Registry.Now(ctx)
	if err != nil {
		return err
	}
	row := state.Rollout(id)
	if row == nil || !m.Loads.HasStore() {
		return nil
	}
	db, err := m.Loads.Store(ctx)
	if err != nil {
		return err
	}
	return db.ForgetRolloutCounts(ctx, id, row.Entry.Candidate.ID)
}

// Watch applies the rule whenever turns have been reported, until ctx ends. It calls report with each skill whose
// rollout it aborted, or could not judge. Every replica may run it, since only one abort can commit.
func (m *Rollouts) Watch(ctx context.Context, report func(id string, err error)) {
	ticker := time.NewTicker(ruleInterval)
	defer ticker.Stop()

	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if m.judged.Swap(true) {
			continue
		}

		for _, row := range m.Registry.Last().Rollouts() {
			aborted, err := m.applyRule(ctx, row)
			if err != nil {
				m.judged.Store(false)
			}
			if aborted || err != nil && ctx.Err() == nil {
				report(row.Entry.Path, err)
			}
		}
	}
}

func (m *Rollouts) applyRule(ctx context.Context, row *registry.Row) (aborted bool, err error) {
	id, rollout := row.Entry.Path, row.Entry.Candidate
	if !rollout.AutoAbort {
		return false, nil
	}
	counts, err := m.counts(ctx, id, rollout.ID)
	if err != nil {
		return false, err
	}
	if !stats.IsClearlyHigher(armsOf(counts)) {
		return false, nil
	}

	f, err := m.Fleet(ctx, gate.Admin(gate.RolloutRuleName))
	if err != nil {
		return false, err
	}
	_, err = f.AbortRollout(ctx, id, rollout.ID)
	if _, hasEnded := errors.AsType[*NoRolloutError](err); hasEnded {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	m.aborts.Add(1)
	return true, nil
}
