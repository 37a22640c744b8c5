// Package trial measures whether a skill makes an agent better. It runs the skill's cases with the skill and
// without it, or with another version, grades each run, and compares the two arms case by case.
//
// A caller reads a [Suite] with [CasesOf], gets a [Plan] from [Prepare], shows its cost, and calls [Plan.Run],
// which stores the [Result]. [Results] and [Attempts] read what was stored.
package trial

import (
	"fmt"
	"time"

	"github.com/knack/knack/internal/author/trial/runner"
	"github.com/knack/knack/internal/catalog/stats"
	"github.com/knack/knack/internal/text"
)

// formatVersion is that of a stored result, and is part of the key of a stored run.
const formatVersion = 1

// A Verdict says what a test has shown.
type Verdict string

// The verdicts.
const (
	Helps        Verdict = "helps"
	Hurts        Verdict = "hurts"
	NoEffect     Verdict = "no-effect"
	Inconclusive Verdict = "inconclusive"
)

// The names of the arms.
const (
	WithSkill = "with"
	Baseline  = "baseline"
)

// A Result is what one test found, without the transcripts. Rates are shares, from 0 to 1.
type Result struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Agent   string    `json:"agentId"`

	Skill         string   `json:"skill"`
	Digest        string   `json:"digest" doc:"Of the skill that was tested."`
	CasesDigest   string   `json:"casesDigest"`
	CasesFrom     string   `json:"casesFrom,omitempty" doc:"Where the cases lay, if not in the skill."`
	Runner        string   `json:"runner"`
	Model         string   `json:"model" doc:"Empty if the client chose, and did not say which."`
	Judge         string   `json:"judge,omitempty"`
	Against       string   `json:"against,omitempty" doc:"The version in the baseline. Empty for no skill."`
	AgainstDigest string   `json:"againstDigest,omitempty"`
	Others        []string `json:"others,omitempty" doc:"The other skills that both arms had."`

	Verdict    Verdict        `json:"verdict" doc:"helps, hurts, no-effect or inconclusive."`
	MoreCases  int            `json:"moreCases,omitempty" doc:"About how many more cases a verdict would take."`
	Compared   int            `json:"compared" doc:"How many cases have a finished run in both arms."`
	With       ArmSummary     `json:"with"`
	Baseline   ArmSummary     `json:"baseline"`
	Difference stats.Estimate `json:"difference" doc:"The pass rate with the skill, less the baseline's."`
	// TokenChange and TimeChange are relative: 0.5 is half as much again. They are nil if the baseline has no count.
	TokenChange *float64 `json:"tokenChange,omitempty"`
	TimeChange  *float64 `json:"timeChange,omitempty"`

	Triggers *TriggerSummary `json:"triggers,omitempty"`
	Cases    []CaseResult    `json:"cases"`
	Failures []RunFailure    `json:"failures" doc:"Runs without a result. They count in no rate."`
	Warnings []string        `json:"warnings,omitempty"`
}

// An ArmSummary has the means of one arm over the compared cases, which weigh the same.
type ArmSummary struct {
	PassRate float64 `json:"passRate"`
	Tokens   float64 `json:"tokens" doc:"For one run."`
	Seconds  float64 `json:"seconds" doc:"For one run."`
	Runs     int     `json:"runs"`
	Loaded   int     `json:"loaded" doc:"In how many of those runs the agent loaded the skill."`
}

// A TriggerSummary counts cases. The skill counts as loaded for a case if that happened in most of its runs.
type TriggerSummary struct {
	Positive       int `json:"positive" doc:"Cases that should load the skill."`
	PositiveLoaded int `json:"positiveLoaded"`
	Negative       int `json:"negative" doc:"Cases that should not."`
	NegativeLoaded int `json:"negativeLoaded"`
}

// A CaseResult has the means of one case's runs.
type CaseResult struct {
	ID            string   `json:"id"`
	Prompt        string   `json:"prompt"`
	With          *float64 `json:"with,omitempty" doc:"The pass rate. Missing if no run was graded."`
	Baseline      *float64 `json:"baseline,omitempty"`
	ShouldTrigger *bool    `json:"shouldTrigger,omitempty"`
	Runs          int      `json:"runs" doc:"Finished runs with the skill."`
	Loaded        int      `json:"loaded" doc:"In how many of those the agent loaded the skill."`
}

// The ways in which a run has no result, beside the runner's own.
const (
	NotGraded runner.Failure = "not-graded" // the judge or a pattern gave no answer
	NotRun    runner.Failure = "not-run"    // too many runs before it had failed
)

// A RunFailure is a run without a result.
type RunFailure struct {
	Case   string         `json:"case"`
	Arm    string         `json:"arm"`
	Kind   runner.Failure `json:"kind" doc:"crash, timeout, rate-limit, not-graded or not-run."`
	Detail string         `json:"detail"`
}

// An Attempt is one run of one case in one arm.
type Attempt struct {
	Case   string `json:"case"`
	Arm    string `json:"arm" doc:"with or baseline."`
	Repeat int    `json:"repeat" doc:"From 1."`

	Score  float64 `json:"score" doc:"The share of the grades that passed, by weight."`
	Grades []Grade `json:"grades,omitempty"`
	Loaded bool    `json:"loaded" doc:"The agent loaded the skill."`

	Failure    runner.Failure     `json:"failure,omitempty"`
	Detail     string             `json:"detail,omitempty"`
	Transcript *runner.Transcript `json:"transcript,omitempty"`
}

// A Grade is the outcome of one check or expectation.
type Grade struct {
	Text     string  `json:"text"`
	Passed   bool    `json:"passed"`
	Weight   float64 `json:"weight"`
	Evidence string  `json:"evidence,omitempty" doc:"The judge's reason."`
}

// Summary words the verdict and the difference on one line.
func (r *Result) Summary() string {
	if r.Compared == 0 {
		return string(r.Verdict) + ": no case was compared"
	}
	return fmt.Sprintf("%s: %+.0f points (95%% interval %+.0f to %+.0f) on %s", r.Verdict,
		100*r.Difference.Value, 100*r.Difference.Low, 100*r.Difference.High, text.Count(r.Compared, "case"))
}

// IsEmpty reports whether the test measured nothing, because its runs failed. Such a result is not stored.
func (r *Result) IsEmpty() bool {
	hasTasks := false
	for _, c := range r.Cases {
		hasTasks = hasTasks || c.With != nil || c.Baseline != nil
	}
	return r.Compared == 0 && (hasTasks || r.Triggers == nil)
}
