package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
)

type evalOptions struct {
	session *session
	args    []string
	check   bool // --min-hit1 was given
	minHit1 float64
}

func newEval(s *session) *cobra.Command {
	opts := &evalOptions{session: s}
	cmd := &cobra.Command{
		Use:   "eval QUERIES.jsonl|PATH|NAME...",
		Short: "Measure whether search finds the right skills",
		Long: `Search for each query as the model would, and report the scores and each miss.
A file of queries has one case on each line:

  {"query": "cut a new version", "expected": "release", "group": "optional"}

Each group counts equally in the total. If you name a skill or a folder of skills, the
cases come from each skill's evals/evals.json, and the agent's other skills compete.`,
		Args: arity(1, unlimited),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.args = args
			opts.check = s.given("min-hit1")
			return runEval(ctx, opts)
		}),
	}
	cmd.Flags().Float64Var(&opts.minHit1, "min-hit1", 0,
		"exit 1 if under this `PERCENT` of queries rank their skill first, or on any false hit")
	return s.readsSkills(cmd)
}

func runEval(ctx context.Context, opts *evalOptions) error {
	if math.IsNaN(opts.minHit1) || opts.minHit1 < 0 || opts.minHit1 > 100 {
		return usagef("--min-hit1 is a percentage, from 0 to 100")
	}
	view, cases, err := opts.load(ctx)
	if err != nil {
		return err
	}
	for _, problem := range view.Problems {
		opts.session.warn(problem.String())
	}

	evaluation, err := author.Evaluate(ctx, view, cases)
	if err != nil {
		return err
	}
	if err := printResult(opts.session.output, evaluation, printEvaluation); err != nil {
		return err
	}
	if !opts.check {
		return nil
	}
	return checkEvaluation(evaluation, opts.minHit1)
}

// load returns the cases of all arguments, and the skills to search: the agent's, and any given by path.
func (opts *evalOptions) load(ctx context.Context) (*catalog.View, []author.Case, error) {
	s := opts.session
	skills, err := s.catalog(ctx)
	if err != nil {
		return nil, nil, err
	}

	var all []author.Case
	for _, arg := range opts.args {
		cases, folder, err := s.readCases(ctx, arg)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, cases...)
		if folder == "" {
			continue
		}
		skills, err = s.app.Catalogs.WithFolder(skills, folder)
		if err != nil {
			return nil, nil, err
		}
	}

	view, err := s.viewOf(ctx, skills)
	return view, all, err
}

// readCases reads the cases of one argument. It also returns the folder of the skills that they are
// about, if those were given by path and so may not be among the agent's.
func (s *session) readCases(ctx context.Context, arg string) (cases []author.Case, folder string, err error) {
	info, err := os.Stat(arg)
	exists := err == nil

	isCaseFile := strings.Contains(filepath.Ext(arg), ".json")
	if exists {
		isCaseFile = !info.IsDir() && !layout.IsEntry(info.Name())
	}
	if isCaseFile {
		owner, ownerFolder := author.OwnerOf(arg, s.app.Limits())
		cases, err = author.CasesIn(arg, owner)
		return cases, ownerFolder, err
	}

	cases, err = s.casesOfSkills(ctx, arg)
	switch {
	case err != nil:
		return nil, "", err
	case !exists:
		return cases, "", nil
	case info.IsDir():
		return cases, arg, nil
	default:
		return cases, filepath.Dir(arg), nil
	}
}

func (s *session) casesOfSkills(ctx context.Context, arg string) ([]author.Case, error) {
	targets, err := s.findTargets(ctx, arg)
	if err != nil {
		return nil, err
	}

	var all []author.Case
	for _, target := range targets {
		cases, err := target.Cases()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		all = append(all, cases...)
	}
	if len(all) == 0 {
		const sample = `{"evals": [{"prompt": "what a user would ask"}]}`
		return nil, fmt.Errorf("%s has no cases in %s; write some, such as: %s", arg, author.EvalsFile, sample)
	}
	return all, nil
}

// checkEvaluation fails on any false hit, which no score counts, so that a description cannot pass
// by matching every query.
func checkEvaluation(evaluation *author.Evaluation, minHit1 float64) error {
	if evaluation.Hit1 < minHit1 {
		return fmt.Errorf("the Hit@1 of %g is under --min-hit1 %g; "+
			"put the missed queries' words in those skills' descriptions", evaluation.Hit1, minHit1)
	}
	if len(evaluation.FalseHits) > 0 {
		return fmt.Errorf("--min-hit1 allows no false hit, and found %d; "+
			"take those queries' words out of the skills that came first", len(evaluation.FalseHits))
	}
	return nil
}

func printEvaluation(out *output, evaluation *author.Evaluation) {
	for _, miss := range evaluation.Misses {
		printMiss(out, "miss ", miss, describeMiss(miss))
	}
	for _, miss := range evaluation.FalseHits {
		printMiss(out, "false hit ", miss, "came first, and should not")
	}
	if len(evaluation.Misses)+len(evaluation.FalseHits) > 0 {
		out.line()
	}

	printScores(out, evaluation)
	if evaluation.Negatives > 0 {
		negatives := text.Count(evaluation.Negatives, "negative case")
		out.linef("%s apart, with %s", negatives, text.Count(len(evaluation.FalseHits), "false hit"))
	}
}

func describeMiss(miss author.Miss) string {
	switch {
	case miss.Reason != "":
		return miss.Reason
	case miss.Rank > 0:
		return fmt.Sprintf("rank %d; %s won", miss.Rank, miss.Winner)
	case miss.Winner != "":
		return fmt.Sprintf("not in the first %d; %s won", author.EvalDepth, miss.Winner)
	default:
		return "nothing matched"
	}
}

func printMiss(out *output, kind string, miss author.Miss, outcome string) {
	const indent = "    "
	query := text.Shorten(text.Fold(miss.Query), 160)
	out.line(yellow(kind), bold(miss.Expected), plain(": "+outcome))
	out.line(dim(indent + out.fit(query, len(indent))))
}

func printScores(out *output, evaluation *author.Evaluation) {
	total := author.Group{Name: "all", Scores: evaluation.Scores}
	var groups []author.Group
	if len(evaluation.Groups) > 1 {
		groups = evaluation.Groups
	}

	nameWidth := cells(total.Name)
	for _, group := range groups {
		nameWidth = max(nameWidth, cells(group.Name))
	}
	format := func(g author.Group) string {
		return fmt.Sprintf("%s%7d  %5.1f  %8.1f  %9.1f  %5.1f",
			pad(g.Name, nameWidth), g.Queries, g.Hit1, g.Recall5, g.Recall10, g.MRR)
	}

	out.line(dim(pad("", nameWidth) + "Queries  Hit@1  Recall@5  Recall@10    MRR"))
	for _, group := range groups {
		out.line(plain(format(group)))
	}
	out.line(bold(format(total)))
}
