package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/text"
)

func newProposals(s *session) *cobra.Command {
	var all bool
	list := func(cmd *cobra.Command, args []string) error {
		return s.run(func(ctx context.Context, _ []string) error {
			return listProposals(ctx, s, func(p store.Proposal) bool {
				return (all || p.Status == store.Pending) && (!cmd.Flags().Changed("agent") || p.Agent == s.agent)
			})
		})(cmd, args)
	}
	cmd := &cobra.Command{
		Use:   "proposals",
		Short: "Decide on the skills that agents want to save",
		Long: `An agent's save_skill waits here when it could not ask you. Nothing is written until
you approve, and a proposal for a skill that has changed since is refused.`,
		Example: "  knack proposals\n  knack proposals show 3\n  knack proposals approve 3",
		Args:    arity(0, 0), RunE: list,
	}
	lister := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List those that wait, of every agent or of --agent", Args: arity(0, 0), RunE: list}
	for _, c := range []*cobra.Command{cmd, lister} {
		c.Flags().BoolVarP(&all, "all", "a", false, "include those that have been decided")
	}
	cmd.AddCommand(lister,
		&cobra.Command{Use: "show ID", Short: "Show one as a diff", Args: arity(1, 1), RunE: s.run(func(ctx context.Context, args []string) error {
			return showProposal(ctx, s, args[0])
		})},
		newDecision(s, "approve", "Save what was proposed", store.Approved), newDecision(s, "reject", "Turn it down", store.Rejected))
	return cmd
}

func listProposals(ctx context.Context, s *session, keep func(store.Proposal) bool) error {
	a, err := s.open()
	if err != nil {
		return err
	}
	proposals, err := a.Proposals(ctx, keep)
	switch {
	case err != nil:
		return err
	case s.json:
		return printJSON(s.output, proposals)
	case len(proposals) == 0:
		s.note("no proposal is waiting")
	}
	printProposals(s.output, proposals)
	return nil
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

func proposalID(arg string) (int64, error) {
	id, err := strconv.ParseInt(arg, 10, 64)
	if err != nil {
		return 0, usagef("%.40q is not the number of a proposal; 'knack proposals' lists them", arg)
	}
	return id, nil
}

func showProposal(ctx context.Context, s *session, arg string) error {
	id, err := proposalID(arg)
	if err == nil {
		_, err = s.open()
	}
	if err != nil {
		return err
	}
	p, _, err := s.app.Proposal(ctx, id)
	if err != nil {
		return err
	}
	if s.json {
		return printJSON(s.output, p)
	}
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
	return nil
}

type decision struct {
	ID      int64  `json:"id"`
	Name    string `json:"name,omitempty"`
	Status  string `json:"status"`
	Path    string `json:"path,omitempty"`
	History int64  `json:"history,omitempty"`
	Error   string `json:"error,omitempty"`
}

func newDecision(s *session, verb, short, status string) *cobra.Command {
	return &cobra.Command{Use: verb + " ID...", Short: short, Args: arity(1, -1), RunE: s.run(func(ctx context.Context, args []string) (err error) {
		decisions := make([]decision, len(args))
		for i, arg := range args {
			if decisions[i].ID, err = proposalID(arg); err != nil {
				return err
			}
		}
		if _, err := s.open(); err != nil {
			return err
		}
		for i := range decisions {
			if failed := decide(ctx, s, &decisions[i], status); failed != nil {
				decisions[i].Status, decisions[i].Error, err = "failed", failed.Error(), errReported
				_ = s.flush() // keeps the two streams in order; the last flush tells of a failure
				s.fail(failed)
			}
		}
		if s.json {
			if failed := printJSON(s.output, decisions); failed != nil {
				return failed
			}
		}
		return err
	})}
}

func decide(ctx context.Context, s *session, d *decision, status string) error {
	p, author, err := s.app.Proposal(ctx, d.ID)
	if err != nil {
		return err
	}
	outcome := &learn.Outcome{}
	if d.Name, d.Status = p.Name, status; status == store.Approved {
		outcome, err = author.Approve(ctx, d.ID)
	} else {
		err = author.Reject(ctx, d.ID)
	}
	if err != nil {
		return err
	}
	if d.Path, d.History = outcome.Path, outcome.History; s.json {
		return nil
	}
	s.line(span{bold, p.Name + ": "}, span{green, status}, span{plain, strings.TrimRight("  "+s.short(d.Path), " ")})
	if d.History != 0 {
		for _, note := range p.Notes {
			s.line(span{yellow, "  " + note})
		}
		s.line(span{dim, fmt.Sprintf("To go back: knack undo %d", d.History)})
	}
	return nil
}
