package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// A ShelfInput chooses what to curate.
type ShelfInput struct {
	Scoped
	Tier string `query:"tier" enum:"private,commons" doc:"By default, the one that the agent writes. Changing the commons needs an admin."`
}

func (c *Call) curator(ctx context.Context, tier string, onlyReads bool) (*curator.Curator, error) {
	if tier == string(catalog.Private) && c.App.Config.Skills.Scope == config.Shared {
		return nil, fault.Invalidf("skills.scope is shared, so the agent has no private tier; use --tier commons")
	}
	choice := curator.Choice{Commons: tier == string(catalog.Commons), OnlyReads: onlyReads}
	found, err := c.App.Curators.For(ctx, c.Caller.Actor(), c.Agent, choice)
	if err == nil && found.Commons && c.Caller.Role != Admin && (!onlyReads || c.App.Config.Skills.Scope == config.Scoped) {
		_, err = c.Caller.May(Admin, c.Agent)
	}
	return found, err
}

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
}

// The routes of the schedule.
var (
	GetCurator = define(&Route[ShelfInput, CuratorStatus]{
		ID:      "get-curator",
		Method:  "GET",
		Path:    "/api/agents/{agentId}/curator",
		Role:    Owner,
		Summary: "Get the curator's status",
		Handle:  curatorStatus,
	})
	Pause = define(&Route[Scoped, CuratorStatus]{
		ID:      "pause-curator",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/curator/pause",
		Role:    Owner,
		Summary: "Stop its scheduled runs",
		Handle:  pausing(true),
	})
	Resume = define(&Route[Scoped, CuratorStatus]{
		ID:      "resume-curator",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/curator/resume",
		Role:    Owner,
		Summary: "Let them run again",
		Handle:  pausing(false),
	})

	GetCuratorSettings = define(&Route[Scoped, config.Curator]{
		ID:      "get-curator-settings",
		Method:  "GET",
		Path:    "/api/agents/{agentId}/curator/settings",
		Role:    Owner,
		Summary: "Get its settings",
		Handle:  func(_ context.Context, c *Call, _ *Scoped) (config.Curator, error) { return c.App.Config.Curator, nil },
	})
)

func curatorStatus(ctx context.Context, c *Call, in *ShelfInput) (CuratorStatus, error) {
	cur, err := c.curator(ctx, in.Tier, true)
	if err != nil {
		return CuratorStatus{}, err
	}
	l, err := cur.Survey(ctx, time.Now())
	schedule, scheduleErr := c.App.Curators.Schedule(ctx, c.Agent, curator.CuratorJob)
	last, reportErr := cur.Report(ctx, 0)
	snapshots, snapshotErr := cur.Store.Snapshots(ctx, cur.Shelf.Location())
	if err := cmp.Or(err, scheduleErr, reportErr, snapshotErr); err != nil {
		return CuratorStatus{}, err
	}
	status := CuratorStatus{
		c.Agent, cur.Shelf.Location(), schedule.Enabled, schedule.Paused, schedule.Wait(time.Now()), schedule.Next().UTC(), last,
		l.Count(curator.Active), l.Count(curator.Stale), l.Count(curator.Archived), len(l.Eligible()), snapshots, l.Skills, l.Notes,
	}
	if cur.Commons {
		status.Waiting, status.NextRun = "None: the commons never ages.", time.Time{}
	} else if status.Waiting == curator.FirstLook {
		status.Waiting = "Its first interval starts when a server or 'run --if-due' first looks."
	}
	return status, nil
}

func pausing(paused bool) func(context.Context, *Call, *Scoped) (CuratorStatus, error) {
	return func(ctx context.Context, c *Call, in *Scoped) (CuratorStatus, error) {
		g, err := c.App.Gate(ctx)
		if err != nil {
			return CuratorStatus{}, err
		}
		err = g.PauseJob(ctx, c.Caller.Actor(), c.Agent, curator.CuratorJob, paused)
		if err != nil {
			return CuratorStatus{}, err
		}
		return curatorStatus(ctx, c, &ShelfInput{Scoped: *in})
	}
}

