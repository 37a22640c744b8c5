package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

type validateOptions struct{ fix, strict bool }

func newValidate(s *session) *cobra.Command {
	var opts validateOptions
	cmd := &cobra.Command{
		Use:   "validate PATH|NAME...",
		Short: "Check skills against the Agent Skills specification",
		Long: `Check a file, a skill's folder, a whole collection, or a skill by name. Errors
break the specification, so other tools may refuse the skill, and exit 1. Advice
is knack's own. Neither keeps knack from loading a skill that it can read.`,
		Args: arity(1, -1),
		RunE: s.run(func(ctx context.Context, args []string) error { return runValidate(ctx, s, args, opts) }),
	}
	cmd.Flags().BoolVar(&opts.fix, "fix", false, "mend headers in place, with the smallest edit")
	cmd.Flags().BoolVar(&opts.strict, "strict", false, "exit 1 on advice too")
	return s.readsSkills(cmd)
}

// targets resolves arguments that are paths or names. It warns of each that is
// neither, and reports whether all were found.
func (s *session) targets(ctx context.Context, args []string) (targets []author.Target, complete bool, err error) {
	if _, err := s.open(); err != nil {
		return nil, false, err
	}
	complete = true
	seen := map[string]bool{}
	for _, arg := range args {
		found, err := s.target(ctx, arg)
		if err != nil {
			s.report(err)
			complete = false
		}
		for _, t := range found {
			if !seen[t.Path] {
				seen[t.Path], targets = true, append(targets, t)
			}
		}
	}
	return targets, complete, nil
}

// target prefers a path, but a bare word whose folder holds no skill is a name.
func (s *session) target(ctx context.Context, arg string) ([]author.Target, error) {
	_, pathErr := os.Lstat(arg)
	if pathErr == nil {
		var targets []author.Target
		if targets, pathErr = author.AtPath(ctx, arg, s.app.Limits()); pathErr == nil {
			return targets, nil
		}
	} else {
		pathErr = fmt.Errorf("cannot read %s: %w", arg, disk.Cause(pathErr))
	}
	if strings.ContainsAny(arg, `/\`) || strings.HasPrefix(arg, ".") {
		return nil, pathErr
	}
	view, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	t, err := author.Named(view, arg)
	switch {
	case err == nil:
		return []author.Target{t}, nil
	case errors.Is(pathErr, os.ErrNotExist):
		return nil, fmt.Errorf("%w, and no such path", err)
	}
	return nil, pathErr
}

func runValidate(ctx context.Context, s *session, args []string, opts validateOptions) error {
	targets, passed, err := s.targets(ctx, args)
	if err != nil {
		return err
	}
	results, errs := make([]author.Result, len(targets)), make([]error, len(targets))
	parallel.Each(len(targets), func(i int) { results[i], errs[i] = author.Check(targets[i], opts.fix) })
	for i, r := range results {
		if errs[i] != nil {
			s.report(errs[i])
		}
		passed = passed && errs[i] == nil && len(r.Errors) == 0 && (!opts.strict || len(r.Advice) == 0)
	}
	if s.json {
		err = printJSON(s.output, results)
	} else if len(results) > 0 {
		printResults(s.output, results)
	}
	if err == nil && !passed {
		return errReported
	}
	return err
}

func printResults(o *output, results []author.Result) {
	var errs, advice, fixed, fixable int
	for _, r := range results {
		printFindings(o, r.Document, span{green, "fixed"}, r.Fixed, false)
		printFindings(o, r.Document, span{red, "error"}, r.Errors, true)
		printFindings(o, r.Document, span{yellow, "advice"}, r.Advice, true)
		errs, advice, fixed = errs+len(r.Errors), advice+len(r.Advice), fixed+len(r.Fixed)
		if r.Fixable {
			fixable++
		}
	}
	summary := fmt.Sprintf("%s checked: %s, %s of advice", text.Count(len(results), "skill"), text.Count(errs, "error"), text.Count(advice, "piece"))
	if errs+advice == 0 {
		summary = text.Count(len(results), "skill") + " checked: valid"
	}
	if fixed > 0 {
		summary += fmt.Sprintf(", %d fixed", fixed)
	}
	if fixable > 0 {
		summary += "; --fix can mend " + text.Count(fixable, "header")
	}
	o.line(span{bold, summary})
}

func printFindings(o *output, document string, kind span, findings []skill.Finding, withRemedy bool) {
	for _, f := range findings {
		o.line(span{plain, fmt.Sprintf("%s:%d: ", o.short(document), f.Line)}, kind, span{plain, ": " + f.Message}, span{dim, " [" + f.Rule + "]"})
		if withRemedy {
			o.line(span{dim, "    → " + f.Remedy})
		}
	}
}
