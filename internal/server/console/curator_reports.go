package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// An actionWording says what an action does to a skill, before and after it is made.
type actionWording struct{ planned, done string }

var actionWordings = map[string]actionWording{
	curator.MarkStale: {planned: "mark as stale", done: "marked as stale"},
	curator.Revive:    {planned: "mark as active", done: "marked as active"},
	curator.Archive:   {planned: "archive", done: "archived"},
	curator.Merge:     {planned: "write as a merge", done: "written as a merge"},
	curator.Restore:   {planned: "restore", done: "restored"},
	curator.Remove:    {planned: "remove", done: "removed"},
	curator.Keep:      {planned: "leave alone", done: "left alone"},
}

// actionLabel says what became of an action, or will.
func actionLabel(action *curator.Action) string {
	words := actionWordings[action.Action]
	switch {
	case action.Status == curator.Held:
		return "held back"
	case action.Status == curator.Done:
		return words.done
	case action.Status == curator.Planned:
		return "will " + words.planned
	case action.Status == curator.Proposed:
		return "would " + words.planned
	case action.Action == curator.Keep:
		return words.done
	}
	return "not " + words.done
}

// A reportSummary is a report in a few words.
type reportSummary struct {
	*curator.Report
	Title   string
	Summary string // such as "2 skills archived and 1 skill marked as stale"
}

// unfinishedReports word the statuses of a report that did not do what it lists.
var unfinishedReports = map[string]string{
	curator.Proposed:  "only proposed, so nothing was changed",
	curator.Cancelled: "cancelled, so nothing was changed",
	curator.Failed:    "failed part of the way",
	curator.Running:   "not finished yet",
	curator.Skipped:   "not started",
}

func summariseReport(report *curator.Report) reportSummary {
	done := countChanges(report, func(action, skills string) string {
		return skills + " " + actionWordings[action].done
	})
	return reportSummary{
		Report:  report,
		Title:   reportTitle(report),
		Summary: cmp.Or(unfinishedReports[report.Status], done, "nothing was changed"),
	}
}

func reportTitle(report *curator.Report) string {
	switch {
	case report.Kind == curator.KindRun:
		return "Check for unused skills"
	case report.DuplicatesOnly:
		return "Check for duplicates"
	case report.Kind == curator.KindCurate:
		return "Check for duplicates and unused skills"
	case report.OnlyRun:
		return "Take back one run"
	}
	return fmt.Sprintf("Return to snapshot %d", report.ReturnsTo)
}

// countChanges lists a phrase for each kind of change in a report. Phrase gets the number as in "2 skills".
func countChanges(report *curator.Report, phrase func(action, skills string) string) string {
	var kinds []string
	counts := map[string]int{}
	for _, action := range report.Changes() {
		if counts[action.Action] == 0 {
			kinds = append(kinds, action.Action)
		}
		counts[action.Action]++
	}
	if len(kinds) == 0 {
		return ""
	}

	slices.Sort(kinds)
	phrases := make([]string, len(kinds))
	for i, kind := range kinds {
		phrases[i] = phrase(kind, text.Count(counts[kind], "skill"))
	}
	return text.List(phrases, "and")
}

// A reportPage shows a stored report, or a preview.
type reportPage struct {
	reportSummary
	Rows        []actionRow
	CanTakeBack bool

	// The rest is of a preview.
	Button   string // "" if there is nothing to do
	Action   string
	Plan     state
	Forced   string // the address of the preview that also has the skills which this one spares
	IsLocked bool   // only an admin may apply it
}

type actionRow struct {
	*curator.Action
	Label string
}

func newReportPage(report *curator.Report) reportPage {
	p := reportPage{reportSummary: summariseReport(report)}
	for _, action := range report.Actions {
		p.Rows = append(p.Rows, actionRow{Action: action, Label: actionLabel(action)})
	}

	// The number goes after the verb, as in "mark 2 skills as stale".
	p.Button = countChanges(report, func(action, skills string) string {
		verb, rest, _ := strings.Cut(actionWordings[action].planned, " ")
		return strings.TrimSpace(verb + " " + skills + " " + rest)
	})
	if p.Button != "" {
		p.Button = strings.ToUpper(p.Button[:1]) + p.Button[1:]
	}
	return p
}

func showReport(r *request) error {
	report, err := call(r, api.GetReport, api.ReportInput{ShelfInput: r.ownSkills(), ID: r.number("id")})
	if err != nil {
		return err
	}
	status, err := call(r, api.GetCurator, r.ownSkills())
	if err != nil {
		return err
	}

	p := newReportPage(report)
	hasSnapshot := slices.ContainsFunc(status.Snapshots, func(s store.Snapshot) bool { return s.ID == report.Snapshot })
	p.CanTakeBack = hasSnapshot && report.Status != curator.Cancelled
	return show(r, view{Template: "report", Title: p.Title, Section: sectionCurator}, p)
}
