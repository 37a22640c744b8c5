package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

type usageOptions struct {
	backend
	unused    bool
	all       bool
	onGateway bool
}

func newUsage(s *session) *cobra.Command {
	opts := &usageOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show how often the agent loads each skill",
		Long: `Show how often the agent has loaded each skill through knack, most used first.
Skills that a coding agent reads from disk by itself are counted only after
'knack connect claude-code --hooks'.

With --all, the loads of all agents are added up by the skill's name.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			opts.onGateway = s.server != ""
			return runUsage(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.unused, "unused", false, "show only the skills that were never loaded")
	cmd.Flags().BoolVar(&opts.all, "all", false, "add up the loads of all agents")
	return cmd
}

func runUsage(ctx context.Context, opts *usageOptions) error {
	uses, err := fetchUsage(ctx, opts)
	if err != nil {
		return err
	}
	if opts.unused {
		uses = slices.DeleteFunc(uses, func(use *api.Use) bool { return use.Loads > 0 })
	}

	if opts.out.json {
		return printJSONList(opts.out, uses)
	}
	printUsage(opts.out, uses, opts.all)
	if opts.onGateway && !opts.all && !opts.given("agent") {
		opts.out.note("these are one agent's loads; with an admin token, --all adds up those of every agent")
	}
	return nil
}

func fetchUsage(ctx context.Context, opts *usageOptions) ([]*api.Use, error) {
	if !opts.all {
		return call(ctx, opts.backend, api.GetUsage, api.ScopedList{Scoped: opts.scope()})
	}
	if opts.given("agent") {
		return nil, usagef("give --agent or --all, and not both")
	}
	return call(ctx, opts.backend, api.GetTotalUsage, api.Paging{})
}

func printUsage(out *output, uses []*api.Use, isTotal bool) {
	withoutTier := "gone"
	if isTotal {
		withoutTier = "other" // an agent's own, or no longer registered
	}

	rows := make([]skillRow, len(uses))
	neverLoaded := 0
	for i, use := range uses {
		description := "never loaded"
		if use.Loads == 0 {
			neverLoaded++
		} else {
			description = text.Count(int(use.Loads), "load")
			if isTotal {
				description += " by " + text.Count(use.Agents, "agent")
			}
			description += ", last on " + localMinute(use.LastUsed)
		}
		rows[i] = skillRow{name: use.Name, tier: cmp.Or(use.Tier, withoutTier), description: description}
	}

	printRows(out, rows)
	if neverLoaded > 0 {
		out.note(text.Count(neverLoaded, "skill") + " never loaded through knack; " +
			"what a client reads from disk by itself is counted only with 'connect --hooks'")
	}
}
