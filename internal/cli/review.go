package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

type reviewOptions struct{ all, revoke, full bool }

func newReview(s *session) *cobra.Command {
	var opts reviewOptions
	cmd := &cobra.Command{
		Use:   "review NAME...|--all",
		Short: "Read an installed or withheld skill, and trust it",
		Long: `Show a community skill, the scan's findings, and what has changed since you last
trusted it. If you accept, the model gets it without the untrusted marker, until any
of its files changes. Outside a terminal, accept with --yes.

If a skill of that name is withheld as dangerous, NAME means that skill, and accepting
it gives it to the agent. An admin may also name a registered skill by its ID.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if opts.all {
				return arity(0, 0)(cmd, args)
			}
			return arity(1, -1)(cmd, args)
		},
		ValidArgsFunction: s.completeNames,
		RunE:              s.interruptible(func(ctx context.Context, args []string) error { return runReview(ctx, s, args, opts) }),
	}
	cmd.Flags().BoolVar(&opts.all, "all", false, "review every community or withheld skill")
	cmd.Flags().BoolVar(&opts.revoke, "revoke", false, "withdraw your trust instead")
	cmd.Flags().BoolVar(&opts.full, "full", false, "show the other files, however long")
	cmd.MarkFlagsMutuallyExclusive("all", "revoke")
	return cmd
}

func runReview(ctx context.Context, s *session, names []string, opts reviewOptions) error {
	skills, err := s.toReview(ctx, names, opts)
	if err != nil {
		return err
	}
	reviews := make([]*install.Review, len(skills))
	for i, sk := range skills {
		named := api.NameInput{Scoped: s.scope(), Name: sk.Name}
		r, err := call(ctx, s, api.GetReview, named)
		if err != nil {
			return err
		}
		if reviews[i] = r; !s.json {
			printReview(s.output, r, opts.full)
		}
		if !s.confirm(ctx, "Trust "+r.Name+" as it is now?") {
			continue
		}
		if _, err := call(ctx, s, api.AcceptReview, api.AcceptInput{NameInput: named, Body: api.Seen{Digest: r.Digest}}); err != nil {
			return err
		}
		if r.Reviewed = true; !s.json {
			s.line(span{bold, r.Name + ": "}, span{green, "reviewed"})
		}
	}
	if s.json {
		err = printJSON(s.output, reviews)
	}
	if err == nil && slices.ContainsFunc(reviews, func(r *install.Review) bool { return !r.Reviewed }) {
		return errors.New("what was not accepted stays marked as untrusted, or withheld; outside a terminal, accept with --yes")
	}
	return err
}

// toReview returns the community skills among those named, or among all.
func (s *session) toReview(ctx context.Context, names []string, opts reviewOptions) (skills []api.Unreviewed, err error) {
	if opts.all {
		return call(ctx, s, api.ListReviews, api.ReviewsInput{Scoped: s.scope()})
	}
	for _, name := range names {
		found, err := call(ctx, s, api.ListReviews, api.ReviewsInput{Scoped: s.scope(), Name: cmp.Or(name, " ")})
		switch {
		case err != nil:
		case opts.revoke:
			if _, err = call(ctx, s, api.RevokeReview, api.NameInput{Scoped: s.scope(), Name: found[0].Name}); err == nil {
				s.note("no content of " + found[0].Name + " counts as reviewed now")
			}
		case found[0].Trust != catalog.Community:
			s.note(found[0].Name + " is " + string(found[0].Trust) + ", and needs no review")
		default:
			found[0].Name = name // which may be the ID of one of several registered namesakes
			skills = append(skills, found[0])
		}
		if err != nil {
			return nil, err
		}
	}
	return skills, nil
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
	printSelfRunning(o, r.SelfRunning)
}