// A Pass is what a run, a curate and a rollback all take.
type Pass struct {
	DryRun bool `json:"dryRun,omitempty"`
	Force  bool `json:"force,omitempty"`
}

// A RunInput starts a run, which is always of the shelf that the agent writes.
type RunInput struct {
	Scoped
	Body *RunRequest
}

// A RunRequest is its body.
type RunRequest struct {
	Pass
	AsOf        time.Time `json:"asOf,omitzero"`
	IfDue       bool      `json:"ifDue,omitempty"`
	Consolidate *bool     `json:"consolidate,omitempty"`
}

// A CurateInput starts a curate.
type CurateInput struct {
	ShelfInput
	Body *CurateRequest
}

// A CurateRequest is its body.
type CurateRequest struct {
	Pass
	AsOf  time.Time `json:"asOf,omitzero"`
	Prune bool      `json:"prune,omitempty"`
}

// A SnapshotInput starts a rollback.
type SnapshotInput struct {
	ShelfInput
	Body *SnapshotRequest
}

// A SnapshotRequest is its body.
type SnapshotRequest struct {
	Pass
	Snapshot int64 `json:"snapshot,omitempty" doc:"By default, the latest that no rollback has returned to."`
}

// reported keeps a report that came with an error, and puts the error in it.
func reported(r *curator.Report, err error) (*curator.Report, error) {
	if r == nil || outage.Is(err) {
		return nil, err
	}
	if err != nil {
		r.Error = err.Error()
	}
	return r, nil
}

// The routes that give a report.
var (
	RunCurator = define(&Route[RunInput, *curator.Report]{
		ID:      "run-curator",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/curator/run",
		Role:    Owner,
		Summary: "Age the agent's skills",
		Handle: func(ctx context.Context, c *Call, in *RunInput) (*curator.Report, error) {
			p := orZero(in.Body)
			opts, consolidate := curator.Options{AsOf: p.AsOf, DryRun: p.DryRun, Force: p.Force}, *cmp.Or(p.Consolidate, &c.App.Config.Curator.Consolidate)
			return reported(c.App.Curators.Run(ctx, c.Caller.Actor(), c.Agent, curator.RunRequest{Options: opts, IfDue: p.IfDue, Consolidate: consolidate, Model: c.Model}))
		},
	})
	Curate = define(&Route[CurateInput, *curator.Report]{
		ID:      "curate",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/curator/curate",
		Role:    Owner,
		Summary: "Archive duplicates and decayed skills",
		Handle: func(ctx context.Context, c *Call, in *CurateInput) (*curator.Report, error) {
			p := orZero(in.Body)
			cur, err := c.curator(ctx, in.Tier, p.DryRun)
			if err != nil {
				return nil, err
			}
			return reported(cur.Curate(ctx, curator.Options{AsOf: p.AsOf, DryRun: p.DryRun, Force: p.Force, Prune: p.Prune}))
		},
	})
	RollbackShelf = define(&Route[SnapshotInput, *curator.Report]{
		ID:      "rollback-curator",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/curator/rollback",
		Role:    Owner,
		Summary: "Return to a snapshot",
		Handle:  rollbackShelf,
	})
	GetReport = define(&Route[ReportInput, *curator.Report]{
		ID:      "get-report",
		Method:  "GET",
		Path:    "/api/agents/{agentId}/curator/report",
		Role:    Owner,
		Summary: "Get the last report, or an earlier one",
		Handle: func(ctx context.Context, c *Call, in *ReportInput) (*curator.Report, error) {
			cur, err := c.curator(ctx, in.Tier, true)
			if err != nil {
				return nil, err
			}
			r, err := cur.Report(ctx, in.ID)
			if err == nil && (r == nil || c.Caller.Role != Admin && r.Path != cur.Shelf.Location()) {
				err = Errorf(http.StatusNotFound, "there is no such report for %s; the last 30 are kept", cur.Shelf.Location())
			}
			return r, err
		},
	})
)

