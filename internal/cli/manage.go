package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
)

// This file is what the commands that change shelves share.

// A placement is the flags that choose a shelf.
type placement struct{ global, library bool }

func (p *placement) addFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVarP(&p.global, "global", "g", false, "use your own folder, even inside a project")
	cmd.Flags().BoolVar(&p.library, "library", false, "use the folder that only knack reads")
	cmd.MarkFlagsMutuallyExclusive("global", "library")
	return cmd
}

func (p placement) destination() app.Destination {
	switch {
	case p.library:
		return app.InLibrary
	case p.global:
		return app.Private
	}
	return app.Nearest
}

// manager returns a person's package manager.
func (s *session) manager(ctx context.Context) (*install.Manager, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	m, err := a.Manager(ctx, gate.Person(), s.agent)
	if err != nil {
		return nil, err
	}
	s.attend(ctx, m)
	return m, nil
}

// attend lets a manager show its progress, and ask questions, on the terminal.
func (s *session) attend(ctx context.Context, m *install.Manager) {
	if isTerminal(s.stderr) {
		m.Fetcher.Interactive = isTerminal(os.Stdin)
		m.Fetcher.Progress = s.showProgress
	}
	m.Confirm = func(o *install.Outcome, question install.Question) bool { return s.askAbout(ctx, o, question) }
}

// askAbout shows a person what a question is about, and asks it. With --yes the report shows it afterwards.
func (s *session) askAbout(ctx context.Context, o *install.Outcome, question install.Question) bool {
	asking := !s.yes && s.canAsk()

	if question == install.AskSelfRunning {
		if asking {
			s.line(span{bold, o.Name})
			printSelfRunning(s.output, o.SelfRunning)
		}
		return s.confirm(ctx, "Your coding agent would run this without asking you. Allow that?")
	}

	if asking {
		printScanFindings(s.output, o.Scan, func(file string) string { return filepath.Join(o.Name, file) })
	}
	return s.confirm(ctx, "Part of "+o.Name+" could not be scanned. Take it anyway?")
}

func printSelfRunning(o *output, triggers []autorun.Trigger) {
	for _, trigger := range triggers {
		where := fmt.Sprintf(" (%s in %s)", trigger.Kind, trigger.File)
		o.line(span{yellow, "  runs by itself: "}, span{plain, trigger.Detail}, span{dim, where})
	}
}

// manage adapts a command that has a manager, for the one shelf that the flags
// choose or else for all.
func (s *session) manage(p *placement, f func(context.Context, *install.Manager, []string) error) func(*cobra.Command, []string) error {
	return s.interruptible(func(ctx context.Context, args []string) error {
		m, err := s.manager(ctx)
		if err != nil {
			return err
		}
		if p != nil && (p.global || p.library) || len(m.Shelves) == 0 {
			only, err := s.app.Shelf(s.agent, p.orNearest())
			if err != nil {
				return err
			}
			m.Shelves, m.Narrowed = []install.Shelf{only}, true
		}
		return f(ctx, m, args)
	})
}

func (p *placement) orNearest() app.Destination {
	if p == nil {
		return app.Nearest
	}
	return p.destination()
}

// finishReport prints what was done, even if an error then cut the command short.
func (s *session) finishReport(ctx context.Context, r *install.Report, dryRun bool, err error) error {
	if r == nil {
		return err
	}
	s.endProgress()
	if !dryRun && s.server == "" {
		s.addStanding(ctx, r)
	}
	if s.json {
		if failed := printJSON(s.output, r.Skills); err == nil {
			err = failed
		}
	}
	for _, o := range r.Skills {
		if !s.json {
			printOutcome(s.output, o, dryRun)
		}
		_ = s.flush() // keeps the two streams in order; the last flush tells of a failure
		s.complain(o)
	}
	if !s.json {
		printAdvice(s.output, r)
	}
	if err == nil && r.Failed() {
		return errReported
	}
	return err
}

