package cli

import (
	"context"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/text"
)

type fleetPullOptions struct {
	backend
	home  string
	watch bool
}

func newFleetPull(s *session) *cobra.Command {
	opts := &fleetPullOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "pull",
		Short: "Fetch the agent's skills from a gateway, from inside its sandbox",
		Long: `Make .knack/skills in the home folder hold exactly the agent's skills. The token in
KNACK_TOKEN decides which agent that is.

Folders that knack did not put there are left alone. Files that the agent added to a skill
stay in the skill, or are moved to .knack-sync/kept. Files that it changed are moved there.`,
		Args: arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			return runFleetPull(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.BoolVar(&opts.watch, "watch", false, "keep running, and pull each change; --json prints a value for each")
	flags.StringVar(&opts.home, "home", "", "pull into this `FOLDER`, instead of the agent's home or yours")
	return cmd
}

func runFleetPull(ctx context.Context, opts *fleetPullOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	_, userHome := app.UserHomes()
	puller := &api.Puller{Client: client, Scoped: opts.scope(), Home: opts.home, UserHome: userHome}
	if opts.watch {
		return keepPulling(ctx, opts.out, puller)
	}

	pulled, err := puller.Pull(ctx)
	if err != nil {
		return err
	}
	return printResult(opts.out, pulled, printPulled)
}

// keepPulling pulls until it is interrupted. It retries after any failure except a refused token.
func keepPulling(ctx context.Context, out *output, puller *api.Puller) error {
	const (
		shortestWait = 250 * time.Millisecond
		longestWait  = 15 * time.Second
	)
	wait := shortestWait
	lastFailure := ""
	// The first pull, and the first after a failure, is printed even if it changes nothing.
	isFirst := true

	for {
		pulled, err := puller.Pull(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // an interrupt is the usual way to end
		}
		if api.IsDenied(err) {
			return err
		}

		if err != nil {
			if err.Error() != lastFailure {
				lastFailure = err.Error()
				out.warn(lastFailure + "; trying again")
			}
			select {
			case <-ctx.Done():
			case <-time.After(wait):
			}
			wait = min(2*wait, longestWait)
			isFirst = true
			continue
		}

		if isFirst || len(pulled.Placed)+len(pulled.Removed) > 0 {
			if err := printResult(out, pulled, printPulled); err != nil {
				return err
			}
			if err := out.flush(); err != nil {
				return err
			}
		}
		wait = shortestWait
		lastFailure = ""
		isFirst = false
	}
}

func printPulled(out *output, pulled api.Pulled) {
	printPaths := func(paths []string, status string) {
		for _, path := range paths {
			out.line(bold(path+": "), green(status))
		}
	}
	printPaths(pulled.SetAside, "moved to .knack-sync/kept")
	printPaths(pulled.Removed, "removed")
	printPaths(pulled.Placed, "placed")

	for _, kept := range pulled.Kept {
		out.line(yellow("kept what the agent wrote: "), plain(filepath.Join(pulled.Path, kept)))
	}
	out.linef("%s has %s, at revision %d.", pulled.Path, text.Count(pulled.Skills, "skill"), pulled.Revision)
}
