package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
)

type scanOptions struct {
	sarif, rules, verbose bool
	failOn                string
}

var thresholds = []string{"caution", "incomplete", "danger", "never"}

func newScan(s *session) *cobra.Command {
	var opts scanOptions
	cmd := &cobra.Command{
		Use:   "scan PATH|NAME...",
		Short: "Look for attacks in skills",
		Long: `Look for prompt injection, exfiltration, destructive commands, persistence and
obfuscation in a file, a skill's folder, a collection, or a skill by name. Nothing
is run. A verdict is clean, caution, incomplete or danger; none of them means safe.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if opts.rules {
				return arity(0, 0)(cmd, args)
			}
			return arity(1, -1)(cmd, args)
		},
		RunE: s.run(func(ctx context.Context, args []string) error { return runScan(ctx, s, args, opts) }),
	}
	cmd.Flags().BoolVar(&opts.sarif, "sarif", false, "print SARIF 2.1.0")
	cmd.Flags().BoolVar(&opts.rules, "rules", false, "print the rules, and scan nothing")
	cmd.Flags().BoolVarP(&opts.verbose, "verbose", "v", false, "show clean skills of a collection too, and whole lists")
	cmd.Flags().StringVar(&opts.failOn, "fail-on", "danger", "exit 1 at this `VERDICT` or a worse one: "+text.List(thresholds, "or"))
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(thresholds, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return s.readsSkills(cmd)
}

type scanRow struct {
	author.Subject
	*scan.Report
}

func runScan(ctx context.Context, s *session, args []string, opts scanOptions) error {
	switch {
	case !slices.Contains(thresholds, opts.failOn):
		return usagef("--fail-on is %s, not %.40q", text.List(thresholds, "or"), opts.failOn)
	case opts.sarif && (s.json || opts.rules):
		return usagef("--sarif cannot go with --json or --rules")
	case opts.rules:
		return printRules(s.output)
	}
	rows, passed, err := s.scanAll(ctx, args)
	switch {
	case err != nil:
		return err
	case opts.sarif:
		err = printJSON(s.output, sarifOf(rows, passed))
	case s.json:
		err = printJSON(s.output, rows)
	default:
		printScans(s.output, rows, opts.verbose)
	}
	failing := func(r scanRow) bool { return opts.failOn != "never" && r.Verdict.AtLeast(scan.Verdict(opts.failOn)) }
	if err == nil && (!passed || slices.ContainsFunc(rows, failing)) {
		return errReported
	}
	return err
}

// scanAll tells of each argument that it cannot scan, and reports whether there was none.
func (s *session) scanAll(ctx context.Context, args []string) (rows []scanRow, complete bool, err error) {
	a, err := s.open()
	if err != nil {
		return nil, false, err
	}
	defer collectLess()()
	rows, complete = []scanRow{}, true
	seen := map[string]bool{}
	for _, arg := range args {
		subjects, err := s.subjects(ctx, arg)
		if err != nil {
			s.report(err)
			subjects, complete = nil, false
		}
		if outside := author.Outside(arg, subjects); outside != "" {
			s.note(fmt.Sprintf("%s is a collection, so what is in none of its skills was not scanned, such as %s", arg, outside))
		}
		for _, subject := range subjects {
			if !seen[subject.Path] {
				seen[subject.Path], rows = true, append(rows, scanRow{Subject: subject})
			}
		}
	}
	errs := make([]error, len(rows))
	parallel.Each(len(rows), func(i int) { rows[i].Report, errs[i] = rows[i].Scan(ctx, a.Limits()) })
	for _, err := range errs {
		if err != nil {
			s.report(err)
			complete = false
		}
	}
	return slices.DeleteFunc(rows, func(r scanRow) bool { return r.Report == nil }), complete, nil
}

// collectLess gives the heap a floor until its result is called. Little stays in use
// during a scan, so the collector would otherwise run all the time.
func collectLess() func() {
	floor := make([]byte, 32<<20)
	return func() { runtime.KeepAlive(floor) }
}

// subjects prefers a path to a name.
func (s *session) subjects(ctx context.Context, arg string) ([]author.Subject, error) {
	if _, err := os.Lstat(arg); !errors.Is(err, os.ErrNotExist) || strings.ContainsAny(arg, `/\.`) {
		return author.SubjectsAt(arg)
	}
	view, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	subject, err := author.SubjectNamed(view, arg)
	if err != nil {
		return nil, fmt.Errorf("%w, and no such path", err)
	}
	return []author.Subject{subject}, nil
}

var verdictStyles = map[string]style{"clean": green, "info": dim, "caution": yellow, "incomplete": yellow, "danger": red}

func printScans(o *output, rows []scanRow, verbose bool) {
	counts := map[scan.Verdict]int{}
	for _, r := range rows {
		if counts[r.Verdict]++; r.Verdict != scan.Clean || verbose || len(rows) == 1 {
			o.line(span{bold, r.Name + ": "}, span{verdictStyles[string(r.Verdict)], string(r.Verdict)},
				span{dim, fmt.Sprintf(" (%s, %s)", text.Count(r.Files, "file"), text.Size(r.Bytes))})
			printScanFindings(o, r.Report, r.Locate)
			if verbose || len(rows) == 1 {
				printCapabilities(o, r.Capabilities, verbose)
			}
		}
	}
	if len(rows) > 1 {
		o.line(span{bold, fmt.Sprintf("%s scanned: %s clean, %d caution, %d incomplete, %d danger", text.Count(len(rows), "skill"),
			text.Number(counts[scan.Clean]), counts[scan.Caution], counts[scan.Incomplete], counts[scan.Danger])})
	}
}

func printScanFindings(o *output, r *scan.Report, locate func(file string) string) {
	for _, f := range r.Findings {
		o.line(span{plain, fmt.Sprintf("  %s:%d: ", o.short(locate(f.File)), f.Line)}, span{verdictStyles[string(f.Severity)], string(f.Severity)},
			span{plain, ": " + f.Message}, span{dim, " [" + f.Rule + "]"})
		o.line(span{plain, "      " + f.Excerpt})
		if f.Note != "" {
			o.line(span{dim, "      (" + f.Note + ")"})
		}
	}
	for _, u := range r.Uninspected {
		o.line(span{plain, "  " + o.short(locate(u.File)) + ": "}, span{yellow, "not inspected"}, span{plain, ": " + u.Reason})
	}
}

func printCapabilities(o *output, c scan.Capabilities, whole bool) {
	const shown = 12
	for label, names := range c.All() {
		if !whole && len(names) > shown {
			names = append(names[:shown:shown], fmt.Sprintf("and %d more", len(names)-shown))
		}
		o.line(span{dim, "  " + pad(label, len("variables"))}, span{plain, strings.Join(names, ", ")})
	}
}

func printRules(o *output) error {
	if o.json {
		return printJSON(o, scan.Rules())
	}
	for _, r := range scan.Rules() {
		o.line(span{bold, pad(r.ID, 21)}, span{plain, pad(r.Category, 16)}, span{verdictStyles[string(r.Severity)], string(r.Severity)})
		o.line(span{plain, "    " + r.Why})
		for i, examples := range [][]string{r.Matches, r.Passes} {
			for _, example := range examples {
				o.line(span{dim, [...]string{"    finds   ", "    passes  "}[i] + strconv.QuoteToGraphic(example)})
			}
		}
	}
	return nil
}
