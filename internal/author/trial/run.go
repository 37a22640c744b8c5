package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/knack/knack/internal/author/trial/runner"
	"github.com/knack/knack/internal/text"
)

// mostFailuresInARow ends a test whose runner or judge is broken or has no quota left, before all is spent.
const mostFailuresInARow = 8

// A tally counts the runs that have ended.
type tally struct {
	mu             sync.Mutex
	done           int
	failuresInARow int
	report         func(done, total int)
}

// Run makes the plan's runs, and stores and returns the result. Each finished run is stored at once, so that the
// same test resumes after ctx is cancelled. Progress may be nil, and is never called twice at once.
func (p *Plan) Run(ctx context.Context, progress func(done, total int)) (*Result, error) {
	if err := p.CheckCap(); err != nil {
		return nil, err
	}

	count := &tally{report: progress}
	if progress != nil && p.Runs > 0 {
		progress(0, p.Runs)
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(p.test.Parallel, DefaultParallel))
	for _, s := range p.slots {
		if !s.reused {
			group.Go(func() error { return p.fill(running, s, count) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	attempts := make([]Attempt, len(p.slots))
	for i, s := range p.slots {
		attempts[i] = s.attempt
	}
	result := p.test.summarize(attempts)
	if result.IsEmpty() {
		return result, nil
	}
	if err := save(ctx, p.db, result, attempts); err != nil {
		return nil, fmt.Errorf("cannot store the result: %w", err)
	}
	return result, nil
}

// fill makes one run, and stores it unless it failed. A failed run is tried again by the next test.
func (p *Plan) fill(ctx context.Context, s *slot, count *tally) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if count.hasGivenUp() {
		s.attempt.Failure = NotRun
		s.attempt.Detail = fmt.Sprintf("%d runs in a row had failed", mostFailuresInARow)
		return nil
	}

	if err := p.test.attempt(ctx, s); err != nil {
		return err
	}
	count.add(s.attempt.Failure, p.Runs)
	if s.attempt.Failure != "" {
		return nil
	}

	content, err := json.Marshal(s.attempt)
	if err != nil {
		return err
	}
	// The run has been paid for, so an interrupt must not lose it.
	return p.db.PutTestRun(context.WithoutCancel(ctx), s.key, string(content), time.Now().Add(-reuseFor))
}

func (t *tally) hasGivenUp() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failuresInARow >= mostFailuresInARow
}

func (t *tally) add(failure runner.Failure, total int) {
	t.mu.Lock()
	defer t.mu.Unlock()

	t.done++
	t.failuresInARow++
	if failure == "" {
		t.failuresInARow = 0
	}
	if t.report != nil {
		t.report(t.done, total)
	}
}

// attempt runs and grades one case in a scratch folder. A failure of the agent or the judge is noted in the
// attempt; an error ends the whole test.
func (t Test) attempt(ctx context.Context, s *slot) error {
	dir, err := newScratch(s.c.Files)
	if err != nil {
		return fmt.Errorf("cannot make a scratch folder for case %s: %w", s.c.ID, err)
	}
	defer dir.remove()

	a := &s.attempt
	a.Transcript, err = t.Runner.Run(ctx, runner.Job{
		Prompt:   s.c.fullPrompt(),
		Dir:      dir.path,
		Skills:   s.skills,
		Timeout:  cmp.Or(t.Timeout, s.c.Timeout, DefaultTimeout),
		MaxTurns: s.c.MaxTurns,
	})
	if failed, ok := errors.AsType[*runner.Error](err); ok && ctx.Err() == nil {
		a.Failure = failed.Failure
		a.Detail = failed.Detail
		return nil
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	a.Loaded = slices.Contains(a.Transcript.Loaded, s.subject)

	a.Grades, err = t.grade(ctx, s.c, outcome{transcript: a.Transcript, dir: dir})
	if err != nil {
		a.Failure = NotGraded
		a.Detail = text.Line(err.Error())
		return ctx.Err()
	}
	a.Score = scoreOf(a.Grades)
	return nil
}

func (t Test) grade(ctx context.Context, c *Case, o outcome) ([]Grade, error) {
	var grades []Grade
	for _, check := range c.Checks {
		passed, err := check.passes(o)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", check.Text, err)
		}
		grades = append(grades, Grade{Text: check.Text, Passed: passed, Weight: check.Weight})
	}
	if len(c.Expectations) == 0 {
		return grades, nil
	}

	judged, err := t.askJudge(ctx, c, o)
	if err != nil {
		return nil, err
	}
	return append(grades, judged...), nil
}

func scoreOf(grades []Grade) float64 {
	var passed, all float64
	for _, g := range grades {
		all += g.Weight
		if g.Passed {
			passed += g.Weight
		}
	}
	if all == 0 {
		return 0
	}
	return passed / all
}
