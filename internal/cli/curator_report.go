package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text"
)

type curatorReportOptions struct {
	backend
	tier tierChoice
	id   int64 // 0 for the latest
}

func newCuratorReport(s *session) *cobra.Command {
	opts := &curatorReportOptions{backend: s.backend()}
	return opts.tier.addFlag(&cobra.Command{
		Use:   "report [ID]",
		Short: "Show what a curator run did and why; by default the latest run",
		Args:  arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			id, err := parseOptionalID(args, "a report", "curator status")
			if err != nil {
				return err
			}
			opts.id = id
			return runCuratorReport(ctx, opts)
		}),
	})
}

func runCuratorReport(ctx context.Context, opts *curatorReportOptions) error {
	shelf, err := opts.tier.input(opts.scope())
	if err != nil {
		return err
	}
	return showReport(ctx, opts.backend, api.GetReport, api.ReportInput{ShelfInput: shelf, ID: opts.id})
}

// showReport prints the report that an operation returns, and fails if the report tells of an error.
func showReport[In any](ctx context.Context, b backend, route *api.Route[In, *curator.Report], in In) error {
	report, err := call(ctx, b, route, in)
	if err != nil {
		return err
	}
	if err := printResult(b.out, report, printReport); err != nil {
		return err
	}
	if report.Error != "" {
		return errors.New(report.Error)
	}
	return nil
}

func printReport(out *output, report *curator.Report) {
	hasRun := report.Status != curator.Skipped
	if hasRun {
		printReportTitle(out, report)
	}

	rows := make([]skillRow, len(report.Actions))
	for i, action := range report.Actions {
		rows[i] = skillRow{name: action.Name, tier: action.Action, description: action.Reason}
		if action.NeedsForce {
			rows[i].description += "; --force goes back anyway"
		}
		if action.Status != report.Status || action.Status == curator.Failed {
			rows[i].marks = "[" + action.Status + "] "
		}
	}
	printWholeRows(out, rows)
	if hasRun && len(rows) == 0 {
		out.linef("There is nothing to change.")
	}

	for _, note := range report.Notes {
		if !strings.Contains(report.Error, note) { // the error is printed last
			out.line(yellow(note))
		}
	}
	printReportHints(out, report)
}

// printReportHints says which command comes next.
func printReportHints(out *output, report *curator.Report) {
	if slices.ContainsFunc(report.Actions, func(action *curator.Action) bool { return action.Status == curator.Held }) {
		out.line(dim("To archive the held skills too, add --force"))
	}
	if report.Status == curator.Proposed {
		out.line(dim("To apply this: knack curator run"))
	}
	if report.DryRun && len(report.Changes()) > 0 {
		out.line(dim("To do exactly this, replace --dry-run with --digest " + report.Digest))
	}
	if report.Snapshot != 0 && report.Status != curator.Cancelled {
		out.line(dim(fmt.Sprintf("To go back: knack curator rollback %d", report.Snapshot)))
	}
}

func printReportTitle(out *output, report *curator.Report) {
	title := strings.Replace(report.Kind, "run", "curator run", 1) + " of " + out.short(report.Path)
	if !report.AsOf.IsZero() {
		title += " as of " + report.AsOf.Local().Format(time.DateOnly)
	}
	status := report.Status
	if report.DryRun {
		status = "a dry run"
	}

	counts := fmt.Sprintf(" (%s, %s eligible)", text.Count(report.Skills, "skill"), text.Number(report.Eligible))
	out.line(bold(title+": "+status), dim(counts))
}
