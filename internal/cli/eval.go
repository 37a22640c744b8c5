package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
)

type evalOptions struct {
	check   bool // --min-hit1 was given
	minHit1 float64
}

func newEval(s *session) *cobra.Command {
	var opts evalOptions
	cmd := &cobra.Command{
		Use:   "eval QUERIES.jsonl|PATH|NAME...",
		Short: "Measure whether search finds the right skills",
		Long: `Search for each query as the model would, and report the scores and each miss.
A file has one case on each line:

  {"query": "cut a new version", "expected": "release", "group": "optional"}

Groups weigh the same. For a skill or a collection, the cases are those in each
skill's evals/evals.json, and it competes with the agent's other skills.`,
		Args: arity(1, -1),
	}
	cmd.RunE = s.run(func(ctx context.Context, args []string) error {
		opts.check = cmd.Flags().Changed("min-hit1")
		return runEval(ctx, s, args, opts)
	})
	cmd.Flags().Float64Var(&opts.minHit1, "min-hit1", 0, "exit 1 if Hit@1 is under this `PERCENT`, or there is a false hit")
	return s.readsSkills(cmd)
}

func runEval(ctx context.Context, s *session, args []string, opts evalOptions) error {
	if !(opts.minHit1 >= 0 && opts.minHit1 <= 100) {
		return usagef("--min-hit1 is a percentage, from 0 to 100")
	}
	c, err := s.catalog(ctx)
	if err != nil {
		return err
	}
	var cases []author.Case
	for _, arg := range args {
		more, folder, err := s.cases(ctx, arg)
		if err == nil && folder != "" {
			c, err = s.app.Catalogs.WithFolder(c, folder)
		}
		if err != nil {
			return err
		}
		cases = append(cases, more...)
	}
	view, err := s.wholeViewOf(ctx, c)
	if err != nil {
		return err
	}
	e, err := author.Evaluate(ctx, view, cases)
	if err != nil {
		return err
	}
	if s.json {
		err = printJSON(s.output, e)
	} else {
		printEvaluation(s.output, e)
	}
	if err != nil || !opts.check {
		return err
	}
	return checkEvaluation(e, opts.minHit1)
}

// checkEvaluation fails on any false hit, which no score counts, so that a description cannot pass
// by matching every query.
func checkEvaluation(e *author.Evaluation, minHit1 float64) error {
	if e.Hit1 < minHit1 {
		return fmt.Errorf("the Hit@1 of %g is under --min-hit1 %g; put the missed queries' words in those skills' descriptions",
			e.Hit1, minHit1)
	}
	if len(e.FalseHits) > 0 {
		return fmt.Errorf("--min-hit1 allows no false hit, and found %d; take those queries' words out of the skills that came first",
			len(e.FalseHits))
	}
	return nil
}

// cases reads one argument. It also returns the folder of the skills that they
// are about, if that was given by path and so may be on no shelf.
func (s *session) cases(ctx context.Context, arg string) (cases []author.Case, folder string, err error) {
	info, statErr := os.Stat(arg)
	if statErr == nil && !info.IsDir() && !layout.IsEntry(info.Name()) || statErr != nil && strings.Contains(filepath.Ext(arg), ".json") {
		owner, folder := author.OwnerOf(arg, s.app.Limits())
		cases, err = author.CasesIn(arg, owner)
		return cases, folder, err
	}
	targets, err := s.target(ctx, arg)
	if err != nil {
		return nil, "", err
	}
	for _, t := range targets {
		own, err := t.Cases()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, "", err
		}
		cases = append(cases, own...)
	}
	if cases == nil {
		return nil, "", fmt.Errorf(`%s has no cases in %s; write some, such as: {"evals": [{"prompt": "what a user would ask"}]}`, arg, author.EvalsFile)
	}
	if statErr == nil {
		if folder = arg; !info.IsDir() {
			folder = filepath.Dir(arg)
		}
	}
	return cases, folder, nil
}

func printEvaluation(o *output, e *author.Evaluation) {
	for _, m := range e.Misses {
		outcome := "nothing matched"
		switch {
		case m.Reason != "":
			outcome = m.Reason
		case m.Rank > 0:
			outcome = fmt.Sprintf("rank %d; %s won", m.Rank, m.Winner)
		case m.Winner != "":
			outcome = fmt.Sprintf("not in the first %d; %s won", author.EvalDepth, m.Winner)
		}
		printMiss(o, "miss ", m, outcome)
	}
	for _, m := range e.FalseHits {
		printMiss(o, "false hit ", m, "came first, and should not")
	}
	if len(e.Misses)+len(e.FalseHits) > 0 {
		o.line()
	}
	rows := []author.Group{{Name: "all", Scores: e.Scores}}
	if len(e.Groups) > 1 {
		rows = append(slices.Clone(e.Groups), rows...)
	}
	width := 0
	for _, g := range rows {
		width = max(width, cells(g.Name))
	}
	o.line(span{dim, pad("", width) + "Queries  Hit@1  Recall@5  Recall@10    MRR"})
	for i, g := range rows {
		row := span{plain, pad(g.Name, width) + fmt.Sprintf("%7d  %5.1f  %8.1f  %9.1f  %5.1f", g.Queries, g.Hit1, g.Recall5, g.Recall10, g.MRR)}
		if i == len(rows)-1 {
			row.style = bold
		}
		o.line(row)
	}
	if e.Negatives > 0 {
		o.linef("%s apart, with %s", text.Count(e.Negatives, "negative case"), text.Count(len(e.FalseHits), "false hit"))
	}
}

func printMiss(o *output, kind string, m author.Miss, outcome string) {
	o.line(span{yellow, kind}, span{bold, m.Expected}, span{plain, ": " + outcome})
	o.line(span{dim, "    " + o.fit(text.Shorten(text.Fold(m.Query), 160), 4)})
}
