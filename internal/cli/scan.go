package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	session               *session
	args                  []string
	sarif, rules, verbose bool
	failOn                string
}

// thresholds are the values of --fail-on.
var thresholds = []string{"caution", "incomplete", "danger", "never"}

func newScan(s *session) *cobra.Command {
	opts := &scanOptions{session: s}
	cmd := &cobra.Command{
		Use:   "scan PATH|NAME...",
		Short: "Look for attacks in skills",
		Long: `Look for prompt injection, data theft, destructive commands, persistence and obfuscation
in a file, a skill's folder, a folder of skills, or a skill by name. Nothing is run.

The verdict is clean, caution, incomplete or danger. Even "clean" does not prove that a
skill is safe.`,
		Args: arityUnless(&opts.rules, unlimited),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.args = args
			return runScan(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.BoolVar(&opts.sarif, "sarif", false, "print the findings as SARIF 2.1.0")
	flags.BoolVar(&opts.rules, "rules", false, "print the scanner's rules, and scan nothing")
	flags.BoolVarP(&opts.verbose, "verbose", "v", false, "also show clean skills, and do not shorten lists")
	flags.StringVar(&opts.failOn, "fail-on", "danger",
		"exit 1 at this `VERDICT` or worse: "+text.List(thresholds, "or"))
	completeFlag(cmd, "fail-on", thresholds)
	return s.readsSkills(cmd)
}

type scanRow struct {
	author.Subject
	*scan.Report
}

func runScan(ctx context.Context, opts *scanOptions) error {
	out := opts.session.output
	if !slices.Contains(thresholds, opts.failOn) {
		return usagef("--fail-on is %s, not %.40q", text.List(thresholds, "or"), opts.failOn)
	}
	if opts.sarif && (out.json || opts.rules) {
		return usagef("--sarif cannot go with --json or --rules")
	}
	if opts.rules {
		return printResult(out, scan.Rules(), printRules)
	}

	rows, complete, err := opts.scanAll(ctx)
	if err != nil {
		return err
	}
	if opts.sarif {
		err = printJSON(out, sarifOf(rows, complete))
	} else {
		err = printResult(out, rows, opts.printScans)
	}
	if err != nil {
		return err
	}

	if !complete || slices.ContainsFunc(rows, opts.fails) {
		return errReported
	}
	return nil
}

func (opts *scanOptions) fails(row scanRow) bool {
	return opts.failOn != "never" && row.Verdict.AtLeast(scan.Verdict(opts.failOn))
}

// scanAll prints an error for whatever it cannot scan, and goes on with the rest.
func (opts *scanOptions) scanAll(ctx context.Context) (rows []scanRow, complete bool, err error) {
	a, err := opts.session.open()
	if err != nil {
		return nil, false, err
	}
	collectLess()

	subjects, complete := opts.findAll(ctx)
	reports := make([]*scan.Report, len(subjects))
	errs := make([]error, len(subjects))
	parallel.Each(len(subjects), func(i int) {
		reports[i], errs[i] = subjects[i].Scan(ctx, a.Limits())
	})

	rows = make([]scanRow, 0, len(subjects))
	for i, subject := range subjects {
		if errs[i] != nil {
			opts.session.report(errs[i])
			complete = false
		}
		if reports[i] != nil {
			rows = append(rows, scanRow{Subject: subject, Report: reports[i]})
		}
	}
	return rows, complete, nil
}

// findAll resolves the arguments without repeats, and prints an error for each that names nothing.
func (opts *scanOptions) findAll(ctx context.Context) (all []author.Subject, complete bool) {
	s := opts.session
	complete = true
	seen := map[string]bool{}

	for _, arg := range opts.args {
		subjects, err := s.findSubjects(ctx, arg)
		if err != nil {
			s.report(err)
			complete = false
			continue
		}
		if outside := author.Outside(arg, subjects); outside != "" {
			s.note(arg + " is a collection, so what is in none of its skills was not scanned, such as " + outside)
		}

		for _, subject := range subjects {
			if !seen[subject.Path] {
				seen[subject.Path] = true
				all = append(all, subject)
			}
		}
	}
	return all, complete
}

// findSubjects resolves an argument that is a path or a skill's name. A path wins.
func (s *session) findSubjects(ctx context.Context, arg string) ([]author.Subject, error) {
	_, err := os.Lstat(arg)
	if !errors.Is(err, os.ErrNotExist) || strings.ContainsAny(arg, `/\.`) {
		return author.SubjectsAt(arg, s.app.Folders.Own())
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

func (opts *scanOptions) printScans(out *output, rows []scanRow) {
	detailed := opts.verbose || len(rows) == 1
	counts := map[scan.Verdict]int{}

	for _, row := range rows {
		counts[row.Verdict]++
		if row.Verdict == scan.Clean && !detailed {
			continue
		}

		size := fmt.Sprintf(" (%s, %s)", text.Count(row.Files, "file"), text.Size(row.Bytes))
		out.line(bold(row.Name+": "), verdictSpan(row.Verdict), dim(size))
		printScanFindings(out, row.Report, row.Locate)
		if detailed {
			printCapabilities(out, row.Capabilities, opts.verbose)
		}
	}

	if len(rows) > 1 {
		out.line(bold(fmt.Sprintf("%s scanned: %s clean, %d caution, %d incomplete, %d danger",
			text.Count(len(rows), "skill"), text.Number(counts[scan.Clean]),
			counts[scan.Caution], counts[scan.Incomplete], counts[scan.Danger])))
	}
}

func printRules(out *output, rules []scan.Rule) {
	for _, rule := range rules {
		out.line(bold(pad(rule.ID, 21)), plain(pad(rule.Category, 16)), verdictSpan(rule.Severity))
		out.line(plain("    " + rule.Why))
		for _, example := range rule.Matches {
			out.line(dim("    finds   " + strconv.QuoteToGraphic(example)))
		}
		for _, example := range rule.Passes {
			out.line(dim("    passes  " + strconv.QuoteToGraphic(example)))
		}
	}
}
