package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn/curator"
)

type promoteOptions struct {
	backend
	name   string
	force  bool
	dryRun bool
}

func newPromote(s *session) *cobra.Command {
	opts := &promoteOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "promote NAME",
		Short: "Copy an agent's skill into the commons, which agents share",
		Long: `Copy one of the agent's private skills into the commons, with its files, flags and trust.
The copy replaces any skill of that name in the commons. The private skill stays.
Agents read the commons when the setting skills.scope is "layered".`,
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runPromote(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.force, "force", false, "promote the skill whatever the scan finds")
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "show what would change, and change nothing")
	return cmd
}

func runPromote(ctx context.Context, opts *promoteOptions) error {
	in := api.PromoteInput{NameInput: opts.named(opts.name), Force: opts.force, DryRun: opts.dryRun}
	return show(ctx, opts.backend, api.Promote, in, printPromoted)
}

func printPromoted(out *output, change *curator.Change) {
	if change.Unread {
		out.warn("no agent of this home reads the commons yet; for that, run: knack config set skills.scope layered")
	}
	printMoved(out, change)
	if !change.DryRun {
		return
	}

	if change.Patch != "" {
		out.block(change.Patch)
	}
	if change.Blocked {
		out.warn("the scan's verdict would stop it; if the findings are harmless, use --force")
	}
	out.line(dim("This was a dry run, and changed nothing."))
}

// nameOptions are the options of a command that takes one skill's name and no flags.
type nameOptions struct {
	backend
	name string
}

func newForget(s *session) *cobra.Command {
	opts := &nameOptions{backend: s.backend()}
	return &cobra.Command{
		Use:               "forget NAME",
		Short:             "Remove a skill from the commons, and keep agents' own copies",
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runForget(ctx, opts)
		}),
	}
}

func runForget(ctx context.Context, opts *nameOptions) error {
	return show(ctx, opts.backend, api.Forget, api.ForgetInput{NameInput: opts.named(opts.name)}, printMoved)
}

func printMoved(out *output, change *curator.Change) {
	out.line(bold(change.Name+": "), green(change.Status), plain("  "+out.short(change.Path)))
	printLeftBehind(out, change.LeftBehind)
	printScanOf(out, change.Name, change.Scan)
	printUndoHint(out, change.History)
}
