package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/manifest"
	"github.com/knack/knack/internal/text"
)

type fleetApplyOptions struct {
	backend
	reader  func() (manifest.Reader, error)
	source  string
	dryRun  bool
	request api.ApplyRequest
}

func newFleetApply(s *session) *cobra.Command {
	opts := &fleetApplyOptions{backend: s.backend(), reader: s.fleetReader}
	cmd := &cobra.Command{
		Use:   "apply SOURCE",
		Short: "Make the registry match a repository or folder",
		Long: `Register the skills of a source, and take the groups and assignments of its fleet.yaml.
The source is fetched on this machine, with your git credentials, also with --server.

The plan is shown first, and exactly that is done: all of it or nothing, as one entry
of history. Outside a terminal, accept it with --yes. Nothing is removed without --prune.

Skills from a folder are your own. Those from anywhere else are a third party's, and reach
no sandbox until you review them, with --review or 'knack review'.`,
		Args: arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.source = args[0]
			return runFleetApply(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	request := &opts.request
	flags.BoolVar(&opts.dryRun, "dry-run", false, "show the plan, and change nothing")
	flags.BoolVar(&request.Prune, "prune", false,
		"also remove the skills, assignments and members that the source lacks")
	flags.BoolVar(&request.Review, "review", false, "count this as your review of the source's third-party skills")
	flags.BoolVar(&request.Force, "force", false, "take the skills whatever the scan finds")
	flags.StringVar(&request.Expect, "expect", "",
		"go on only if the plan has this `CHECKSUM`, from an earlier --dry-run")
	return cmd
}

// fleetReader reads sources on this machine, and lets git use the terminal.
func (s *session) fleetReader() (manifest.Reader, error) {
	a, err := s.open()
	if err != nil {
		return manifest.Reader{}, err
	}
	reader, err := a.FleetReader()
	if err != nil {
		return manifest.Reader{}, err
	}

	reader.Fetcher.Interactive = isTerminal(s.stderr) && isTerminal(os.Stdin)
	if s.showsProgress() {
		reader.Fetcher.Progress = s.showProgress
	}
	return reader, nil
}

func runFleetApply(ctx context.Context, opts *fleetApplyOptions) error {
	if opts.given("expect") && opts.request.Expect == "" {
		return usagef("--expect needs the checksum that --dry-run printed")
	}
	reader, err := opts.reader()
	if err != nil {
		return err
	}
	declared, notes, err := reader.Read(ctx, opts.source)
	opts.out.endProgress()
	if err != nil {
		return err
	}
	opts.out.warnAll(notes)

	request := opts.request
	request.Fleet = &declared
	plan, err := call(ctx, opts.backend, api.PlanFleet, api.ApplyInput{Body: request})
	if err != nil {
		return err
	}
	opts.out.warnAll(plan.Warnings)
	warnOfUnreviewed(opts.out, plan)
	if request.Expect != "" && request.Expect != plan.Checksum && !plan.IsEmpty() {
		return errors.Join(printResult(opts.out, plan, printApplyPlan), fleet.ErrPlanChanged)
	}
	if opts.dryRun || plan.IsEmpty() {
		return printResult(opts.out, plan, printUnappliedPlan)
	}

	if !opts.out.json {
		printApplyPlan(opts.out, plan)
	} else if !opts.person.dialogue().Yes {
		return usagef("with --json the plan is not shown first, so give --dry-run or --yes")
	}
	if !opts.person.confirm(ctx, "Make these changes?") {
		return errors.New("nothing was changed; outside a terminal, accept the plan with --yes")
	}
	request.Expect = plan.Checksum
	return show(ctx, opts.backend, api.ApplyFleet, api.ApplyInput{Body: request}, printApplied)
}

func printUnappliedPlan(out *output, plan fleet.ApplyPlan) {
	printApplyPlan(out, plan)
	if !plan.IsEmpty() {
		out.line(dim("To make exactly these changes, give --expect " + plan.Checksum))
	}
}

func printApplyPlan(out *output, plan fleet.ApplyPlan) {
	const mostNamed = 10

	source := out.short(plan.Source)
	if plan.Commit != "" {
		source += fmt.Sprintf(" at %.12s", plan.Commit)
	}
	if plan.IsEmpty() {
		out.linef("Nothing to change for %s", source)
	} else {
		out.linef("To match %s:", source)
	}

	for _, planned := range plan.Skills {
		printPlannedSkill(out, planned)
	}
	if len(plan.NewAgents) > 0 {
		out.line(bold("New agents: "), plain(text.List(plan.NewAgents, "and")))
	}
	for _, setting := range plan.Settings {
		out.line(bold(setting.Label+": "), plain(setting.Before+" → "), green(setting.After))
	}
	if len(plan.Kept) > 0 {
		out.line(dim("Not in the source, and kept without --prune: " + text.ShortList(plan.Kept, mostNamed)))
	}
}

func printPlannedSkill(out *output, planned fleet.PlannedSkill) {
	if planned.Action == fleet.PlanDelete {
		out.line(bold(planned.ID+": "), red(planned.Action))
		return
	}

	out.line(bold(planned.ID+": "), green(planned.Action), dim(" ("+string(planned.Trust)+")"))
	printChanges(out, planned.Files, nil)
	for _, field := range slices.Sorted(maps.Keys(planned.Fields)) {
		change := planned.Fields[field]
		out.line(dim("  "+field+": "), plain(fmt.Sprintf("%.200q → %.200q", change.From, change.To)))
	}
	printScanOf(out, planned.ID, planned.Scan)
	printSelfRunning(out, planned.SelfRunning)
}

func printApplied(out *output, plan fleet.ApplyPlan) {
	out.line(green("Applied: "), plain(plan.Summary()))
	printUndoHint(out, plan.History)
}

// warnOfUnreviewed comes before the question, since an unreviewed update takes a skill out of its sandboxes.
func warnOfUnreviewed(out *output, plan fleet.ApplyPlan) {
	const mostNamed = 10

	var unreviewed []string
	for _, planned := range plan.Skills {
		if planned.Trust == catalog.Community {
			unreviewed = append(unreviewed, planned.ID)
		}
	}
	if len(unreviewed) > 0 {
		out.warn("not reviewed, so marked as untrusted, and sandboxes will have no version of: " +
			text.ShortList(unreviewed, mostNamed) + "; apply with --review, or use 'knack review ID' afterwards")
	}
}
