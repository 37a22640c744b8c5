package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

type reviewOptions struct{ all, revoke, full bool }

func newReview(s *session) *cobra.Command {
	var opts reviewOptions
	cmd := &cobra.Command{
		Use:   "review NAME...|--all",
		Short: "Read an installed skill, and trust it",
		Long: `Show a community skill, the scan's findings, and what has changed since you last
trusted it. If you accept, the model gets it without the untrusted marker, until any
of its files changes. Outside a terminal, accept with --yes.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if opts.all {
				return arity(0, 0)(cmd, args)
			}
			return arity(1, -1)(cmd, args)
		},
		ValidArgsFunction: s.completeNames,
		RunE: s.manage(nil, func(ctx context.Context, m *install.Manager, args []string) error {
			return runReview(ctx, s, m, args, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.all, "all", false, "review every community skill")
	cmd.Flags().BoolVar(&opts.revoke, "revoke", false, "withdraw your trust instead")
	cmd.Flags().BoolVar(&opts.full, "full", false, "show the other files, however long")
	cmd.MarkFlagsMutuallyExclusive("all", "revoke")
	return cmd
}

func runReview(ctx context.Context, s *session, m *install.Manager, names []string, opts reviewOptions) error {
	skills, err := s.toReview(ctx, m, names, opts)
	if err != nil {
		return err
	}
	reviews := make([]*install.Review, len(skills))
	for i, sk := range skills {
		r, err := m.Review(ctx, sk)
		if err != nil {
			return err
		}
		if reviews[i] = r; !s.json {
			printReview(s.output, r, opts.full)
		}
		if !s.confirm(ctx, "Trust "+r.Name+" as it is now?") {
			continue
		}
		if err := m.Accept(ctx, r); err != nil {
			return err
		}
		if !s.json {
			s.line(span{bold, r.Name + ": "}, span{green, "reviewed"})
		}
	}
	if s.json {
		err = printJSON(s.output, reviews)
	}
	if err == nil && slices.ContainsFunc(reviews, func(r *install.Review) bool { return !r.Reviewed }) {
		return errors.New("what was not accepted stays marked as untrusted; outside a terminal, accept with --yes")
	}
	return err
}

// toReview returns the community skills among those named, or among all.
func (s *session) toReview(ctx context.Context, m *install.Manager, names []string, opts reviewOptions) ([]*catalog.Skill, error) {
	view, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	var skills []*catalog.Skill
	if opts.all {
		skills = slices.Clone(view.Skills)
	}
	for _, name := range names {
		sk, err := view.Find(name, catalog.Person)
		switch {
		case err != nil:
		case opts.revoke:
			err = m.Gate.Store.Revoke(ctx, sk.Name)
			s.note("no content of " + sk.Name + " counts as reviewed now")
		case sk.Trust() != catalog.Community:
			s.note(sk.Name + " is " + string(sk.Trust()) + ", and needs no review")
		default:
			skills = append(skills, sk)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(skills, func(sk *catalog.Skill) bool { return sk.Trust() != catalog.Community }), nil
}

func printReview(o *output, r *install.Review, full bool) {
	const mostLines = 300
	o.line(span{bold, r.Name}, span{dim, "  " + o.short(r.Path) + "  " + r.Digest})
	o.block(strings.TrimRight(r.Document, "\n") + "\n")
	o.line(span{bold, "Files: "}, span{plain, strings.Join(r.Files, ", ")})
	if lines := strings.Count(r.Others, "\n"); full || lines <= mostLines && r.Patch == "" {
		o.block(r.Others)
	} else if r.Patch == "" {
		o.line(span{yellow, "You would also trust " + text.Count(lines, "line") + " in the other files; --full shows them."})
	}
	if r.Patch != "" {
		o.line(span{bold, "Since you last trusted it:"})
		o.block(r.Patch)
	}
	o.line(span{bold, "Scan: "}, span{verdictStyles[string(r.Scan.Verdict)], string(r.Scan.Verdict)})
	printScanFindings(o, r.Scan, func(file string) string { return filepath.Join(r.Name, file) })
	printCapabilities(o, r.Scan.Capabilities, true)
}