// addStanding asks the catalog what the agent now sees.
func (s *session) addStanding(ctx context.Context, r *install.Report) {
	view, err := s.view(ctx)
	for _, o := range r.Skills {
		if err != nil || o.Error != "" || o.Status == install.Removed {
			continue
		}
		winner, missing := view.Find(o.Name, catalog.Person)
		if missing != nil {
			continue
		}
		for _, sk := range append([]*catalog.Skill{winner}, winner.Shadows...) {
			if sk.Location() != o.Path {
				continue
			}
			if o.Trust = string(sk.Trust()); o.Status == install.Installed {
				o.Warnings = append(o.Warnings, sk.Notes()[len(sk.Warnings):]...)
			}
		}
	}
}

func (s *session) complain(o *install.Outcome) {
	for _, w := range o.Warnings {
		s.warn(o.Name + ": " + w)
	}
	for _, l := range o.Links {
		if l.Error != "" {
			s.note(fmt.Sprintf("%s: %s: %s", o.Name, l.Path, l.Error))
		}
	}
	if o.Error != "" {
		s.note(o.Name + ": " + o.Error)
		s.advise(o.Err())
	}
}

func printOutcome(o *output, r *install.Outcome, dryRun bool) {
	status := span{green, string(r.Status)}
	if r.Error != "" {
		status.style = red
	} else if dryRun && r.Status != install.Current {
		status.text = "would be " + status.text
	}
	commit := r.Commit
	if len(commit) >= 40 {
		commit = commit[:12]
	}
	facts := slices.DeleteFunc([]string{strings.TrimSpace(r.Source + " " + commit), r.Trust}, func(s string) bool { return s == "" })
	if r.Scan != nil {
		facts = append(facts, "scan "+string(r.Scan.Verdict))
	}
	if r.Validation != nil && len(r.Validation.Errors) == 0 {
		facts = append(facts, "valid")
	}
	o.line(span{bold, r.Name + ": "}, status, span{dim, strings.TrimSuffix(" ("+strings.Join(facts, "; ")+")", " ()")})
	if r.Error == "" && r.Status != install.Current {
		o.line(span{plain, "  " + o.short(r.Path)})
	}
	printChanges(o, r.Changes, r.Adds)
	printSelfRunning(o, r.SelfRunning)
	if v := r.Validation; v != nil {
		printFindings(o, "  "+r.Name+"/SKILL.md", span{red, "error"}, v.Errors, true)
		printFindings(o, "  "+r.Name+"/SKILL.md", span{yellow, "advice"}, v.Advice, false)
	}
	if r.Scan != nil && r.Scan.Verdict != scan.Clean {
		printScanFindings(o, r.Scan, func(file string) string { return filepath.Join(r.Name, file) })
	}
	for _, l := range r.Links {
		if l.Error == "" && r.Status != install.Current {
			o.line(span{plain, "  " + o.short(l.Path)}, span{dim, fmt.Sprintf(" (%s; %s)", l.Client, l.How)})
		}
	}
}

func printChanges(o *output, changes []tree.Difference, adds *scan.Capabilities) {
	const shown = 20
	for _, c := range changes[:min(len(changes), shown)] {
		o.line(span{dim, "  " + pad(c.Kind, len("modified"))}, span{plain, c.Path})
	}
	if len(changes) > shown {
		o.line(span{dim, "  and " + text.Count(len(changes)-shown, "more file")})
	}
	if adds != nil {
		for label, names := range adds.All() {
			o.line(span{yellow, "  new " + label + ": "}, span{plain, strings.Join(names, ", ")})
		}
	}
}

func printAdvice(o *output, r *install.Report) {
	if slices.ContainsFunc(r.Skills, func(s *install.Outcome) bool {
		return s.Trust == string(catalog.Community) && s.Status != install.Current
	}) {
		o.line(span{dim, "knack marks a community skill as untrusted until 'knack review NAME'. A client that reads the files itself sees no such marker."})
	}
	if r.NewLock != "" {
		o.line(span{plain, "Commit " + filepath.Base(r.NewLock) + ". Commit .agents/skills and the links too, or ignore them and let each teammate run 'knack install'."})
	}
	for _, id := range r.History {
		o.line(span{dim, fmt.Sprintf("To go back: knack undo %d", id)})
	}
}
