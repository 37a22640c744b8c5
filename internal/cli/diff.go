package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
)

type diffOptions struct {
	backend
	name  string
	local bool
	where placement
}

func newDiff(s *session) *cobra.Command {
	opts := &diffOptions{backend: s.reader()}
	cmd := &cobra.Command{
		Use:               "diff NAME",
		Short:             "Show your edits to a skill, and what an update would change",
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runDiff(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.local, "local", false, "show only your edits")
	return opts.where.addFlags(cmd)
}

func runDiff(ctx context.Context, opts *diffOptions) error {
	result, err := call(ctx, opts.backend, api.GetDiff, api.DiffInput{
		NameInput: opts.named(opts.name),
		Local:     opts.local,
		Global:    opts.where.global,
		Library:   opts.where.library,
	})
	if err != nil {
		return err
	}

	out := opts.out
	for _, warning := range result.Warnings {
		out.warn(result.Name + ": " + warning)
	}
	if result.UpdateError != "" {
		out.note(result.Name + ": " + result.UpdateError)
	}

	failed := result.Status == install.Failed
	if out.json {
		err = printJSON(out, result.Diff)
	} else {
		printPatch(out, "Your edits", result.Local)
		if !opts.local && !failed {
			printPatch(out, "What an update brings", result.Update)
		}
	}
	if err == nil && failed {
		return errReported
	}
	return err
}

func printPatch(out *output, title string, p api.Patch) {
	if p.Patch == "" {
		out.line(bold(title+": "), plain("none"))
		return
	}
	out.line(bold(title + ":"))
	printChanges(out, nil, p.Adds)
	out.block(p.Patch)
}
