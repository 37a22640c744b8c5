package console

import (
	"fmt"
	"math"
	"net/url"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author/trial"
)

func evidenceRoutes() routes {
	return routes{pages: map[string]handler{"tests/{id}": showTest}}
}

// A testView is a result as a page shows it.
type testView struct {
	*trial.Result
	Stale string
	URL   string // of the page with its runs, or "" if the person may not read them
}

// Test is for templates. It returns nil if there is no result.
func (f frame) Test(result *trial.Result, stale string) *testView {
	if result == nil {
		return nil
	}
	view := &testView{Result: result, Stale: stale}
	if f.Admin {
		view.URL = f.Base + "tests/" + url.PathEscape(result.ID)
	}
	return view
}

// Effect is the summary without the verdict, which has a badge of its own.
func (t testView) Effect() string { return strings.TrimPrefix(t.Summary(), string(t.Verdict)+": ") }

// An armBar is one arm's row in the chart.
type armBar struct {
	Label      string
	Percent    int
	Cost       string
	IsBaseline bool
}

// Bars returns the chart's two rows.
func (t testView) Bars() []armBar {
	with, baseline := t.armLabel(trial.WithSkill), t.armLabel(trial.Baseline)
	bars := []armBar{newArmBar(with, t.With), newArmBar(baseline, t.Baseline)}
	bars[1].IsBaseline = true
	return bars
}

func newArmBar(label string, arm trial.ArmSummary) armBar {
	cost := fmt.Sprintf("%.1f s a run", arm.Seconds)
	if arm.Tokens > 0 {
		cost = fmt.Sprintf("%.0f tokens and %s", arm.Tokens, cost)
	}
	return armBar{Label: label, Percent: int(math.Round(100 * arm.PassRate)), Cost: cost}
}

func (t testView) armLabel(arm string) string {
	switch {
	case t.AgainstDigest == "" && arm == trial.WithSkill:
		return "With the skill"
	case t.AgainstDigest == "":
		return "Without it"
	case arm == trial.WithSkill:
		return "The version under test"
	}
	return "The baseline version"
}

// Rate words a case's pass rate, which is nil if no run was graded.
func (testView) Rate(share *float64) string {
	if share == nil {
		return "none"
	}
	return fmt.Sprintf("%.0f%%", 100**share)
}

// A testPage has a result's cases, and the runs of one of them.
type testPage struct {
	Test *testView
	Case *trial.CaseResult
	Runs []testRun
}

type testRun struct {
	trial.Attempt
	Label string
}

func showTest(r *request) error {
	record, err := call(r, api.GetTestRecord, api.TestInput{ID: r.req.PathValue("id")})
	if err != nil {
		return err
	}

	p := testPage{Test: r.Test(record.Result, "")}
	for i, c := range record.Result.Cases {
		if i == 0 || c.ID == r.param("case") {
			p.Case = &record.Result.Cases[i]
		}
	}
	for _, attempt := range record.Attempts {
		if p.Case != nil && attempt.Case == p.Case.ID {
			label := fmt.Sprintf("%s, run %d", p.Test.armLabel(attempt.Arm), attempt.Repeat)
			p.Runs = append(p.Runs, testRun{Attempt: attempt, Label: label})
		}
	}
	return show(r, view{Template: "test", Title: "Test of " + record.Result.Skill, Section: sectionLibrary}, p)
}

// evidenceOfProposal and evidenceOfSkill give none if it cannot be read, which must not keep a person from deciding.
func (r *request) evidenceOfProposal(id int64) trial.Evidence {
	evidence, _ := call(r, api.GetProposalEvidence, api.ProposalInput{ID: id})
	return evidence
}

func (r *request) evidenceOfSkill(name string) trial.Evidence {
	evidence, _ := call(r, api.GetEvidence, r.named(name))
	return evidence
}
