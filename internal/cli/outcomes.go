package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
)

// printOutcomes prints what was done, even if an error then cut the command short.
func printOutcomes(out *output, report api.Outcomes, dryRun bool) error {
	out.endProgress()
	err := report.Err()

	if out.json {
		err = errors.Join(err, printJSON(out, report.Skills))
	} else {
		for _, from := range report.Collections {
			printRows(out, rowsOfCollection(from))
		}
	}
	for _, o := range report.Skills {
		if !out.json {
			printOutcome(out, o, dryRun)
		}
		_ = out.flush() // keeps the two streams in order; the last flush tells of a failure
		printComplaints(out, o)
	}
	if !out.json {
		printAdvice(out, report)
	}

	if err == nil && slices.ContainsFunc(report.Skills, (*install.Outcome).Failed) {
		return errReported
	}
	return err
}

// labelOf returns a skill's name, with its package if that lies below the working folder.
func labelOf(o *install.Outcome) string {
	if o.Package == "" {
		return o.Name
	}
	return o.Name + " in " + o.Package
}

func printComplaints(out *output, o *install.Outcome) {
	for _, warning := range o.Warnings {
		out.warn(labelOf(o) + ": " + warning)
	}
	for _, link := range o.Links {
		if link.Error != "" {
			out.note(fmt.Sprintf("%s: %s: %s", labelOf(o), link.Path, link.Error))
		}
	}
	if o.Error != "" {
		out.note(labelOf(o) + ": " + o.Error)
		out.advise(o.Err())
	}
}

func printOutcome(out *output, o *install.Outcome, dryRun bool) {
	status := green(string(o.Status))
	if o.Error != "" {
		status = red(string(o.Status))
	} else if dryRun && o.Status != install.Current {
		status = green("would be " + string(o.Status))
	}
	out.line(bold(labelOf(o)+": "), status, dim(factsOf(o)))
	if o.Error == "" && o.Status != install.Current {
		where := out.short(o.Path)
		if o.From != "" && o.From != o.Path {
			where = out.short(o.From) + " → " + where
		}
		out.line(plain("  " + where))
	}

	if o.Rejected && o.History == 0 {
		out.line(yellow("  this version is rejected; "), plain("'knack update "+o.Name+" --unreject' offers it again"))
	}
	if o.Newer != nil {
		out.line(yellow("  "+o.Newer.Tag+" is beyond "+o.Newer.Ref+"; "), plain("to move there, run: "+o.Newer.Command))
	}
	printReason(out, o)
	if o.Status != install.Current {
		printAlong(out, o)
	}
	printChanges(out, o.Changes, o.Adds)
	printSignature(out, o)
	printSelfRunning(out, o.SelfRunning)
	if o.Validation != nil {
		document := "  " + o.Name + "/SKILL.md"
		printFindings(out, document, red("error"), o.Validation.Errors, true)
		printFindings(out, document, yellow("advice"), o.Validation.Advice, false)
	}
	printScanOf(out, o.Name, o.Scan)

	for _, link := range o.Links {
		if link.Error == "" && o.Status != install.Current {
			how := fmt.Sprintf(" (%s; %s)", link.Client, link.How)
			if link.Client == "" {
				how = " (" + link.How + ")"
			}
			out.line(plain("  "+out.short(link.Path)), dim(how))
		}
	}
}

// factsOf returns an outcome's source, trust and checks in brackets, or "" if it has none.
func factsOf(o *install.Outcome) string {
	const fullCommit, shortCommit = 40, 12
	commit := o.Commit
	if len(commit) >= fullCommit {
		commit = commit[:shortCommit]
	}

	facts := []string{strings.TrimSpace(o.Source + " " + commit), o.Tag, o.Trust}
	if o.Scan != nil {
		facts = append(facts, "scan "+string(o.Scan.Verdict))
	}
	if o.Validation != nil && len(o.Validation.Errors) == 0 {
		facts = append(facts, "valid")
	}

	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	if len(facts) == 0 {
		return ""
	}
	return " (" + strings.Join(facts, "; ") + ")"
}

// printReason says why a skill that nobody named is in a report.
func printReason(out *output, o *install.Outcome) {
	switch {
	case o.Unneeded:
		out.line(dim("  it had come along with another skill, and none needs it any more"))
	case len(o.NeededBy) > 0 && o.Status != install.Removed:
		out.line(dim("  needed by: "), plain(strings.Join(o.NeededBy, ", ")))
	}
}

// printAlong prints what an install adds to a skill's own folder, and changes in it.
func printAlong(out *output, o *install.Outcome) {
	const shown = 10
	list := func(label string, names []string) {
		if len(names) > 0 {
			out.line(dim("  "+label+": "), plain(text.ShortList(names, shown)))
		}
	}

	if o.SourceName != "" {
		out.line(dim("  named in its source: "), plain(o.SourceName))
	}
	if o.PatchFile != "" && o.Status != install.Removed {
		out.line(dim("  patch: "), plain(o.PatchFile))
	}
	list("brings "+text.Count(len(o.Brings), "skill"), o.Brings)
	list("copies in "+text.Count(len(o.Copied), "linked file"), o.Copied)
	list("mends paths in", o.Mended)
}

func printSelfRunning(o *output, triggers []autorun.Trigger) {
	for _, trigger := range triggers {
		where := fmt.Sprintf(" (%s in %s)", trigger.Kind, trigger.File)
		o.line(yellow("  runs by itself: "), plain(trigger.Detail), dim(where))
	}
}

func printChanges(o *output, changes []tree.Difference, adds *scan.Capabilities) {
	const shown = 20
	for _, c := range changes[:min(len(changes), shown)] {
		o.line(dim("  "+pad(c.Kind, len("modified"))), plain(c.Path))
	}
	if len(changes) > shown {
		o.line(dim("  and " + text.Count(len(changes)-shown, "more file")))
	}
	if adds != nil {
		for label, names := range adds.All() {
			o.line(yellow("  new "+label+": "), plain(strings.Join(names, ", ")))
		}
	}
}

func printAdvice(out *output, report api.Outcomes) {
	isNewAndUnreviewed := func(o *install.Outcome) bool {
		return o.Trust == string(catalog.Community) && o.Status != install.Current && o.Status != install.Passed
	}
	if slices.ContainsFunc(report.Skills, isNewAndUnreviewed) {
		out.line(dim("knack marks a community skill as untrusted until 'knack review NAME'. " +
			"A client that reads the files itself sees no such marker."))
	}
	if report.NewLock != "" {
		out.line(plain("Commit " + filepath.Base(report.NewLock) + ". Commit .agents/skills and the links too, " +
			"or ignore them and let each teammate run 'knack install'."))
	}
	if report.NewAttributes != "" {
		out.line(plain("Commit .gitattributes too. It lets git merge the lock."))
	}
	isNewlyPatched := func(o *install.Outcome) bool { return o.Status == install.Patched && !o.DryRun }
	if slices.ContainsFunc(report.Skills, isNewlyPatched) {
		out.line(plain("Commit the patch with knack.lock."))
	}
	failsInPackage := func(o *install.Outcome) bool { return o.Package != "" && o.Failed() }
	if slices.ContainsFunc(report.Skills, failsInPackage) {
		out.line(plain("To name a package's skill in a command, run it in that package's folder."))
	}
	for _, id := range report.History {
		printUndoHint(out, id)
	}
}
