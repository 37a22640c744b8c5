package api

import (
	"context"
	"time"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/storage/store"
)

// A CuratorStatus is where an agent's shelf and schedule stand.
type CuratorStatus struct {
	Agent     string           `json:"agentId"`
	Path      string           `json:"path"`
	Enabled   bool             `json:"enabled"`
	Paused    bool             `json:"paused"`
	Waiting   string           `json:"waiting,omitempty"` // why no run is due now
	NextRun   time.Time        `json:"nextRun,omitzero"`  // at the earliest
	LastRun   *curator.Report  `json:"lastRun,omitempty"`
	Active    int              `json:"active"`
	Stale     int              `json:"stale"`
	Archived  int              `json:"archived"`
	Eligible  int              `json:"eligible"`
	Snapshots []store.Snapshot `json:"snapshots"`
	Skills    []*curator.Skill `json:"skills"`
	Notes     []string         `json:"notes"`

	PausedByAdmin bool `json:"pausedByAdmin,omitempty" doc:"Only an admin can resume or run the curator."`
	Commons       bool `json:"commons,omitempty" doc:"The skills are those of the commons, which never age."`
}

// GetCurator returns the state of an agent's skills, snapshots and curator schedule.
var GetCurator = define(&Route[ShelfInput, CuratorStatus]{
	ID:      "get-curator",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/curator",
	Role:    Owner,
	Summary: "Get the curator's status",
	Handle:  getCurator,
})

func getCurator(ctx context.Context, c *Call, in *ShelfInput) (CuratorStatus, error) {
	cur, err := c.curator(ctx, in.Tier, true)
	if err != nil {
		return CuratorStatus{}, err
	}
	library, err := cur.Survey(ctx, time.Now())
	if err != nil {
		return CuratorStatus{}, err
	}
	schedule, err := c.App.Curators.Schedule(ctx, c.Agent, curator.CuratorJob)
	if err != nil {
		return CuratorStatus{}, err
	}
	lastRun, err := cur.Report(ctx, 0)
	if err != nil {
		return CuratorStatus{}, err
	}
	snapshots, err := cur.Store.Snapshots(ctx, cur.Shelf.Location())
	if err != nil {
		return CuratorStatus{}, err
	}

	pausedByAdmin, err := cur.Store.IsPausedByAdmin(ctx, c.Agent, curator.CuratorJob)
	if err != nil {
		return CuratorStatus{}, err
	}

	status := CuratorStatus{
		Agent:     c.Agent,
		Path:      cur.Shelf.Location(),
		Enabled:   schedule.Enabled,
		Paused:    schedule.Paused,
		Waiting:   schedule.Wait(time.Now()),
		NextRun:   schedule.Next().UTC(),
		LastRun:   lastRun,
		Active:    library.Count(curator.Active),
		Stale:     library.Count(curator.Stale),
		Archived:  library.Count(curator.Archived),
		Eligible:  len(library.Eligible()),
		Snapshots: snapshots,
		Skills:    library.Skills,
		Notes:     library.Notes,

		PausedByAdmin: pausedByAdmin,
		Commons:       cur.Commons,
	}
	if pausedByAdmin && c.Caller.Role != Admin {
		status.Waiting = "An admin has paused it, so only an admin can resume it."
	}
	if cur.Commons {
		status.Waiting = "None: the commons never ages."
		status.NextRun = time.Time{}
	} else if status.Waiting == curator.FirstLook {
		status.Waiting = "Its first interval starts when a server or 'run --if-due' first looks."
	}
	return status, nil
}

// Pause stops the curator's scheduled runs for an agent.
var Pause = define(&Route[Scoped, CuratorStatus]{
	ID:      "pause-curator",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/curator/pause",
	Role:    Owner,
	Summary: "Pause the curator's scheduled runs",
	Handle:  pauseCurator,
})

func pauseCurator(ctx context.Context, c *Call, _ *Scoped) (CuratorStatus, error) {
	return c.setCuratorPaused(ctx, true)
}

// Resume lets the curator's scheduled runs for an agent start again.
var Resume = define(&Route[Scoped, CuratorStatus]{
	ID:      "resume-curator",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/curator/resume",
	Role:    Owner,
	Summary: "Resume the curator's scheduled runs",
	Handle:  resumeCurator,
})

func resumeCurator(ctx context.Context, c *Call, _ *Scoped) (CuratorStatus, error) {
	return c.setCuratorPaused(ctx, false)
}

func (c *Call) setCuratorPaused(ctx context.Context, paused bool) (CuratorStatus, error) {
	g, err := c.App.Gate(ctx)
	if err != nil {
		return CuratorStatus{}, err
	}
	err = g.PauseJob(ctx, c.Caller.Actor(), c.Agent, curator.CuratorJob, paused)
	if err != nil {
		return CuratorStatus{}, err
	}
	return getCurator(ctx, c, &ShelfInput{})
}

// GetCuratorSettings returns the curator's part of the configuration.
var GetCuratorSettings = define(&Route[Scoped, config.Curator]{
	ID:      "get-curator-settings",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/curator/settings",
	Role:    Owner,
	Summary: "Get the curator's settings",
	Handle:  getCuratorSettings,
})

func getCuratorSettings(_ context.Context, c *Call, _ *Scoped) (config.Curator, error) {
	return c.App.Config.Curator, nil
}
