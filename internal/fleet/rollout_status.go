package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stats"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
)

// A RolloutState says whether a rollout is under way, or how it ended.
type RolloutState string

// The states. A rollout whose start was undone counts as aborted.
const (
	RolloutRunning  RolloutState = "running"
	RolloutFinished RolloutState = "finished"
	RolloutAborted  RolloutState = "aborted"
)

// A RolloutStatus compares the two versions of a rollout.
type RolloutStatus struct {
	Skill   string       `json:"skillId"`
	Rollout string       `json:"rollout" doc:"Tells it from other rollouts of the skill."`
	State   RolloutState `json:"state" enum:"running,finished,aborted"`
	RolloutAudience
	Audience  string    `json:"audience" doc:"The groups and the percent, for people."`
	AutoAbort bool      `json:"autoAbort"`
	Started   time.Time `json:"startedAt"`
	Ended     time.Time `json:"endedAt,omitzero"`
	EndedBy   string    `json:"endedBy,omitempty" doc:"The actor in history, which is auto-abort for the rule."`

	Old RolloutVersion `json:"old"`
	New RolloutVersion `json:"new"`

	Difference   *stats.Estimate `json:"difference,omitempty" doc:"The new share of failed turns less the old."`
	ClearlyWorse bool            `json:"clearlyWorse" doc:"The rule would abort the rollout."`
}

// A RolloutVersion is how one version has done since a rollout started.
type RolloutVersion struct {
	Version    string          `json:"version" doc:"The ID of its archive."`
	Digest     string          `json:"digest,omitempty" doc:"Left out once the rollout has ended."`
	Unreviewed bool            `json:"unreviewed,omitempty" doc:"It is a third party's, so sandboxes do not get it."`
	Recalled   bool            `json:"recalled,omitempty" doc:"A recall covers it, so no agent gets it."`
	Agents     int             `json:"agents" doc:"How many have it now; 0 once the rollout has ended."`
	Sandboxes  delivery.Tally  `json:"sandboxes" doc:"Of those agents."`
	Loads      int64           `json:"loads"`
	Turns      int64           `json:"turns" doc:"The reported turns that loaded it."`
	Failed     int64           `json:"failedTurns"`
	Reporters  int             `json:"reportingAgents"`
	Share      *stats.Estimate `json:"failedShare,omitempty" doc:"From 0 to 1. Left out if no turn was reported."`
}

// A RolloutAgent is an agent that has a skill with a rollout under way.
type RolloutAgent struct {
	Agent   string `json:"agentId"`
	Version string `json:"version" enum:"old,new"`
}

// RolloutAgents returns the agents that have a rollout's skill, by ID, each with its version.
func RolloutAgents(state *registry.State, rollout *registry.Row) []RolloutAgent {
	agents := []RolloutAgent{}
	for _, agent := range AgentIDs(state) {
		if state.Selection(agent, rollout.BuiltIn()).Has(rollout.Entry.Path) {
			agents = append(agents, RolloutAgent{Agent: agent, Version: versionName(state.IsInRollout(agent, rollout))})
		}
	}
	return agents
}

func versionName(isNew bool) string {
	if isNew {
		return "new"
	}
	return "old"
}

// Status describes the rollout of a skill that is under way, or else the last one in history.
func (m *Rollouts) Status(ctx context.Context, id string) (*RolloutStatus, error) {
	state, err := m.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}

	var status *RolloutStatus
	if rollout := state.Rollout(id); rollout != nil {
		status, err = m.runningStatus(ctx, state, rollout)
	} else {
		status, err = m.endedStatus(ctx, state, id)
	}
	if err != nil {
		return nil, err
	}

	counts, err := m.counts(ctx, id, status.Rollout)
	if err != nil {
		return nil, err
	}
	status.compare(counts)
	return status, nil
}

