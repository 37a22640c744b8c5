package curator

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/text"
)

// A Scheduler runs the curator and distill in the background, whenever they are due.
type Scheduler struct {
	Service *Service
	// Agents returns the agents whose jobs it runs.
	Agents func() []string
	// Model returns the client of the user's model.
	Model func() (*model.Client, error)
	// Distill has a model propose skills, and returns how many it proposed. It is nil unless that is scheduled.
	Distill func(ctx context.Context, agent string, client *model.Client) (proposals int, err error)
	// Tell hears of each run that did anything, and of each new failure.
	Tell func(message string)
}

// Start returns a function that stops the scheduler, and waits for any change that has begun.
func (s *Scheduler) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { s.loop(ctx) })

	return func() {
		cancel()
		running.Wait()
	}
}

func (s *Scheduler) loop(ctx context.Context) {
	timer := time.NewTimer(time.Second)
	defer timer.Stop()

	lastFailure := "" // so that a failure which lasts is told once
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}

		for _, agent := range s.Agents() {
			err := s.runDue(ctx, agent)
			if ctx.Err() != nil {
				return
			}
			if err != nil && err.Error() != lastFailure {
				lastFailure = err.Error()
				s.Tell("warning: a scheduled run for " + agent + " failed: " + lastFailure)
			}
		}
		timer.Reset(s.pause())
	}
}

// pause is a minute for each hour of the shorter period, from a second up to five minutes.
func (s *Scheduler) pause() time.Duration {
	hours := min(s.Service.Settings.IntervalHours, s.Service.Settings.MinIdleHours)
	return min(max(time.Duration(hours)*time.Minute, time.Second), 5*time.Minute)
}

func (s *Scheduler) runDue(ctx context.Context, agent string) error {
	dirs := s.Service.Folders.Curated(agent)
	if len(dirs) == 0 || !s.Service.Learning.Settings.SkillsEnabled {
		return nil
	}

	var curateErr error
	if s.Service.hasAuthored(dirs[0]) {
		curateErr = s.curateIfDue(ctx, agent)
	}
	return errors.Join(curateErr, s.distillIfDue(ctx, agent))
}

func (s *Scheduler) curateIfDue(ctx context.Context, agent string) error {
	req := RunRequest{IfDue: true, Consolidate: s.Service.Settings.Consolidate, Model: s.Model}
	report, err := s.Service.Run(ctx, gate.Agent(agent), agent, req)
	if report != nil && len(report.Actions) > 0 {
		s.Tell(fmt.Sprintf("the curator's run has %s, %s; see: knack curator report %d --agent %s",
			text.Count(len(report.Actions), "action"), report.Status, report.ID, agent))
	}
	return err
}

func (s *Scheduler) distillIfDue(ctx context.Context, agent string) error {
	if s.Distill == nil {
		return nil
	}
	_, recordsTurns := s.Service.Learning.Switches(ctx, agent)
	if !recordsTurns {
		return nil
	}
	client, err := s.Model()
	if err != nil {
		return err
	}

	const ifDue = true
	wait, err := s.Service.Claim(ctx, agent, DistillJob, ifDue, Options{})
	if err != nil || wait != "" {
		return err
	}

	proposals, err := s.Distill(ctx, agent, client)
	if proposals > 0 {
		s.Tell("distill has made " + text.Count(proposals, "proposal") + "; see: knack proposals")
	}
	if errors.Is(err, learn.ErrTooFewTurns) {
		return nil
	}
	return err
}
