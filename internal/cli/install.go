package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

type installOptions struct {
	install.Options
	placement
	source string
	all    bool
}

func newInstall(s *session) *cobra.Command {
	var opts installOptions
	cmd := &cobra.Command{
		Use:     "install [NAME|SOURCE]...",
		Aliases: []string{"add"},
		Short:   "Install skills, or restore a project's lock",
		Long: `Scan skills and install them: in .agents/skills inside a project, and in your own
folder elsewhere. A NAME is looked up in the bundled registry and your taps, or in
--source; one that is installed already is restored to its recorded version. With
no argument, restore exactly what knack.lock records.

A SOURCE is a folder or file, a URL of a .md, zip or tar.gz, a gist, a git URL or
owner/repo with an optional #ref, a GitHub or GitLab page, a site with a
well-known index, or @handle/name on the hub.`,
		RunE: s.manage(&opts.placement, func(ctx context.Context, m *install.Manager, args []string) error {
			return runInstall(ctx, s, m, args, opts)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.source, "source", "", "take the named skills from this `SOURCE`")
	flags.BoolVar(&opts.all, "all", false, "take every skill of a source")
	flags.BoolVar(&opts.Force, "force", false, "accept a verdict of danger, and replace a skill from elsewhere")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "scan and report, and change nothing")
	addClientFlag(cmd, &opts.Clients)
	return opts.addFlags(cmd)
}

func addClientFlag(cmd *cobra.Command, clients *[]string) {
	cmd.Flags().StringSliceVar(clients, "client", nil, "link into the client with this `ID`, repeatable, or none; the default is all that are detected")
}

func runInstall(ctx context.Context, s *session, m *install.Manager, args []string, opts installOptions) error {
	to := m.Shelves[0]
	if err := m.Check(to, opts.Options); err != nil {
		return err
	}
	if len(args) == 0 && opts.source == "" {
		if !disk.Exists(to.LockFile()) {
			return errors.New("there is no knack.lock here to restore; name a skill or a source")
		}
		report, err := m.Restore(ctx, nil, opts.Options)
		return s.finishReport(ctx, report, opts.DryRun, err)
	}
	var picks []install.Pick
	var failures []*install.Outcome
	var recorded []string
	for _, request := range requests(args, opts.source) {
		if request.source == "" && m.Recorded(ctx, to, request.name, opts.Force) {
			recorded = append(recorded, request.name)
			continue
		}
		more, err := s.pick(ctx, m, request, opts)
		if picks = append(picks, more...); err != nil {
			name := text.Shorten(source.Redact(cmp.Or(request.name, request.source)), 200)
			failures = append(failures, &install.Outcome{Name: name, Status: install.Failed, Error: err.Error(), DryRun: opts.DryRun})
		}
	}
	report, err := m.Install(ctx, to, picks, opts.Options)
	if err == nil && recorded != nil {
		var restored *install.Report
		restored, err = m.Restore(ctx, recorded, opts.Options)
		report.Add(restored)
	}
	if report != nil {
		report.Skills = append(report.Skills, failures...)
	}
	return s.finishReport(ctx, report, opts.DryRun, err)
}

// A request is a name, a source, or a name in a source.
type request struct{ name, source string }

func requests(args []string, from string) (all []request) {
	for _, arg := range args {
		if from == "" && !source.IsName(arg) {
			all = append(all, request{source: arg})
		} else {
			all = append(all, request{arg, from})
		}
	}
	if all == nil {
		return []request{{source: from}}
	}
	return all
}

func (s *session) pick(ctx context.Context, m *install.Manager, r request, opts installOptions) ([]install.Pick, error) {
	picks, err := m.Picks(ctx, m.Shelves[0], r.name, r.source, opts.Force)
	switch {
	case errors.Is(err, install.ErrNoOffer) && disk.Exists(r.name):
		return s.pick(ctx, m, request{source: r.name}, opts)
	case err != nil:
		return nil, err
	case len(picks) == 1 || opts.all:
		return picks, nil
	}
	chosen, err := s.choose(ctx, picks[0].Source)
	return slices.DeleteFunc(picks, func(p install.Pick) bool { return !slices.Contains(chosen, p.Skill) }), err
}

// choose lists a collection, and on a terminal asks which skills to take.
func (s *session) choose(ctx context.Context, from *source.Source) (chosen []*source.Skill, err error) {
	s.endProgress()
	rows := make([]skillRow, len(from.Skills))
	for i, sk := range from.Skills {
		rows[i] = skillRow{name: sk.Name, description: sk.Description}
		if s.canAsk() {
			rows[i].name = fmt.Sprintf("%3d  %s", i+1, sk.Name)
		}
	}
	if !s.json {
		printRows(s.output, rows)
	}
	if !s.canAsk() {
		return nil, fmt.Errorf("it has %s (%s); name those that you want, with it as --source, or use --all",
			text.Count(len(rows), "skill"), strings.Join(from.Names(), ", "))
	}
	for answer := range strings.FieldsSeq(strings.ReplaceAll(s.ask(ctx, "Which? Give numbers or names, or all:"), ",", " ")) {
		if answer == "all" {
			return from.Skills, nil
		}
		if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(rows) {
			answer = from.Skills[n-1].Name
		}
		sk, err := from.Find(answer)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, sk) {
			chosen = append(chosen, sk)
		}
	}
	if chosen == nil {
		return nil, errors.New("none was chosen")
	}
	return chosen, nil
}

func newImport(s *session) *cobra.Command {
	var opts installOptions
	cmd := &cobra.Command{
		Use:   "import [PATH]",
		Short: "Adopt skills that another program installed",
		Long: `Record the skills that the npm program skills or gh skill has installed here, so
that knack can update them. PATH may be a skills-lock.json, or Pepe's home or skills
folder, whose skills are copied. The other program's files are left as they are.`,
		Args: arity(0, 1),
		RunE: s.manage(&opts.placement, func(ctx context.Context, m *install.Manager, args []string) error {
			report, err := m.Import(ctx, m.Shelves[0], strings.Join(args, ""), opts.Options)
			return s.finishReport(ctx, report, opts.DryRun, err)
		}),
	}
	cmd.Flags().BoolVar(&opts.Force, "force", false, "accept a verdict of danger, and replace a namesake")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "scan and report, and change nothing")
	addClientFlag(cmd, &opts.Clients)
	return opts.addFlags(cmd)
}

func newRemove(s *session) *cobra.Command {
	var where placement
	return where.addFlags(&cobra.Command{
		Use:               "remove NAME...",
		Aliases:           []string{"rm", "uninstall"},
		Short:             "Remove skills and their links; history keeps them",
		Args:              arity(1, -1),
		ValidArgsFunction: s.completeNames,
		RunE: s.manage(&where, func(ctx context.Context, m *install.Manager, args []string) error {
			report, err := m.Remove(ctx, args)
			return s.finishReport(ctx, report, false, err)
		}),
	})
}
