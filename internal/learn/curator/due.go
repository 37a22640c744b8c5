package curator

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/model"
)

// The jobs that run on a schedule.
const (
	CuratorJob = "curator"
	DistillJob = "distill"
)

// Schedule returns where one of an agent's jobs stands.
func (s *Service) Schedule(ctx context.Context, agent, job string) (Schedule, error) {
	db, err := s.Gates.Database.Peek(ctx)
	if err != nil {
		return Schedule{}, err
	}
	stored, err := db.Schedule(ctx, agent, job)
	if err != nil {
		return Schedule{}, err
	}
	active, err := s.Learning.Activity.Last(ctx, agent)
	if err != nil {
		return Schedule{}, err
	}

	return Schedule{
		Schedule: stored,
		Enabled:  s.Settings.Enabled || job == DistillJob,
		Interval: time.Duration(s.Settings.IntervalHours) * time.Hour,
		Quiet:    time.Duration(s.Settings.MinIdleHours) * time.Hour,
		Active:   active,
	}, nil
}

// Claim records that a job starts now. With ifDue it may instead say why the job must wait.
// Of several processes that claim one due job, only one gets it.
func (s *Service) Claim(ctx context.Context, agent, job string, ifDue bool, opts Options) (wait string, err error) {
	schedule, err := s.Schedule(ctx, agent, job)
	if err != nil {
		return "", err
	}
	if ifDue {
		wait = schedule.Wait(cmp.Or(opts.AsOf, time.Now()))
	}
	// The first look waits too, and is recorded, which starts the first interval.
	if opts.DryRun || wait != "" && wait != FirstLook {
		return wait, nil
	}

	db, err := s.Gates.Database.Store(ctx)
	if err != nil {
		return "", err
	}
	claimed, err := db.Claim(ctx, agent, job, schedule.Last, time.Now())
	if err != nil {
		return "", err
	}
	if ifDue && !claimed && wait == "" {
		wait = "Another process has just taken this turn."
	}
	return wait, nil
}

// A RunRequest asks for a run on an agent's own shelf.
type RunRequest struct {
	Options
	IfDue       bool
	Consolidate bool
	Model       func() (*model.Client, error)
}

// Run can return both a report and an error.
func (s *Service) Run(ctx context.Context, actor gate.Actor, agent string, req RunRequest) (*Report, error) {
	if s.Invalid != nil {
		return nil, s.Invalid
	}
	c, err := s.For(ctx, actor, agent, Choice{OnlyReads: req.DryRun})
	if err != nil {
		return nil, err
	}

	// A run that its digest may refuse counts for the schedule only once it has been made.
	claimsLater := req.Digest != "" && !req.IfDue
	wait, err := s.Claim(ctx, agent, CuratorJob, req.IfDue, Options{AsOf: req.AsOf, DryRun: req.DryRun || claimsLater})
	if err != nil {
		return nil, err
	}
	if wait != "" {
		return c.Skip(wait), nil
	}

	// knack cannot see every use of a folder that clients read, so nothing is archived there unasked.
	req.Propose = req.IfDue && s.Folders.ClientsRead(c.Shelf.Location())
	if req.Consolidate {
		req.Merger = &Merger{Client: req.Model, Taken: func(name string) bool { return s.hasSkill(ctx, agent, name) }}
	}

	report, err := c.Run(ctx, req.Options)
	if req.IfDue && errors.Is(err, ErrBusy) {
		return c.Skip("Another run is at work."), nil
	}
	if claimsLater && err == nil {
		_, err = s.Claim(ctx, agent, CuratorJob, false, req.Options)
	}
	return report, err
}

// hasSkill says yes if it cannot tell.
func (s *Service) hasSkill(ctx context.Context, agent, name string) bool {
	view, err := s.viewOf(ctx, agent)
	return err != nil || view.Has(name)
}
