package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

// runTrustProject shows the project's reviews, and makes them count if the person agrees. With --revoke they
// stop counting.
func runTrustProject(ctx context.Context, opts *reviewOptions) error {
	project, err := call(ctx, opts.backend, api.GetProjectReviews, opts.scope())
	if err != nil {
		return err
	}
	opts.out.warnAll(project.Damaged)

	wanted := !opts.revoke
	if wanted && !opts.out.json {
		printProjectReviews(opts.out, project)
	}
	if wanted && !project.Trusted && !opts.person.confirm(ctx, "Trust this project's reviews?") {
		return errors.New("the project's reviews still do not count; outside a terminal, accept with --yes")
	}

	if !wanted || !project.Trusted {
		in := api.ProjectTrustInput{Scoped: opts.scope(), Body: api.ProjectTrust{Trusted: wanted}}
		if _, err := call(ctx, opts.backend, api.SetProjectTrust, in); err != nil {
			return err
		}
		project.Trusted = wanted
	}
	return printResult(opts.out, project, printProjectTrust)
}

func printProjectReviews(out *output, project api.ProjectReviews) {
	const shown = 30

	names := make([]string, len(project.Reviews))
	for i, review := range project.Reviews {
		names[i] = review.Name
	}
	if len(names) == 0 {
		out.linef("The project has no reviews yet.")
	} else {
		out.line(bold("Reviewed in the project: "), plain(text.ShortList(slices.Compact(names), shown)))
	}
	out.line(yellow("Its reviews count like your own, even of a skill that scans as dangerous. " +
		"So do those that a later commit, or a branch that you check out, brings."))
}

func printProjectTrust(out *output, project api.ProjectReviews) {
	status := "its reviews no longer count for you"
	if project.Trusted {
		status = "its reviews count for you"
	}
	out.line(bold(out.short(project.Root)+": "), green(status))
}

// acceptForProject records a review for the person and in the project.
func (opts *reviewOptions) acceptForProject(ctx context.Context, in api.AcceptInput) error {
	recorded, err := call(ctx, opts.backend, api.AcceptProjectReview, in)
	if err == nil {
		opts.out.note("commit " + opts.out.short(recorded.File) +
			"; it counts for each teammate who has run: knack review --trust-project")
	}
	return err
}

func revokeProjectReviews(ctx context.Context, opts *reviewOptions) error {
	for _, name := range opts.names {
		if _, err := call(ctx, opts.backend, api.RevokeProjectReview, opts.named(name)); err != nil {
			return err
		}
		opts.out.note("neither you nor the project has a review of " + name + " now; commit the removal")
	}

	if opts.out.json {
		return printJSON(opts.out, []*install.Review{})
	}
	return nil
}
