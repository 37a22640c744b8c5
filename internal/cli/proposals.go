package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

type proposalsListOptions struct {
	backend
	all bool
}

func newProposals(s *session) *cobra.Command {
	list := newProposalsList(s)
	cmd := &cobra.Command{
		Use:   "proposals",
		Short: "Approve or reject the skills that agents want to save",
		Long: `When an agent wants to save a skill and cannot ask you, the change waits as a proposal.
Nothing is written until you approve it. A proposal cannot be approved if its skill has
changed since.`,
		Args: arity(0, 0),
		RunE: list.RunE,
	}
	cmd.Flags().AddFlagSet(list.Flags())
	cmd.AddCommand(list, newProposalsShow(s), newProposalsApprove(s), newProposalsReject(s))
	return cmd
}

func newProposalsList(s *session) *cobra.Command {
	opts := &proposalsListOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List waiting proposals, from every agent or from --agent",
		Args:    arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runProposalsList(ctx, opts)
		}),
	}
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "include approved and rejected proposals")
	return cmd
}

func runProposalsList(ctx context.Context, opts *proposalsListOptions) error {
	in := api.ProposalsInput{Agent: opts.givenAgent(), All: opts.all}
	return show(ctx, opts.backend, api.ListProposals, in, func(out *output, proposals []*learn.Proposal) {
		if len(proposals) == 0 {
			out.note("no proposal is waiting")
		}
		printProposals(out, proposals)
	})
}

func printProposals(out *output, proposals []*learn.Proposal) {
	for _, proposal := range proposals {
		out.line(
			bold(fmt.Sprintf("%4d  ", proposal.ID)),
			dim(localMinute(proposal.Time)+"  "),
			plain(proposal.Action+" "+proposal.Name),
			dim("  by "+proposal.Agent+", "),
			proposalStatus(proposal),
		)
	}
	if len(proposals) > 0 {
		out.line(dim("Read one with: knack proposals show ID"))
	}
}

func proposalStatus(proposal *learn.Proposal) span {
	if proposal.Stale {
		return yellow("stale")
	}
	return dim(proposal.Status)
}

// proposalOptions are the options of the commands that take proposals' IDs.
type proposalOptions struct {
	backend
	args   []string
	tester *changeTester // nil unless the command approves
}

func (opts *proposalOptions) parseIDs() ([]int64, error) {
	ids := make([]int64, len(opts.args))
	for i, arg := range opts.args {
		id, err := parseID(arg, "a proposal", "proposals")
		if err != nil {
			return nil, err
		}
		ids[i] = id
	}
	return ids, nil
}

func newProposalsShow(s *session) *cobra.Command {
	opts := &proposalOptions{backend: s.backend()}
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show a proposal as a diff",
		Args:  arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.args = args
			return runProposalsShow(ctx, opts)
		}),
	}
}

func runProposalsShow(ctx context.Context, opts *proposalOptions) error {
	ids, err := opts.parseIDs()
	if err != nil {
		return err
	}
	return show(ctx, opts.backend, api.GetProposal, api.ProposalInput{ID: ids[0]}, printProposal)
}

func printProposal(out *output, proposal *learn.Proposal) {
	origin := "  " + out.short(proposal.Path) + ", by " + proposal.Agent + ", "
	out.line(bold(proposal.Action+" "+proposal.Name), dim(origin), proposalStatus(proposal))

	for line := range strings.Lines(text.Printable(text.Unix(proposal.Diff))) {
		out.sourceLine(diffLine(line))
	}
	for _, note := range proposal.Notes {
		out.line(yellow(note))
	}

	if proposal.Stale {
		out.line(dim(fmt.Sprintf("The skill has changed since, so this cannot be approved. "+
			"Clear it with: knack proposals reject %d", proposal.ID)))
	} else if proposal.Status == store.Pending {
		out.line(dim(fmt.Sprintf("Decide with: knack proposals approve %d, or reject %[1]d", proposal.ID)))
	}
}

// diffLine colours a line of a unified diff. The line must not be empty.
func diffLine(line string) span {
	switch line[0] {
	case '+':
		return green(line)
	case '-':
		return red(line)
	case '@':
		return dim(line)
	default:
		return plain(line)
	}
}

func newProposalsApprove(s *session) *cobra.Command {
	opts := &proposalOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "approve ID...",
		Short: "Approve proposals, and save their skills",
		Args:  arity(1, unlimited),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.args = args
			if err := opts.tester.checkFlags(); err != nil {
				return err
			}
			return runDecide(ctx, opts, api.Approve)
		}),
	}
	opts.tester = newChangeTester(s, cmd)
	return cmd
}

func newProposalsReject(s *session) *cobra.Command {
	opts := &proposalOptions{backend: s.backend()}
	return &cobra.Command{
		Use:   "reject ID...",
		Short: "Reject proposals",
		Args:  arity(1, unlimited),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.args = args
			return runDecide(ctx, opts, api.Reject)
		}),
	}
}

// runDecide approves or rejects each proposal, and goes on after a failure.
func runDecide(ctx context.Context, opts *proposalOptions, decide *api.Route[api.ProposalInput, api.Decision]) error {
	ids, err := opts.parseIDs()
	if err != nil {
		return err
	}

	out := opts.out
	decisions := make([]api.Decision, len(ids))
	anyFailed := false
	for i, id := range ids {
		decision, err := opts.decide(ctx, decide, id)
		if err != nil {
			decisions[i] = api.Decision{ID: id, Status: "failed", Error: err.Error()}
			anyFailed = true
			_ = out.flush() // keeps the two streams in order; the last flush reports a failure
			out.fail(err)
			continue
		}

		decisions[i] = decision
		if !out.json {
			printDecision(out, decision)
		}
	}

	if out.json {
		if err := printJSON(out, decisions); err != nil {
			return err
		}
	}
	if anyFailed {
		return errReported
	}
	return nil
}

func (opts *proposalOptions) decide(
	ctx context.Context, route *api.Route[api.ProposalInput, api.Decision], id int64,
) (api.Decision, error) {
	if opts.tester != nil && opts.tester.wanted {
		if err := opts.tester.vetProposal(ctx, opts.backend, id); err != nil {
			return api.Decision{}, err
		}
	}
	return call(ctx, opts.backend, route, api.ProposalInput{ID: id})
}

func printDecision(out *output, decision api.Decision) {
	path := strings.TrimRight("  "+out.short(decision.Path), " ")
	out.line(bold(decision.Name+": "), green(decision.Status), plain(path))
	for _, note := range decision.Notes {
		out.line(yellow("  " + note))
	}
	printUndoHint(out, decision.History)
}
