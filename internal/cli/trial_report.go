package cli

import (
	"fmt"
	"math"

	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/author/trial/runner"
	"github.com/knack/knack/internal/text"
)

func printTrial(out *output, r *trial.Result) {
	if r.Compared > 0 {
		printTrialCases(out, r)
	}
	printTriggers(out, r)
	printRunFailures(out, r.Failures)
	out.warnAll(r.Warnings)

	style := map[trial.Verdict]func(string) span{
		trial.Helps: green, trial.Hurts: red, trial.NoEffect: plain, trial.Inconclusive: yellow,
	}
	out.line(bold(r.Skill), plain(" "), style[r.Verdict](r.Summary()))
	switch {
	case r.Compared == 0 && len(r.Failures) == 0:
		out.line(dim(`Give the cases "checks" or "expectations" to learn whether the skill helps.`))
	case r.Compared > 0 && r.MoreCases > 0:
		out.line(dim("A verdict would take about " + text.Count(r.MoreCases, "more case") + " like these."))
	}
}

func printTrialCases(out *output, r *trial.Result) {
	const widestID = 40
	width := cells("pass rate")
	for _, c := range r.Cases {
		width = max(width, min(cells(text.Line(c.ID)), widestID))
	}
	row := func(label, with, baseline, change string) string {
		if change != "" {
			change = fmt.Sprintf("  %6s", change)
		}
		return fmt.Sprintf("%s  %7s  %8s%s", pad(text.Shorten(label, widestID), width), with, baseline, change)
	}
	percent := func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
	signed := func(format string, share *float64) string {
		if share == nil || math.Round(100**share) == 0 {
			return ""
		}
		return fmt.Sprintf(format, 100**share)
	}

	baseline := "Without"
	if r.Against != "" {
		baseline = "Against"
	}
	out.line(dim(row("Case", "With", baseline, "Change")))
	for _, c := range r.Cases {
		if c.With != nil && c.Baseline != nil {
			change := signed("%+.0f", new(*c.With-*c.Baseline))
			out.line(plain(row(text.Line(c.ID), percent(*c.With), percent(*c.Baseline), change)))
		}
	}

	out.line()
	difference := signed("%+.0f", &r.Difference.Value)
	out.line(bold(row("pass rate", percent(r.With.PassRate), percent(r.Baseline.PassRate), difference)))
	if r.TokenChange != nil {
		tokens := func(arm trial.ArmSummary) string { return text.Number(int(math.Round(arm.Tokens))) }
		out.line(plain(row("tokens", tokens(r.With), tokens(r.Baseline), signed("%+.0f%%", r.TokenChange))))
	}
	seconds := func(arm trial.ArmSummary) string { return fmt.Sprintf("%.1f", arm.Seconds) }
	out.line(plain(row("seconds", seconds(r.With), seconds(r.Baseline), signed("%+.0f%%", r.TimeChange))))
	out.line(dim(fmt.Sprintf("The agent loaded the skill in %d of %s.", r.With.Loaded, text.Count(r.With.Runs, "run"))))
	out.line()
}

// misfires returns the trigger cases that came out wrong.
func misfires(r *trial.Result) []trial.CaseResult {
	var wrong []trial.CaseResult
	for _, c := range r.Cases {
		if c.ShouldTrigger != nil && c.Runs > 0 && *c.ShouldTrigger != c.MostlyLoaded() {
			wrong = append(wrong, c)
		}
	}
	return wrong
}

func printTriggers(out *output, r *trial.Result) {
	t := r.Triggers
	if t == nil {
		return
	}
	out.linef("Triggers: loaded for %d of %s that should load it, and for %d of %d that should not",
		t.PositiveLoaded, text.Count(t.Positive, "case"), t.NegativeLoaded, t.Negative)
	for _, c := range misfires(r) {
		label := "  loaded      "
		if *c.ShouldTrigger {
			label = "  not loaded  "
		}
		out.line(yellow(label), plain(out.fit(text.Shorten(c.ID+": "+text.Fold(c.Prompt), 160), len(label))))
	}
	if len(r.Others) == 0 {
		out.line(dim("The skill had no rivals. With --with-others, it competes with the agent's other skills."))
	}
	out.line()
}

// printRunFailures shows one line for each kind of failure in each arm, with its first case.
func printRunFailures(out *output, failures []trial.RunFailure) {
	if len(failures) == 0 {
		return
	}
	type group struct {
		kind runner.Failure
		arm  string
	}
	counts := map[group]int{}
	var firsts []trial.RunFailure
	for _, f := range failures {
		key := group{kind: f.Kind, arm: f.Arm}
		if counts[key] == 0 {
			firsts = append(firsts, f)
		}
		counts[key]++
	}

	out.linef("Left out of every rate, and tried again next time: %s", text.Count(len(failures), "run"))
	for _, f := range firsts {
		count := counts[group{kind: f.Kind, arm: f.Arm}]
		out.line(yellow(fmt.Sprintf("  %d %s", count, f.Kind)),
			plain(fmt.Sprintf(" in the arm %q, as in case %s: %s", f.Arm, f.Case, f.Detail)))
	}
	out.line()
}
