package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/text"
)

type fleetStatusOptions struct {
	backend
	only string
}

func newFleetStatus(s *session) *cobra.Command {
	opts := &fleetStatusOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show whether each agent's sandbox has its current skills",
		Long: `Show whether each agent's sandbox has its current skills, and count those that are in sync,
pending and failing. With --agent, show only that agent's.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runFleetStatus(ctx, opts)
		}),
	}
	cmd.Flags().StringVar(&opts.only, "only", "", "show only the sandboxes in this `STATE`: in-sync, pending or failing")
	return cmd
}

func runFleetStatus(ctx context.Context, opts *fleetStatusOptions) error {
	only := delivery.Health(opts.only)
	healths := []delivery.Health{delivery.InSync, delivery.Pending, delivery.Failing}
	if opts.given("only") && !slices.Contains(healths, only) {
		return usagef("--only takes in-sync, pending or failing")
	}

	if opts.given("agent") {
		status, err := call(ctx, opts.backend, api.GetSandbox, opts.scope())
		if err != nil {
			return err
		}
		statuses := []delivery.Status{}
		if only == "" || status.Health() == only {
			statuses = append(statuses, status)
		}
		return printResult(opts.out, statuses, printSandboxes)
	}

	in := api.SandboxesInput{Only: only}
	return show(ctx, opts.backend, api.ListSandboxes, in, func(out *output, statuses []delivery.Status) {
		printSandboxes(out, statuses)
		out.note(countSandboxes(statuses, only))
	})
}

// countSandboxes sums up a list of all sandboxes, or of only those with one health.
func countSandboxes(statuses []delivery.Status, only delivery.Health) string {
	if only != "" {
		return text.Number(len(statuses)) + " " + strings.ReplaceAll(string(only), "-", " ")
	}
	if len(statuses) == 0 {
		return "no agent has a sandbox; 'knack agent set ID --sandbox BACKEND' gives one"
	}

	var tally delivery.Tally
	for _, status := range statuses {
		tally.Add(status.Health())
	}
	return fmt.Sprintf("%s in sync, %s pending, %s failing",
		text.Number(tally.InSync), text.Number(tally.Pending), text.Number(tally.Failing))
}

func isFailing(status delivery.Status) bool { return status.Health() == delivery.Failing }

func printSandboxes(out *output, statuses []delivery.Status) {
	agentWidth := 0
	for _, status := range statuses {
		agentWidth = max(agentWidth, len(status.Agent))
	}

	for _, status := range statuses {
		sandbox := pad(status.Backend, len("daytona")) + pad(status.State, len("starting"))
		facts := fmt.Sprintf("  %s; revision %d wanted, %d delivered",
			text.Count(status.Skills, "skill"), status.Wanted, status.Delivered)
		if status.Node != "" {
			facts += "; on " + status.Node
		}
		if !status.Synced.IsZero() {
			facts += "; last synced " + localMinute(status.Synced)
		}
		out.line(bold(pad(status.Agent, agentWidth)), dim(sandbox), deliveryState(status), plain(facts))

		if status.Error != "" {
			out.line(red("  " + status.Error))
		}
		for _, note := range status.Notes {
			out.line(dim("  " + note))
		}
	}
}

func deliveryState(status delivery.Status) span {
	switch {
	case isFailing(status):
		return red("failing")
	case status.Pending:
		return yellow("pending")
	default:
		return green("in sync")
	}
}
