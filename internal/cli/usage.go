package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

type usageOptions struct {
	backend
	unused    bool
	all       bool
	onGateway bool

	fromClients bool
}

func newUsage(s *session) *cobra.Command {
	opts := &usageOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show how often the agent loads each skill",
		Long: `Show how often the agent has loaded each skill, most used first.

A coding agent also reads skills from disk by itself. --from-clients first counts those
loads, from the transcripts of Claude Code, Codex, Gemini CLI and OpenCode on this machine.
It keeps only names, days and counts, and counts nothing twice.

With --all, the loads of all agents are added up by the skill's name.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			opts.onGateway = s.server != ""
			return runUsage(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.unused, "unused", false, "show only the skills that were never loaded")
	cmd.Flags().BoolVar(&opts.all, "all", false, "add up the loads of all agents")
	cmd.Flags().BoolVar(&opts.fromClients, "from-clients", false, "first count the loads in coding agents' transcripts")
	return cmd
}

func runUsage(ctx context.Context, opts *usageOptions) error {
	if opts.all && opts.given("agent") {
		return usagef("give --agent or --all, and not both")
	}
	if opts.fromClients {
		if err := readTranscripts(ctx, opts.backend); err != nil {
			return err
		}
	}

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
	neverLoaded := printUsage(opts.out, uses, opts.all)
	if opts.onGateway && !opts.all && !opts.given("agent") {
		opts.out.note("these are one agent's loads; with an admin token, --all adds up those of every agent")
	}
	if neverLoaded > 0 && !opts.fromClients && !opts.onGateway {
		opts.out.note(text.Count(neverLoaded, "skill") + " never loaded through knack; " +
			"to count what coding agents read from disk by themselves, add --from-clients")
	}
	return nil
}

func fetchUsage(ctx context.Context, opts *usageOptions) ([]*api.Use, error) {
	if !opts.all {
		return call(ctx, opts.backend, api.GetUsage, api.ScopedList{Scoped: opts.scope()})
	}
	return call(ctx, opts.backend, api.GetTotalUsage, api.Paging{})
}

func printUsage(out *output, uses []*api.Use, isTotal bool) (neverLoaded int) {
	withoutTier := "gone"
	if isTotal {
		withoutTier = "other" // an agent's own, or no longer registered
	}

	rows := make([]skillRow, len(uses))
	for i, use := range uses {
		description := "never loaded"
		if use.Loads == 0 {
			neverLoaded++
		} else {
			description = text.Count(int(use.Loads), "load")
			if isTotal {
				description += " by " + text.Count(use.Agents, "agent")
			}
			description += ", last on " + lastUse(use.LastUsed)
		}
		rows[i] = skillRow{name: use.Name, tier: cmp.Or(use.Tier, withoutTier), description: description}
		if use.Tier == "" && len(use.Versions) == 1 && use.Versions[0].Digest == "" {
			rows[i].tier = "other" // only a transcript tells of it, so it may be another project's
		}
	}

	printRows(out, rows)
	return neverLoaded
}

// lastUse leaves out the time of a load from a transcript, of which only the day is kept.
func lastUse(at time.Time) string {
	if at.Equal(at.Truncate(24 * time.Hour)) {
		return at.UTC().Format(time.DateOnly)
	}
	return localMinute(at)
}

func readTranscripts(ctx context.Context, b backend) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	if client.Service == nil {
		return usagef("--from-clients counts for this machine's skills, so it cannot be used with a gateway")
	}
	readings, err := client.Service.ReadTranscripts(ctx, b.scope().Agent)
	if err != nil {
		return err
	}

	var absent []string
	for _, r := range readings {
		for _, problem := range r.Problems {
			b.out.warnAll([]string{problem.Error() + "; the loads in it may be missing"})
		}
		if r.Files == 0 {
			absent = append(absent, r.Title)
			continue
		}
		b.out.note(fmt.Sprintf("%s: %s in %s, %s new",
			r.Title, text.Count(int(r.Loads), "load"), text.Count(r.Files, "file"), text.Number(int(r.New))))
	}
	if len(absent) > 0 {
		b.out.note("found no transcripts of " + text.List(absent, "or"))
	}
	if len(absent) < len(readings) {
		b.out.note("to see what unused skills cost in every prompt, run: knack doctor")
	}
	return nil
}