func newRolloutStatus(id, version string, rollout *origin.Rollout) *RolloutStatus {
	return &RolloutStatus{
		Skill:           id,
		Rollout:         rollout.ID,
		State:           RolloutRunning,
		RolloutAudience: RolloutAudience{Groups: rollout.Groups, Percent: rollout.Percent},
		Audience:        rollout.Audience(),
		AutoAbort:       rollout.AutoAbort,
		Started:         time.UnixMilli(rollout.Started).UTC(),
		Old:             RolloutVersion{Version: rollout.Base},
		New:             RolloutVersion{Version: version},
	}
}

func (m *Rollouts) runningStatus(
	ctx context.Context, state *registry.State, rollout *registry.Row,
) (*RolloutStatus, error) {
	id := rollout.Entry.Path
	status := newRolloutStatus(id, rollout.Tree, rollout.Entry.Candidate.Rollout)
	if err := m.describe(&status.New, state, rollout); err != nil {
		return nil, err
	}
	if base := state.Row(registry.System, id); base != nil {
		if err := m.describe(&status.Old, state, base); err != nil {
			return nil, err
		}
	}

	healths, err := m.Syncer.Healths(ctx)
	if err != nil {
		return nil, err
	}
	for _, holder := range RolloutAgents(state, rollout) {
		version := status.version(holder.Version == versionName(true))
		if version.Recalled {
			continue
		}
		version.Agents++
		version.Sandboxes.Add(healths.Of(holder.Agent))
	}
	return status, nil
}

func (m *Rollouts) describe(v *RolloutVersion, state *registry.State, row *registry.Row) error {
	v.Digest = row.Entry.Digest
	v.Unreviewed = state.Trust(row, "") == catalog.Community

	found, err := m.Registry.RecallOf(state, row)
	v.Recalled = found != nil
	if errors.Is(err, blob.ErrLost) { // a lost archive must not stand in the way of an abort
		return nil
	}
	return err
}

func (m *Rollouts) endedStatus(ctx context.Context, state *registry.State, id string) (*RolloutStatus, error) {
	db, err := m.Database.Peek(ctx)
	if err != nil {
		return nil, err
	}
	path := store.RolloutPath(id)
	history, err := db.History(ctx, store.Filter{Shelves: []string{registry.System}, Path: path})
	if err != nil {
		return nil, err
	}

	for _, op := range history {
		change := changeAt(op, path)
		if change.New.Tree != "" { // it has started since the state was read
			continue
		}
		status := newRolloutStatus(id, change.Old.Tree, gate.OriginOf(change.Old).Registered.Rollout)
		status.Ended = op.Time
		status.EndedBy = op.Actor
		status.State = RolloutAborted
		if changeAt(op, id).New.Tree == change.Old.Tree {
			status.State = RolloutFinished
		}
		return status, nil
	}

	if state.Row(registry.System, id) == nil {
		return nil, &UnknownError{ID: id}
	}
	return nil, &NoRolloutError{ID: id}
}

// changeAt returns what an entry of history did to a path, or the zero change.
func changeAt(op store.Operation, path string) store.Change {
	for _, change := range op.Changes {
		if change.Path == path {
			return change
		}
	}
	return store.Change{}
}

func (s *RolloutStatus) version(isNew bool) *RolloutVersion {
	if isNew {
		return &s.New
	}
	return &s.Old
}

func (s *RolloutStatus) compare(counts []store.RolloutCount) {
	for _, count := range counts {
		version := s.version(count.IsNew)
		version.Loads += count.Loads
		version.Turns += count.Turns
		version.Failed += count.Failed
		if count.Turns > 0 {
			version.Reporters++
		}
	}

	old, next := armsOf(counts)
	comparison := stats.Compare(old, next)
	s.Old.Share = comparison.Control
	s.New.Share = comparison.Treated
	s.Difference = comparison.Difference
	s.ClearlyWorse = stats.IsClearlyHigher(old, next)
}

// armsOf returns each agent's failed turns with the old version, and with the new.
func armsOf(counts []store.RolloutCount) (old, next stats.Arm) {
	for _, count := range counts {
		unit := stats.Unit{Trials: count.Turns, Events: count.Failed}
		if count.IsNew {
			next = append(next, unit)
		} else {
			old = append(old, unit)
		}
	}
	return old, next
}
