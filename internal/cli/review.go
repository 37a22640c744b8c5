package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

type reviewOptions struct {
	backend
	names             []string
	all, revoke, full bool

	project, trustProject bool
}

func newReview(s *session) *cobra.Command {
	opts := &reviewOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "review NAME...|--all|--trust-project",
		Short: "Read a third-party or withheld skill, and mark it as trusted",
		Long: `Show a third-party skill, the scan's findings, and what has changed since you last
trusted it. If you accept, the model gets the skill without the "untrusted" marker, until
any of its files changes. Outside a terminal, accept with --yes.

If a skill with this name is withheld as dangerous, NAME means that skill, and accepting
gives it to the agent. An admin may also name a registered skill by its ID.

With --project the review is also written to knack-reviews in the project, for you to commit.
It counts for a teammate once they have run 'knack review --trust-project'.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if opts.all || opts.trustProject {
				return arity(0, 0)(cmd, args)
			}
			return arity(1, unlimited)(cmd, args)
		},
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.names = args
			return runReview(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.BoolVar(&opts.all, "all", false, "review every unreviewed or withheld skill")
	flags.BoolVar(&opts.revoke, "revoke", false, "withdraw your review instead")
	flags.BoolVar(&opts.full, "full", false, "show all of the skill's files, however long")
	flags.BoolVar(&opts.project, "project", false, "also record the review in the project, or withdraw it there")
	flags.BoolVar(&opts.trustProject, "trust-project", false, "let this project's reviews count like your own")
	cmd.MarkFlagsMutuallyExclusive("all", "revoke")
	cmd.MarkFlagsMutuallyExclusive("trust-project", "all")
	cmd.MarkFlagsMutuallyExclusive("trust-project", "project")
	return cmd
}

func runReview(ctx context.Context, opts *reviewOptions) error {
	switch {
	case opts.trustProject:
		return runTrustProject(ctx, opts)
	case opts.revoke && opts.project:
		return revokeProjectReviews(ctx, opts)
	case opts.revoke:
		return revokeReviews(ctx, opts)
	}

	names, err := opts.unreviewedNames(ctx)
	if err != nil {
		return err
	}

	reviews := make([]*install.Review, len(names))
	allAccepted := true
	for i, name := range names {
		reviews[i], err = opts.review(ctx, name)
		if err != nil {
			return err
		}
		allAccepted = allAccepted && reviews[i].Reviewed
	}

	if opts.out.json {
		if err := printJSON(opts.out, reviews); err != nil {
			return err
		}
	}
	if !allAccepted {
		return errors.New("what was not accepted stays marked as untrusted, or withheld; " +
			"outside a terminal, accept with --yes")
	}
	return nil
}

func revokeReviews(ctx context.Context, opts *reviewOptions) error {
	for _, name := range opts.names {
		found, err := opts.find(ctx, name)
		if err != nil {
			return err
		}
		in := api.RevokeReviewInput{NameInput: opts.named(found.Name)}
		if _, err := call(ctx, opts.backend, api.RevokeReview, in); err != nil {
			return err
		}
		opts.out.note("no content of " + found.Name + " counts as reviewed now")
	}

	if opts.out.json {
		return printJSON(opts.out, []*install.Review{})
	}
	return nil
}

// find looks up one skill, whether or not it needs a review.
func (opts *reviewOptions) find(ctx context.Context, name string) (api.Unreviewed, error) {
	// An empty name would list every unreviewed skill, so it is sent as a name that no skill has.
	in := api.ReviewsInput{Scoped: opts.scope(), Name: cmp.Or(name, " ")}
	found, err := call(ctx, opts.backend, api.ListReviews, in)
	if err != nil {
		return api.Unreviewed{}, err
	}
	if len(found) == 0 {
		return api.Unreviewed{}, fmt.Errorf("no skill is named %.64q", name)
	}
	return found[0], nil
}

// unreviewedNames returns the skills that need a review, among those named or among all.
func (opts *reviewOptions) unreviewedNames(ctx context.Context) ([]string, error) {
	if opts.all && opts.project {
		project, err := call(ctx, opts.backend, api.GetProjectReviews, opts.scope())
		return project.Waiting, err
	}

	var names []string
	if opts.all {
		skills, err := call(ctx, opts.backend, api.ListReviews, api.ReviewsInput{Scoped: opts.scope()})
		if err != nil {
			return nil, err
		}
		for _, found := range skills {
			names = append(names, found.Name)
		}
		return names, nil
	}

	for _, name := range opts.names {
		found, err := opts.find(ctx, name)
		if err != nil {
			return nil, err
		}
		// What is reviewed or official here is neither on a teammate's machine.
		isForTeam := opts.project && found.Trust != catalog.Local
		if found.Trust != catalog.Community && !isForTeam {
			opts.out.note(found.Name + " is " + string(found.Trust) + ", and needs no review")
			continue
		}
		// The name as given may be an ID, which tells registered skills of the same name apart.
		names = append(names, name)
	}
	return names, nil
}

// review shows one skill, and records the review if the person accepts it.
func (opts *reviewOptions) review(ctx context.Context, name string) (*install.Review, error) {
	review, err := call(ctx, opts.backend, api.GetReview, opts.named(name))
	if err != nil {
		return nil, err
	}
	if opts.project && !review.InProject {
		return nil, fmt.Errorf("%s is not one of the project's skills; leave out --project", review.Path)
	}
	if !opts.out.json {
		printReview(opts.out, review, opts.full)
	}
	if !opts.person.confirm(ctx, "Trust "+review.Name+" as it is now?") {
		return review, nil
	}

	seen := api.Seen{Digest: review.Digest, Version: review.Version}
	in := api.AcceptInput{NameInput: opts.named(name), Body: seen}
	if opts.project {
		err = opts.acceptForProject(ctx, in)
	} else {
		_, err = call(ctx, opts.backend, api.AcceptReview, in)
	}
	if err != nil {
		return nil, err
	}
	review.Reviewed = true
	if !opts.out.json {
		opts.out.line(bold(review.Name+": "), green("reviewed"))
	}
	return review, nil
}

func printReview(out *output, review *install.Review, full bool) {
	const mostLines = 300

	out.line(bold(review.Name), dim("  "+out.short(review.Path)+"  "+review.Digest))
	out.block(strings.TrimRight(review.Document, "\n") + "\n")
	out.line(bold("Files: "), plain(strings.Join(review.Files, ", ")))

	lines := strings.Count(review.Others, "\n")
	isFirstReview := review.Patch == ""
	if full || isFirstReview && lines <= mostLines {
		out.block(review.Others)
	} else if isFirstReview {
		amount := text.Count(lines, "line")
		out.line(yellow("You would also trust " + amount + " in the other files; --full shows them."))
	}
	if !isFirstReview {
		out.line(bold("Since you last trusted it:"))
		out.block(review.Patch)
	}

	out.line(bold("Scan: "), verdictSpan(review.Scan.Verdict))
	printScanFindings(out, review.Scan, inFolder(review.Name))
	printCapabilities(out, review.Scan.Capabilities, true)
	printSelfRunning(out, review.SelfRunning)
}
