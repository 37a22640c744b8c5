package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/config"
	"github.com/knack/knack/internal/curator"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/text"
)

func newCurator(s *session) *cobra.Command {
	status := s.run(func(ctx context.Context, _ []string) error { return runCuratorStatus(ctx, s) })
	cmd := &cobra.Command{
		Use:   "curator",
		Short: "Archive the skills that an agent wrote and no longer uses",
		Long: `The curator looks after the skills that an agent wrote. It never touches one that you
wrote, edited, installed or pinned, it deletes nothing, and a snapshot comes before each
change. It runs by itself at most weekly, inside 'knack mcp' and 'knack chat'.`,
		Example: "  knack curator run --dry-run\n  knack curator rollback\n  knack curator set archive_after_days 45",
		Args:    arity(0, 0), RunE: status,
	}
	cmd.AddCommand(
		&cobra.Command{Use: "status", Short: "Show the last run, the next, and what there is to curate", Args: arity(0, 0), RunE: status},
		newCuratorRun(s), newCuratorReport(s),
		newPause(s, "pause", "Stop the agent's scheduled runs", true), newPause(s, "resume", "Let them run again", false),
		newBackup(s), newRollback(s),
		&cobra.Command{Use: "settings", Short: "Show the settings", Args: arity(0, 0), RunE: s.run(func(context.Context, []string) error { return printCuratorSettings(s) })},
		&cobra.Command{Use: "set KEY VALUE", Short: "Change one", Args: arity(2, 2), RunE: s.run(func(_ context.Context, args []string) error {
			return runConfigSet(s, "curator."+strings.TrimPrefix(args[0], "curator."), args[1:])
		})})
	return cmd
}

// A pass is the flags that curator run, curate and rollback share.
type pass struct {
	curator.Options
	asOf string
}

func (p *pass) addFlags(cmd *cobra.Command, force string) *cobra.Command {
	cmd.Flags().BoolVar(&p.DryRun, "dry-run", false, "say what it would do, and change nothing")
	cmd.Flags().BoolVar(&p.Force, "force", false, cmp.Or(force, "archive more than half the library, or 20 skills"))
	if force == "" {
		cmd.Flags().StringVar(&p.asOf, "as-of", "", "judge idleness as of the end of this `DATE`, such as 2030-01-31")
	}
	return cmd
}

// curating adapts a command that gives a report. An interrupt ends it before its changes
// or after them.
func (s *session) curating(p *pass, work func(context.Context, []string) (*curator.Report, error)) func(*cobra.Command, []string) error {
	return s.run(func(ctx context.Context, args []string) (err error) {
		if day, failed := time.ParseInLocation(time.DateOnly, p.asOf, time.Local); failed == nil {
			p.AsOf = day.AddDate(0, 0, 1).Add(-time.Millisecond)
		} else if p.AsOf, failed = time.Parse(time.RFC3339, p.asOf); failed != nil && p.asOf != "" {
			return usagef("--as-of takes a date such as 2030-01-31, not %.40q", p.asOf)
		}
		s.readOnly = p.DryRun
		if _, err := s.open(); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		defer collectLess()()
		r, err := work(ctx, args)
		if r == nil {
			return err
		}
		return cmp.Or(err, printReport(s, r))
	})
}

func newCuratorRun(s *session) *cobra.Command {
	var p pass
	var choice modelChoice
	var request app.RunRequest
	cmd := choice.addFlags(p.addFlags(&cobra.Command{
		Use:   "run",
		Short: "Mark idle skills stale, and archive those idle for longer",
		Long: `Mark the agent's skills stale after 14 idle days and archive them after 30, unless
'curator set' says otherwise. Use this for routine ageing. To clear out near-duplicates,
or to tidy the commons, use 'knack curate'.`,
		Args: arity(0, 0),
	}, ""))
	cmd.RunE = s.curating(&p, func(ctx context.Context, _ []string) (*curator.Report, error) {
		takeIf(!cmd.Flags().Changed("consolidate"), &request.Consolidate, s.app.Config.Curator.Consolidate)
		request.Options, request.Model = p.Options, func() (*model.Client, error) { return s.model(choice) }
		return s.app.RunCurator(ctx, s.agent, request)
	})
	cmd.Flags().BoolVar(&request.Consolidate, "consolidate", false, "also have your model merge narrow, similar skills")
	cmd.Flags().BoolVar(&request.IfDue, "if-due", false, "be a scheduled run, and do nothing unless one is due; for cron")
	return cmd
}

func numberIn(args []string, what string) (int64, error) {
	if len(args) == 0 {
		return 0, nil
	}
	id, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil || id < 1 {
		return 0, usagef("%.40q is not the number of a %s; 'knack curator status' shows the latest", args[0], what)
	}
	return id, nil
}

func newCuratorReport(s *session) *cobra.Command {
	var tier tierChoice
	return tier.addFlag(&cobra.Command{
		Use: "report [ID]", Short: "Show what the last run did and why, or an earlier one", Args: arity(0, 1),
		RunE: s.curating(&pass{}, func(ctx context.Context, args []string) (*curator.Report, error) {
			id, err := numberIn(args, "report")
			c, openErr := tier.curator(ctx, s, true)
			if err = cmp.Or(err, openErr); err != nil {
				return nil, err
			}
			r, err := c.Report(ctx, id)
			if r == nil && err == nil {
				err = fmt.Errorf("there is no such report for %s; the last 30 are kept", c.Place.Dir)
			}
			return r, err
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
		s.line(span{yellow, note})
	}
	if r.Snapshot != 0 && r.Status != curator.Cancelled {
		s.line(span{dim, fmt.Sprintf("To go back: knack curator rollback %d", r.Snapshot)})
	}
	return nil
}

func newPause(s *session, verb, short string, paused bool) *cobra.Command {
	return &cobra.Command{Use: verb, Short: short, Args: arity(0, 0), RunE: s.run(func(ctx context.Context, _ []string) error {
		a, err := s.open()
		if err != nil {
			return err
		}
		db, err := a.Store(ctx)
		if err == nil {
			err = db.Pause(ctx, s.agent, app.CuratorJob, paused)
		}
		if err != nil {
			return err
		}
		return runCuratorStatus(ctx, s)
	})}
}

func printCuratorSettings(s *session) error {
	a, err := s.open()
	if err != nil {
		return err
	}
	if s.json {
		return printJSON(s.output, a.Config.Curator)
	}
	for _, setting := range config.Settings {
		if key, ok := strings.CutPrefix(setting.Key, "curator."); ok {
			s.line(span{bold, pad(key, len("archive_after_days"))}, span{plain, pad(setting.Text(a.Config), len("false"))}, span{dim, setting.Doc})
		}
	}
	return nil
}
