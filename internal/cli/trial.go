package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/text"
)

type testOptions struct {
	session *session
	trialFlags
	skill      string
	against    string
	cases      string
	withOthers bool
	dryRun     bool
	strict     bool
}

func newTest(s *session) *cobra.Command {
	opts := &testOptions{session: s}
	cmd := &cobra.Command{
		Use:   "test NAME|PATH",
		Short: "Measure whether a skill makes an agent better",
		Long: `Run the cases in a skill's evals/evals.json with the skill and without it, and
compare the two case by case. A case is a prompt, and what should come of it:

  {"prompt": "Which port does staging use?", "checks": [{"type": "contains", "value": "4711"}]}

The verdict is helps, hurts, no-effect or inconclusive. The exit code is 1 for hurts.
The runs use your model, so knack says how many it needs and asks first. Finished
runs are kept: after Ctrl-C, the same command resumes.`,
		Args: arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.skill = args[0]
			return runTest(ctx, opts)
		}),
	}

	opts.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&opts.against, "against", "",
		"compare with this `VERSION`: previous, an entry of history, a git revision or a folder")
	flags.StringVar(&opts.cases, "cases", "", "read the cases from the file or folder at this `PATH`")
	flags.BoolVar(&opts.withOthers, "with-others", false, "give both arms the agent's other skills too")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "say how many runs the test takes, and run nothing")
	flags.BoolVar(&opts.strict, "strict", false, "exit 1 unless the verdict is helps and every trigger case passes")
	return cmd
}

func runTest(ctx context.Context, opts *testOptions) error {
	s := opts.session
	test, err := opts.find(ctx)
	if err != nil {
		return err
	}
	plan, err := s.prepareTrial(ctx, &opts.trialFlags, test)
	if err != nil {
		return err
	}
	if opts.dryRun {
		return printResult(s.output, plan.Cost, func(out *output, cost trial.Cost) {
			out.line(plain(describeCost(cost)))
		})
	}

	result, err := s.runTrial(ctx, plan)
	if err != nil {
		return err
	}
	if err := printResult(s.output, result, printTrial); err != nil {
		return err
	}
	return opts.check(result)
}

// find reads the skill, its cases, and the other skills that the test needs.
func (opts *testOptions) find(ctx context.Context) (trial.Test, error) {
	s := opts.session
	finder, err := s.trialFinder(ctx)
	if err != nil {
		return trial.Test{}, err
	}
	found, err := finder.Find(ctx, opts.skill)
	if err != nil {
		return trial.Test{}, err
	}

	test := trial.Test{Skill: found.Subject}
	if err := test.CheckTrust(); err != nil {
		return test, err
	}
	if opts.cases != "" {
		test.Suite, err = trial.CasesAt(found.Name, opts.cases)
	} else {
		test.Suite, err = found.Cases()
	}
	if err != nil {
		return test, err
	}

	inArms := []string{found.Name}
	if opts.against != "" {
		test.Against, err = finder.Against(ctx, found, opts.against)
		if err != nil {
			return test, err
		}
		inArms = append(inArms, test.Against.Name)
	}
	if !opts.withOthers {
		return test, nil
	}

	var leftOut []string
	test.Others, leftOut, err = finder.Others(ctx, inArms...)
	if len(leftOut) > 0 {
		s.warn("left out, as unreviewed or unreadable: " + text.ShortList(leftOut, 5))
	}
	return test, err
}

func (s *session) trialFinder(ctx context.Context) (trial.Finder, error) {
	skills, err := s.catalog(ctx)
	if err != nil {
		return trial.Finder{}, err
	}
	db, err := s.app.Store(ctx)
	return trial.Finder{Catalogs: s.app.Catalogs, Catalog: skills, Store: db, Archives: s.app.Archives}, err
}

// check gives the error that sets the exit code.
func (opts *testOptions) check(r *trial.Result) error {
	switch {
	case r.IsEmpty():
		return errors.New("too many runs failed to measure anything; the same command tries them again")
	case r.Verdict == trial.Hurts:
		return errReported
	case !opts.strict:
		return nil
	case r.Verdict != trial.Helps:
		return fmt.Errorf("the verdict is %s, and --strict asks for helps", r.Verdict)
	case len(misfires(r)) > 0:
		return fmt.Errorf("%s failed, and --strict allows none", text.Count(len(misfires(r)), "trigger case"))
	}
	return nil
}
