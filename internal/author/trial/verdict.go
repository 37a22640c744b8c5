package trial

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/author/trial/runner"
	"github.com/knack/knack/internal/catalog/stats"
	"github.com/knack/knack/internal/text"
)

// margin is the difference in pass rates that the interval must rule out, either way, for [NoEffect].
const margin = 0.10

var verdicts = map[stats.Finding]Verdict{
	stats.Higher:     Helps,
	stats.Lower:      Hurts,
	stats.Negligible: NoEffect,
	stats.Unsettled:  Inconclusive,
}

// summarize compares the arms. The repeats of a case are first made into one mean, since they tend to end alike.
func (t Test) summarize(attempts []Attempt) *Result {
	r := t.newResult()
	for _, a := range attempts {
		if a.Failure != "" {
			r.Failures = append(r.Failures, RunFailure{Case: a.Case, Arm: a.Arm, Kind: a.Failure, Detail: a.Detail})
		}
	}

	var pairs stats.Pairs
	for _, c := range t.Suite.Cases {
		with := meanOf(attempts, c.ID, WithSkill)
		baseline := meanOf(attempts, c.ID, Baseline)
		r.addCase(c, with, baseline)
		if with.Runs > 0 && baseline.Runs > 0 {
			r.Compared++
			r.With.add(with)
			r.Baseline.add(baseline)
			pairs.Add(baseline.PassRate, with.PassRate)
		}
	}
	r.With.divide(r.Compared)
	r.Baseline.divide(r.Compared)

	r.Difference = pairs.Difference()
	r.Verdict = verdicts[pairs.Find(margin)]
	r.MoreCases = pairs.MoreNeeded(margin)
	r.TokenChange = change(r.Baseline.Tokens, r.With.Tokens)
	r.TimeChange = change(r.Baseline.Seconds, r.With.Seconds)

	models := modelsOf(attempts)
	r.Model = cmp.Or(r.Model, strings.Join(models, ", "))
	r.Warnings = append(r.Warnings, r.doubts(models)...)
	return r
}

func (t Test) newResult() *Result {
	r := &Result{
		Version:     formatVersion,
		Time:        time.Now().UTC().Truncate(time.Millisecond),
		Agent:       t.Agent,
		Skill:       t.Skill.Name,
		Digest:      t.Skill.Files.Digest().String(),
		CasesDigest: t.Suite.Digest,
		CasesFrom:   t.Suite.From,
		Runner:      t.Runner.Name(),
		Model:       t.Runner.Model(),
		Cases:       []CaseResult{},
		Failures:    []RunFailure{},
	}
	if t.Against != nil {
		r.Against = cmp.Or(t.Against.Label, "another version")
		r.AgainstDigest = t.Against.Files.Digest().String()
	}
	for _, other := range t.Others {
		r.Others = append(r.Others, other.Name)
	}
	if slices.ContainsFunc(t.Suite.Cases, func(c *Case) bool { return len(c.Expectations) > 0 }) {
		r.Judge = strings.TrimSpace(t.Judge.Name() + " " + t.Judge.Model())
	}
	return r
}

func (r *Result) addCase(c *Case, with, baseline ArmSummary) {
	row := CaseResult{ID: c.ID, Prompt: c.Prompt, ShouldTrigger: c.ShouldTrigger, Runs: with.Runs, Loaded: with.Loaded}
	if c.IsTask() && with.Runs > 0 {
		row.With = &with.PassRate
	}
	if baseline.Runs > 0 {
		row.Baseline = &baseline.PassRate
	}
	r.Cases = append(r.Cases, row)

	if c.ShouldTrigger == nil || with.Runs == 0 {
		return
	}
	if r.Triggers == nil {
		r.Triggers = &TriggerSummary{}
	}
	cases, loaded := &r.Triggers.Negative, &r.Triggers.NegativeLoaded
	if *c.ShouldTrigger {
		cases, loaded = &r.Triggers.Positive, &r.Triggers.PositiveLoaded
	}
	*cases++
	if row.MostlyLoaded() {
		*loaded++
	}
}

// MostlyLoaded reports whether the agent loaded the skill in more than half of the case's runs.
func (c CaseResult) MostlyLoaded() bool { return 2*c.Loaded > c.Runs }

// meanOf returns the means of one case's finished runs in one arm.
func meanOf(attempts []Attempt, id, arm string) ArmSummary {
	var sum ArmSummary
	for _, a := range attempts {
		if a.Case != id || a.Arm != arm || a.Failure != "" {
			continue
		}
		run := ArmSummary{
			PassRate: a.Score,
			Tokens:   float64(a.Transcript.Tokens()),
			Seconds:  a.Transcript.Duration.Seconds(),
			Runs:     1,
		}
		if a.Loaded {
			run.Loaded = 1
		}
		sum.add(run)
	}
	sum.divide(sum.Runs)
	return sum
}

func (s *ArmSummary) add(other ArmSummary) {
	s.PassRate += other.PassRate
	s.Tokens += other.Tokens
	s.Seconds += other.Seconds
	s.Runs += other.Runs
	s.Loaded += other.Loaded
}

// divide turns sums of n values into their means, and leaves the counts.
func (s *ArmSummary) divide(n int) {
	if n == 0 {
		return
	}
	s.PassRate /= float64(n)
	s.Tokens /= float64(n)
	s.Seconds /= float64(n)
}

func change(from, to float64) *float64 {
	if from == 0 {
		return nil
	}
	return new(to/from - 1)
}

func modelsOf(attempts []Attempt) []string {
	var models []string
	for _, a := range attempts {
		if a.Failure == "" && a.Transcript.Model != "" {
			models = append(models, a.Transcript.Model)
		}
	}
	slices.Sort(models)
	return slices.Compact(models)
}

// doubts lists what may make the numbers mean something else than they seem to.
func (r *Result) doubts(models []string) []string {
	var doubts []string
	if r.Compared > 0 && r.With.Loaded == 0 {
		doubts = append(doubts, "the agent never loaded the skill, so only its description was tested")
	}
	if len(models) > 1 {
		doubts = append(doubts, "the runs were answered by "+text.List(models, "and")+
			"; name one with --model, and run the test with --fresh")
	}

	timeouts := map[string]int{}
	for _, failure := range r.Failures {
		if failure.Kind == runner.TimedOut {
			timeouts[failure.Arm]++
		}
	}
	if timeouts[WithSkill] > timeouts[Baseline]+1 {
		doubts = append(doubts, fmt.Sprintf("%d runs with the skill ran out of time, and %d in the baseline, "+
			"which no rate shows; raise --timeout", timeouts[WithSkill], timeouts[Baseline]))
	}
	return doubts
}
