package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/text"
)

func newCurator(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "curator",
		Short: "Archive the skills that an agent wrote and no longer uses",
		Long: `The curator looks after the skills that an agent wrote. It never touches one that you
wrote, edited, installed or pinned, it deletes nothing, and a snapshot comes before each
change. It runs by itself at most weekly, inside 'knack mcp', 'chat' and 'serve'.`,
		Args: arity(0, 0), RunE: curatorStatus(s, new(tierChoice)),
	}
	var tier tierChoice
	cmd.AddCommand(
		tier.addFlag(&cobra.Command{Use: "status", Short: "Show the last run, the next, and what there is to curate", Args: arity(0, 0), RunE: curatorStatus(s, &tier)}),
		newCuratorRun(s), newCuratorReport(s),
		&cobra.Command{Use: "pause", Short: "Stop the agent's scheduled runs", Args: arity(0, 0), RunE: pausing(s, api.Pause)},
		&cobra.Command{Use: "resume", Short: "Let them run again", Args: arity(0, 0), RunE: pausing(s, api.Resume)},
		newBackup(s), newRollback(s),
		&cobra.Command{Use: "settings", Short: "Show the settings", Args: arity(0, 0), RunE: s.run(func(ctx context.Context, _ []string) error { return printCuratorSettings(ctx, s) })},
		acts(hereOnly, everyAgent(concernsAll, newCuratorSet(s))),
	)
	return cmd
}

// A pass is the flags that curator run, curate and rollback share.
type pass struct {
	api.Pass
	tier tierChoice
	asOf string
	day  time.Time // that asOf names
}

func (p *pass) addFlags(cmd *cobra.Command, force string) *cobra.Command {
	cmd.Flags().BoolVar(&p.DryRun, "dry-run", false, "say what it would do, and change nothing")
	cmd.Flags().BoolVar(&p.Force, "force", false, cmp.Or(force, "archive more than half the library, or 20 skills"))
	if force == "" {
		cmd.Flags().StringVar(&p.asOf, "as-of", "", "judge idleness as of the end of this `DATE`, such as 2030-01-31")
	}
	return cmd
}

// curating adapts a command that gives a report.
func (s *session) curating(p *pass, work func(ctx context.Context, in api.ShelfInput, args []string) (*curator.Report, error)) func(*cobra.Command, []string) error {
	return s.interruptible(func(ctx context.Context, args []string) error {
		if day, failed := time.ParseInLocation(time.DateOnly, p.asOf, time.Local); failed == nil {
			p.day = day.AddDate(0, 0, 1).Add(-time.Millisecond)
		} else if p.day, failed = time.Parse(time.RFC3339, p.asOf); failed != nil && p.asOf != "" {
			return usagef("--as-of takes a date such as 2030-01-31, not %.40q", p.asOf)
		}
		s.readOnly = p.DryRun
		shelf, err := p.tier.input(s)
		if err != nil {
			return err
		}
		r, err := work(ctx, shelf, args)
		if err == nil {
			err = printReport(s, r)
		}
		if err == nil && r.Error != "" {
			return errors.New(r.Error)
		}
		return err
	})
}

func newCuratorRun(s *session) *cobra.Command {
	var p pass
	var choice modelChoice
	var consolidate, ifDue bool
	cmd := choice.addFlags(p.addFlags(&cobra.Command{
		Use:   "run",
		Short: "Mark idle skills stale, and archive those idle for longer",
		Long: `Mark the agent's skills stale after 14 idle days and archive them after 30, unless
'curator set' says otherwise. Use this for routine ageing. To clear out near-duplicates,
or to tidy the commons, use 'knack curate'.`,
		Args: arity(0, 0),
	}, ""))
	cmd.RunE = s.curating(&p, func(ctx context.Context, in api.ShelfInput, _ []string) (*curator.Report, error) {
		req := api.RunRequest{Pass: p.Pass, AsOf: p.day, IfDue: ifDue}
		takeIf(cmd.Flags().Changed("consolidate"), &req.Consolidate, &consolidate)
		c, err := s.api()
		switch {
		case err != nil:
			return nil, err
		case c.Service != nil:
			c.Service.Model = func() (*model.Client, error) { return s.model(choice) }
		case choice != modelChoice{}:
			return nil, usagef("a gateway uses its own model; leave out --model-url and --model")
		}
		return api.RunCurator.Call(ctx, c, api.RunInput{Scoped: in.Scoped, Body: &req})
	})
	cmd.Flags().BoolVar(&consolidate, "consolidate", false, "also have your model merge narrow, similar skills")
	cmd.Flags().BoolVar(&ifDue, "if-due", false, "be a scheduled run, and do nothing unless one is due; for cron")
	return cmd
}

func newCuratorReport(s *session) *cobra.Command {
	var p pass
	return p.tier.addFlag(&cobra.Command{
		Use: "report [ID]", Short: "Show what the last run did and why, or an earlier one", Args: arity(0, 1),
		RunE: s.curating(&p, func(ctx context.Context, in api.ShelfInput, args []string) (*curator.Report, error) {
			id, err := numberIn(args, "a report", "curator status")
			if err != nil {
				return nil, err
			}
			return call(ctx, s, api.GetReport, api.ReportInput{ShelfInput: in, ID: id})
		}),
	})
}

func printReport(s *session, r *curator.Report) error {
	if s.json {
		return printJSON(s.output, r)
	}
	if r.Status != curator.Skipped {
		title := fmt.Sprintf("%s of %s", strings.Replace(r.Kind, "run", "curator run", 1), s.short(r.Path))
		if !r.AsOf.IsZero() {
			title += " as of " + r.AsOf.Local().Format(time.DateOnly)
		}
		status := r.Status
		takeIf(r.DryRun, &status, "a dry run")
		s.line(span{bold, title + ": " + status}, span{dim, fmt.Sprintf(" (%s, %s eligible)", text.Count(r.Skills, "skill"), text.Number(r.Eligible))})
	}
	rows := make([]skillRow, len(r.Actions))
	for i, a := range r.Actions {
		if rows[i] = (skillRow{name: a.Name, tier: a.Action, description: a.Reason}); a.Status != r.Status || a.Status == curator.Failed {
			rows[i].marks = "[" + a.Status + "] "
		}
	}
	columns := s.columns
	s.columns = 0 // a reason is not cut short
	printRows(s.output, rows)
	if s.columns = columns; len(rows) == 0 && r.Status != curator.Skipped {
		s.linef("There is nothing to change.")
	}
	for _, note := range r.Notes {
		if !strings.Contains(r.Error, note) {
			s.line(span{yellow, note})
		}
	}
	if r.Snapshot != 0 && r.Status != curator.Cancelled {
		s.line(span{dim, fmt.Sprintf("To go back: knack curator rollback %d", r.Snapshot)})
	}
	return nil
}

func printCuratorSettings(ctx context.Context, s *session) error {
	return show(ctx, s, api.GetCuratorSettings, s.scope(), func(settings config.Curator) {
		for _, setting := range config.Settings {
			if key, ok := strings.CutPrefix(setting.Key, "curator."); ok {
				s.line(span{bold, pad(key, len("archive_after_days"))}, span{plain, pad(setting.Text(&config.Config{Curator: settings}), len("false"))}, span{dim, setting.Doc})
			}
		}
	})
}

func newCuratorSet(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change one, in this machine's config.yaml",
		Args:  arity(2, 2),
		RunE: s.run(func(_ context.Context, args []string) error {
			return runConfigSet(s, "curator."+strings.TrimPrefix(args[0], "curator."), args[1:])
		}),
	}
}
