package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/author/trial/runner"
	"github.com/knack/knack/internal/text"
)

// trialFlags say how a test is run. Every command that can run one has them.
type trialFlags struct {
	runner     string
	model      modelChoice
	judge      string
	judgeModel string
	runs       int
	maxRuns    int
	parallel   int
	timeout    time.Duration
	fresh      bool
}

func (f *trialFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.runner, "runner", runner.Loop,
		"run the cases with this `RUNNER`: "+text.List(runner.Names(), "or"))
	f.model.addFlags(cmd)
	flags.StringVar(&f.judge, "judge", "", "grade prose expectations with this `RUNNER`, instead of --runner")
	flags.StringVar(&f.judgeModel, "judge-model", "", "grade prose expectations with the model of this `NAME`")
	flags.IntVar(&f.runs, "runs", 0, "run each case `N` times in each arm, instead of the case's own number or 3")
	flags.IntVar(&f.maxRuns, "max-runs", trial.DefaultMaxRuns, "refuse a test that takes more than `N` runs")
	flags.IntVar(&f.parallel, "parallel", trial.DefaultParallel, "make `N` runs at once")
	flags.DurationVar(&f.timeout, "timeout", 0, "end a run after this `DURATION`, instead of the case's own or 5m")
	flags.BoolVar(&f.fresh, "fresh", false, "reuse no earlier run")
	completeFlag(cmd, "runner", runner.Names())
	completeFlag(cmd, "judge", runner.Names())
}

func (f *trialFlags) check(given func(flag string) bool) error {
	const mostRuns, mostParallel = 100, 64
	switch {
	case given("runs") && (f.runs < 1 || f.runs > mostRuns):
		return usagef("--runs is a number from 1 to %d", mostRuns)
	case f.parallel < 1 || f.parallel > mostParallel:
		return usagef("--parallel is a number from 1 to %d", mostParallel)
	case f.maxRuns < 1:
		return usagef("--max-runs must be at least 1")
	case given("timeout") && f.timeout <= 0:
		return usagef("--timeout is a duration such as 90s or 10m")
	case f.model.url != "" && f.runner != runner.Loop && f.judge != runner.Loop:
		return usagef("--model-url is for --runner model; %s uses the endpoint in its own settings", f.runner)
	}
	return nil
}

// prepareTrial completes a test with what the flags say, and works out its runs.
func (s *session) prepareTrial(ctx context.Context, f *trialFlags, test trial.Test) (*trial.Plan, error) {
	if err := f.check(s.given); err != nil {
		return nil, err
	}
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	db, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}

	test.Runner, err = s.newRunner(f.runner, f.model)
	if err != nil {
		return nil, err
	}
	judge := cmp.Or(f.judge, f.runner)
	if judge != f.runner || f.judgeModel != "" {
		test.Judge, err = s.newRunner(judge, modelChoice{url: f.model.url, name: f.judgeModel})
		if err != nil {
			return nil, err
		}
	}

	test.Agent = s.agent
	test.Repeats = f.runs
	test.MaxRuns = f.maxRuns
	test.Parallel = f.parallel
	test.Timeout = f.timeout
	test.Fresh = f.fresh
	plan, err := trial.Prepare(ctx, db, test)
	if err != nil {
		return nil, err
	}
	s.warnAll(plan.Warnings)
	return plan, nil
}

func (s *session) newRunner(name string, choice modelChoice) (runner.Runner, error) {
	if name != runner.Loop {
		return runner.New(name, runner.Options{Model: choice.name})
	}
	client, err := s.app.Model(choice.url, choice.name)
	if err != nil {
		return nil, fmt.Errorf("%w\nOr test with a coding agent, as in: --runner %s", err, runner.ClaudeCode)
	}
	return runner.New(name, runner.Options{Client: client})
}

// runTrial says what a plan costs, asks, and runs it.
func (s *session) runTrial(ctx context.Context, plan *trial.Plan) (*trial.Result, error) {
	if err := plan.CheckCap(); err != nil {
		return nil, err
	}
	s.note(describeCost(plan.Cost))
	if plan.Runs > 0 && !s.confirm(ctx, "These use your model, at your cost. Run them?") {
		return nil, errors.New("nothing was run; to run the test without being asked, give --yes")
	}

	result, err := plan.Run(ctx, s.showRuns)
	s.endProgress()
	if errors.Is(err, context.Canceled) {
		s.note("the finished runs are kept; to resume, run the command again without --fresh")
	}
	return result, err
}

// showRuns counts runs on one line of a terminal, and in a log at every tenth of the way.
func (s *session) showRuns(done, total int) {
	const steps = 10
	message := fmt.Sprintf("Finished %d of %s", done, text.Count(total, "run"))
	if s.showsProgress() {
		s.showProgress(message)
	} else if !s.json && total > steps && done > 0 && done*steps/total > (done-1)*steps/total {
		s.note(message)
	}
}

func describeCost(cost trial.Cost) string {
	message := fmt.Sprintf("%s: %s with the runner %s", text.Count(cost.Cases, "case"), text.Count(cost.Runs, "run"),
		cost.Runner)
	if cost.Model != "" {
		message += " (" + cost.Model + ")"
	}
	if cost.Judgments > 0 {
		message += ", and " + text.Count(cost.Judgments, "request") + " to the judge"
	}
	if cost.Reused > 0 {
		message += "; reusing " + text.Count(cost.Reused, "earlier run")
	}
	return message
}
