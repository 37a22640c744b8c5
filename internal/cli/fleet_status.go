package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/text"
)

func newFleetStatus(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show whether each agent's sandbox has its current skills",
		Long:  "Show whether each agent's sandbox has its current skills. With --agent, show only that agent's.",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runFleetStatus(ctx, s.backend())
		}),
	}
}

func runFleetStatus(ctx context.Context, b backend) error {
	if b.given("agent") {
		status, err := call(ctx, b, api.GetSandbox, b.scope())
		if err != nil {
			return err
		}
		return printResult(b.out, []delivery.Status{status}, printSandboxes)
	}

	return show(ctx, b, api.ListSandboxes, api.Paging{}, func(out *output, statuses []delivery.Status) {
		if len(statuses) == 0 {
			out.note("no agent has a sandbox; 'knack agent set ID --sandbox BACKEND' gives one")
		}
		printSandboxes(out, statuses)
	})
}

func isFailing(status delivery.Status) bool {
	return status.Pending && status.Error != ""
}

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
