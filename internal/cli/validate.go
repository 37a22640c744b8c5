package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

type validateOptions struct {
	backend
	// find resolves one argument on this machine.
	find func(ctx context.Context, arg string) ([]author.Target, error)

	args        []string
	fix, strict bool
}

func newValidate(s *session) *cobra.Command {
	opts := &validateOptions{backend: s.changer(), find: s.findTargets}
	cmd := &cobra.Command{
		Use:   "validate PATH|NAME...",
		Short: "Check skills against the Agent Skills specification",
		Long: `Check a file, a skill's folder, a folder of skills, or a skill by name.

An error breaks the specification, so other tools may refuse the skill; the command then
exits 1. Advice is only knack's suggestion. knack still loads any skill that it can read.`,
		Args: arity(1, unlimited),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.args = args
			return runValidate(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.fix, "fix", false, "fix headers in place, changing as little as possible")
	cmd.Flags().BoolVar(&opts.strict, "strict", false, "exit 1 on advice too")
	return s.readsSkills(cmd)
}

func runValidate(ctx context.Context, opts *validateOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}

	request := api.ValidateRequest{Fix: opts.fix}
	passed := true
	if client.URL == "" {
		request.Targets, passed = opts.targets(ctx)
	} else {
		at := slices.IndexFunc(opts.args, isSpelledAsPath)
		if at >= 0 {
			return usagef("%s is a path, and a gateway checks skills by name; leave out --server", opts.args[at])
		}
		request.Names = opts.args
	}

	answer, err := api.Validate.Call(ctx, client, api.ValidateInput{Scoped: opts.scope(), Body: request})
	if err != nil {
		return err
	}
	for _, failure := range answer.Failures {
		opts.out.report(failure.Err())
		passed = false
	}

	results := make([]author.Result, len(answer.Skills))
	for i, validated := range answer.Skills {
		results[i] = validated.Result
		results[i].Document = validated.File
		if len(validated.Errors) > 0 || opts.strict && len(validated.Advice) > 0 {
			passed = false
		}
	}

	if opts.out.json {
		err = printJSON(opts.out, results)
	} else if len(results) > 0 {
		printValidations(opts.out, results)
	}
	if err == nil && !passed {
		return errReported
	}
	return err
}

// targets resolves arguments that are paths or names. It prints an error for each that is
// neither, and reports whether all were found.
func (opts *validateOptions) targets(ctx context.Context) (targets []author.Target, complete bool) {
	complete = true
	seen := map[string]bool{}
	for _, arg := range opts.args {
		found, err := opts.find(ctx, arg)
		if err != nil {
			opts.out.report(err)
			complete = false
		}
		for _, target := range found {
			if !seen[target.Path] {
				seen[target.Path] = true
				targets = append(targets, target)
			}
		}
	}
	return targets, complete
}

func printValidations(out *output, results []author.Result) {
	var errs, advice, fixed, fixable int
	for _, r := range results {
		printFindings(out, r.Document, green("fixed"), r.Fixed, false)
		printFindings(out, r.Document, red("error"), r.Errors, true)
		printFindings(out, r.Document, yellow("advice"), r.Advice, true)

		errs += len(r.Errors)
		advice += len(r.Advice)
		fixed += len(r.Fixed)
		if r.Fixable {
			fixable++
		}
	}

	verdict := "valid"
	if errs+advice > 0 {
		verdict = text.Count(errs, "error") + ", " + text.Count(advice, "piece") + " of advice"
	}
	summary := text.Count(len(results), "skill") + " checked: " + verdict
	if fixed > 0 {
		summary += fmt.Sprintf(", %d fixed", fixed)
	}
	if fixable > 0 {
		summary += "; --fix can mend " + text.Count(fixable, "header")
	}
	out.line(bold(summary))
}

func printFindings(out *output, document string, kind span, findings []skill.Finding, withRemedy bool) {
	for _, f := range findings {
		where := fmt.Sprintf("%s:%d: ", out.short(document), f.Line)
		out.line(plain(where), kind, plain(": "+f.Message), dim(" ["+f.Rule+"]"))
		if withRemedy {
			out.line(dim("    → " + f.Remedy))
		}
	}
}