// ListReports is the latest first.
var ListReports = define(&Route[ReportsInput, []*curator.Report]{
	ID:      "list-reports",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/curator/reports",
	Role:    Owner,
	Summary: "List the reports that are kept",
	Handle: func(ctx context.Context, c *Call, in *ReportsInput) ([]*curator.Report, error) {
		cur, err := c.curator(ctx, in.Tier, true)
		if err != nil {
			return nil, err
		}
		ids, err := cur.Store.ReportIDs(ctx, cur.Shelf.Location())
		if err != nil {
			return nil, err
		}
		ids, err = pageRanked(c, in.Paging, ids)
		reports := []*curator.Report{}
		for _, id := range ids {
			if r, _ := cur.Report(ctx, id); r != nil { // one that cannot be read says why when it is asked for
				reports = append(reports, r)
			}
		}
		return reports, err
	},
})

// A ReportsInput chooses some of a shelf's reports.
type ReportsInput struct {
	ShelfInput
	Paging
}

// A ReportInput names a report.
type ReportInput struct {
	ShelfInput
	ID int64 `query:"id"`
}

func rollbackShelf(ctx context.Context, c *Call, in *SnapshotInput) (*curator.Report, error) {
	req := orZero(in.Body)
	cur, err := c.curator(ctx, in.Tier, req.DryRun)
	if err != nil {
		return nil, err
	}
	snapshot, err := c.chooseSnapshot(ctx, cur, in.Tier, req.Snapshot)
	if err != nil {
		return nil, err
	}

	if snapshot.Shelf != cur.Shelf.Location() {
		cur, err = c.curator(ctx, string(catalog.Commons), req.DryRun)
		if err != nil {
			return nil, err
		}
	}
	return reported(cur.Rollback(ctx, snapshot, curator.Options{DryRun: req.DryRun, Force: req.Force}))
}

// chooseSnapshot returns the snapshot with an ID, or for 0 the one that the next rollback returns to.
func (c *Call) chooseSnapshot(ctx context.Context, cur *curator.Curator, tier string, id int64) (store.Snapshot, error) {
	snapshots, err := cur.Store.Snapshots(ctx, "")
	if err != nil {
		return store.Snapshot{}, err
	}

	// With no tier named, an admin's rollback also takes back a curate of the commons.
	withCommons := tier == "" && c.Caller.Role == Admin
	snapshots = slices.DeleteFunc(snapshots, func(s store.Snapshot) bool {
		ofCommons := withCommons && s.Shelf == c.App.Config.Commons.Path && (id != 0 || s.Reason != curator.Backup)
		return s.Shelf != cur.Shelf.Location() && !ofCommons
	})

	if id != 0 {
		i := slices.IndexFunc(snapshots, func(s store.Snapshot) bool { return s.ID == id })
		if i < 0 {
			return store.Snapshot{}, fault.NotFoundf("%s has no snapshot %d; 'knack curator status' lists them, "+
				"and --agent names another agent", cur.Shelf.Location(), id)
		}
		return snapshots[i], nil
	}

	if len(snapshots) == 0 {
		return store.Snapshot{}, fault.NotFoundf("there is no snapshot yet; 'knack curator backup' takes one")
	}
	next, found, err := cur.NextRollback(ctx, snapshots)
	if err == nil && !found {
		err = fault.NotFoundf("there is no earlier snapshot to return to; 'knack curator status' lists them all")
	}
	return next, err
}

// A Backup is a snapshot that a person took.
type Backup struct {
	Snapshot int64    `json:"snapshot"`
	Path     string   `json:"path"`
	Skills   int      `json:"skills"`
	Notes    []string `json:"notes"`
}

// TakeBackup is of one shelf.
var TakeBackup = define(&Route[ShelfInput, Backup]{
	ID:      "backup-curator",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/curator/backup",
	Role:    Owner,
	Summary: "Take a snapshot",
	Handle: func(ctx context.Context, c *Call, in *ShelfInput) (Backup, error) {
		cur, err := c.curator(ctx, in.Tier, false)
		if err != nil {
			return Backup{}, err
		}
		id, l, err := cur.Backup(ctx)
		if err != nil {
			return Backup{}, err
		}
		return Backup{id, cur.Shelf.Location(), len(l.Skills), l.Notes}, nil
	},
})
