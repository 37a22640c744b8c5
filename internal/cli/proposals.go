package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

func newProposals(s *session) *cobra.Command {
	var all bool
	list := s.run(func(ctx context.Context, _ []string) error {
		in := api.ProposalsInput{All: all}
		takeIf(s.agentGiven, &in.Agent, s.agent)
		return show(ctx, s, api.ListProposals, in, func(proposals []*learn.Proposal) {
			if printProposals(s.output, proposals); len(proposals) == 0 {
				s.note("no proposal is waiting")
			}
		})
	})
	cmd := &cobra.Command{
		Use:   "proposals",
		Short: "Decide on the skills that agents want to save",
		Long: `An agent's save_skill waits here when it could not ask you. Nothing is written until
you approve, and a proposal for a skill that has changed since is refused.`,
		Args: arity(0, 0), RunE: list,
	}
	lister := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List those that wait, of every agent or of --agent", Args: arity(0, 0), RunE: list}
	for _, c := range []*cobra.Command{cmd, lister} {
		c.Flags().BoolVarP(&all, "all", "a", false, "include those that have been decided")
	}
	cmd.AddCommand(lister,
		&cobra.Command{Use: "show ID", Short: "Show one as a diff", Args: arity(1, 1), RunE: s.run(func(ctx context.Context, args []string) error {
			return showProposal(ctx, s, args[0])
		})},
		newDecision(s, "approve", "Save what was proposed", api.Approve), newDecision(s, "reject", "Turn it down", api.Reject))
	return cmd
}

func statusOf(p *learn.Proposal) span {
	if p.Stale {
		return span{yellow, "stale"}
	}
	return span{dim, p.Status}
}

func printProposals(o *output, proposals []*learn.Proposal) {
	for _, p := range proposals {
		o.line(span{bold, fmt.Sprintf("%4d  ", p.ID)}, span{dim, p.Time.Local().Format("2006-01-02 15:04  ")},
			span{plain, p.Action + " " + p.Name}, span{dim, "  by " + p.Agent + ", "}, statusOf(p))
	}
	if len(proposals) > 0 {
		o.line(span{dim, "Read one with: knack proposals show ID"})
	}
}

func proposalID(arg string) (int64, error) { return numberIn([]string{arg}, "a proposal", "proposals") }

func showProposal(ctx context.Context, s *session, arg string) error {
	id, err := proposalID(arg)
	if err != nil {
		return err
	}
	return show(ctx, s, api.GetProposal, api.ProposalInput{ID: id}, func(p *learn.Proposal) { printProposal(s, p) })
}

func printProposal(s *session, p *learn.Proposal) {
	s.line(span{bold, p.Action + " " + p.Name}, span{dim, "  " + s.short(p.Path) + ", by " + p.Agent + ", "}, statusOf(p))
	for line := range strings.Lines(text.Printable(text.Unix(p.Diff))) {
		s.styled(span{map[byte]style{'+': green, '-': red, '@': dim}[line[0]], line})
	}
	for _, note := range p.Notes {
		s.line(span{yellow, note})
	}
	if p.Stale {
		s.line(span{dim, fmt.Sprintf("The skill has changed since, so this cannot be approved. Clear it with: knack proposals reject %d", p.ID)})
	} else if p.Status == store.Pending {
		s.line(span{dim, fmt.Sprintf("Decide with: knack proposals approve %d, or reject %[1]d", p.ID)})
	}
}

func newDecision(s *session, verb, short string, route *api.Route[api.ProposalInput, api.Decision]) *cobra.Command {
	return &cobra.Command{Use: verb + " ID...", Short: short, Args: arity(1, -1), RunE: s.run(func(ctx context.Context, args []string) (err error) {
		decisions := make([]api.Decision, len(args))
		for i, arg := range args {
			if decisions[i].ID, err = proposalID(arg); err != nil {
				return err
			}
		}
		for i, asked := range decisions {
			d, failed := call(ctx, s, route, api.ProposalInput{ID: asked.ID})
			if decisions[i] = d; failed != nil {
				decisions[i], err = api.Decision{ID: asked.ID, Status: "failed", Error: failed.Error()}, errReported
				_ = s.flush() // keeps the two streams in order; the last flush tells of a failure
				s.fail(failed)
			} else if !s.json {
				printDecision(s, d)
			}
		}
		if s.json {
			return cmp.Or(printJSON(s.output, decisions), err)
		}
		return err
	})}
}

func printDecision(s *session, d api.Decision) {
	s.line(span{bold, d.Name + ": "}, span{green, d.Status}, span{plain, strings.TrimRight("  "+s.short(d.Path), " ")})
	for _, note := range d.Notes {
		s.line(span{yellow, "  " + note})
	}
	if d.History != 0 {
		s.line(span{dim, fmt.Sprintf("To go back: knack undo %d", d.History)})
	}
}
