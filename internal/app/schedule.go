package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// The jobs that run on a schedule.
const (
	CuratorJob = "curator"
	DistillJob = "distill"
)

func (a *App) activityFile(agent string) string { return under(a.opts.Home, "activity", agent) }

// Active notes a request, a hook call or a turn, which keeps scheduled jobs away for a while.
func (a *App) Active(agent string) {
	precision := time.Second
	if a.opts.Serving {
		precision = time.Minute
	}
	a.mu.Lock()
	due := time.Since(a.active[agent]).Abs() >= precision
	if due {
		a.active[agent] = time.Now()
	}
	a.mu.Unlock()
	if due && a.Shared() {
		a.background.Go(func() {
			if db, err := a.Store(context.Background()); err == nil {
				_ = db.Trace(context.Background(), agent, store.Activity, time.Now(), false, "") // the next request tries again
			}
		})
	} else if due && a.opts.Home != "" {
		_ = disk.Touch(a.activityFile(agent)) // a home that cannot be written is not curated either
	}
}

// Schedule returns where one of an agent's jobs stands.
func (a *App) Schedule(ctx context.Context, agent, job string) (curator.Schedule, error) {
	settings := a.Config.Curator
	s := curator.Schedule{
		Enabled: settings.Enabled || job == DistillJob, Active: disk.Touched(a.activityFile(agent)),
		Interval: time.Duration(settings.IntervalHours) * time.Hour, Quiet: time.Duration(settings.MinIdleHours) * time.Hour,
	}
	db, err := a.Peek(ctx)
	if err == nil {
		s.Schedule, err = db.Schedule(ctx, agent, job)
	}
	if err == nil && a.Shared() {
		var activity map[string]time.Time
		activity, err = db.Traces(ctx, agent, store.Activity)
		s.Active = activity[""]
	}
	return s, err
}

// Claim takes a job's turn, or with ifDue says why it must wait. Of rivals, one gets it.
func (a *App) Claim(ctx context.Context, agent, job string, ifDue bool, o curator.Options) (wait string, err error) {
	s, err := a.Schedule(ctx, agent, job)
	if ifDue {
		wait = s.Wait(cmp.Or(o.AsOf, time.Now()))
	}
	if err != nil || o.DryRun || wait != "" && wait != curator.FirstLook {
		return wait, err
	}
	db, err := a.Store(ctx)
	if err != nil {
		return "", err
	}
	claimed, err := db.Claim(ctx, agent, job, s.Last, time.Now())
	if ifDue && !claimed {
		wait = cmp.Or(wait, "Another process has just taken this turn.")
	}
	return wait, err
}

// A RunRequest is a run of the curator on an agent's own shelf.
type RunRequest struct {
	curator.Options
	IfDue       bool
	Consolidate bool
	Model       func() (*model.Client, error)
}

// RunCurator can return both a report and an error.
func (a *App) RunCurator(ctx context.Context, actor gate.Actor, agent string, r RunRequest) (*curator.Report, error) {
	c, err := a.Curator(ctx, actor, agent, false, r.DryRun)
	if err = cmp.Or(a.Config.Curator.Check(), err); err != nil {
		return nil, err
	}
	if wait, err := a.Claim(ctx, agent, CuratorJob, r.IfDue, r.Options); err != nil {
		return nil, err
	} else if wait != "" {
		return c.Skip(wait), nil
	}
	if r.Propose = r.IfDue && a.clientsRead(c.Shelf.Location()); r.Consolidate {
		r.Merger = &curator.Merger{Client: r.Model, Taken: func(name string) bool { return a.hasSkill(ctx, agent, name) }}
	}
	report, err := c.Run(ctx, r.Options)
	if r.IfDue && errors.Is(err, curator.ErrBusy) {
		return c.Skip("Another run is at work."), nil
	}
	return report, err
}

// hasSkill is true if it cannot tell.
func (a *App) hasSkill(ctx context.Context, agent, name string) bool {
	c, err := a.Catalog(agent)
	if err != nil {
		return true
	}
	view, err := c.View(ctx)
	return err != nil || view.Has(name)
}

// KeepSchedule runs some agents' jobs whenever they are due. Stop ends that, and waits for
// a change that has begun. Tell hears of each run that did anything.
func (a *App) KeepSchedule(ctx context.Context, agents func() []string, tell func(string)) (stop func()) {
	settings := a.Config.Curator
	pause := min(max(time.Duration(min(settings.IntervalHours, settings.MinIdleHours))*time.Minute, time.Second), 5*time.Minute)
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for wait, last := time.Second, ""; ; wait = pause {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
			for _, agent := range agents() {
				// A fault that lasts is told once.
				if err := a.runDue(ctx, agent, tell); ctx.Err() != nil {
					return
				} else if err != nil && err.Error() != last {
					last = err.Error()
					tell("warning: a scheduled run for " + agent + " failed: " + last)
				}
			}
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}

func (a *App) runDue(ctx context.Context, agent string, tell func(string)) (err error) {
	client := func() (*model.Client, error) { return a.Model("", "") }
	dirs := a.curatedDirs(agent)
	if len(dirs) == 0 || !a.Config.Skills.Enabled {
		return nil
	}
	if a.hasAuthored(dirs[0]) {
		var r *curator.Report
		r, err = a.RunCurator(ctx, gate.Agent(agent), agent, RunRequest{IfDue: true, Consolidate: a.Config.Curator.Consolidate, Model: client})
		if r != nil && len(r.Actions) > 0 {
			tell(fmt.Sprintf("the curator's run has %s, %s; see: knack curator report %d --agent %s", text.Count(len(r.Actions), "action"), r.Status, r.ID, agent))
		}
	}
	if _, records := a.Learning(ctx, agent); a.Config.Learning.Distill && records {
		err = errors.Join(err, a.distillIfDue(ctx, agent, tell))
	}
	return err
}

func (a *App) distillIfDue(ctx context.Context, agent string, tell func(string)) error {
	client, err := a.Model("", "")
	if err != nil {
		return err
	}
	if wait, err := a.Claim(ctx, agent, DistillJob, true, curator.Options{}); err != nil || wait != "" {
		return err
	}
	d, err := a.Distill(ctx, agent, client)
	if len(d.Proposals) > 0 {
		tell("distill has made " + text.Count(len(d.Proposals), "proposal") + "; see: knack proposals")
	}
	if errors.Is(err, learn.ErrTooFewTurns) {
		return nil
	}
	return err
}
