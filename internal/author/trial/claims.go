package trial

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
)

// mostClaims bounds the reports that are named, since a skill can ship any number.
const mostClaims = 3

// A Claim is a report that ships inside a skill. Anyone can write one, so it decides nothing.
type Claim struct {
	File string `json:"file"`
	Says string `json:"says,omitempty" doc:"What it claims, in knack's words, if knack knows its format."`
}

// reportNames are the files in which other tools for tests leave their results.
var reportNames = []string{"benchmark.md", "benchmark.json", "benchmarks.json", "aggregate-result.json"}

// A shippedReport has the fields of skill-creator's benchmark.json, and of 'knack test --json'.
type shippedReport struct {
	Verdict Verdict `json:"verdict"`
	Summary struct {
		With    shippedArm `json:"with_skill"`
		Without shippedArm `json:"without_skill"`
	} `json:"run_summary"`
}

type shippedArm struct {
	PassRate *struct{ Mean float64 } `json:"pass_rate"`
}

func claimsIn(files *tree.Tree) []Claim {
	var claims []Claim
	for _, f := range files.Files {
		name := strings.ToLower(f.Path)
		mayBeReport := path.Dir(name) == "." || strings.HasPrefix(name, "evals/")

		claim := Claim{File: f.Path}
		isNamedAsReport := slices.Contains(reportNames, path.Base(name))
		if path.Ext(name) == ".json" && (mayBeReport || isNamedAsReport) {
			claim.Says = claimOf(f.Content)
		}
		if claim.Says != "" || mayBeReport && isNamedAsReport {
			claims = append(claims, claim)
		}
	}
	return claims[:min(len(claims), mostClaims)]
}

// claimOf repeats only numbers and known words, so that a report cannot put words in knack's mouth.
func claimOf(content []byte) string {
	src, _ := text.Decode(content)
	var report shippedReport
	_ = json.Unmarshal([]byte(src), &report) // a field of another type stays empty

	with, without := report.Summary.With.PassRate, report.Summary.Without.PassRate
	if with != nil && without != nil && min(with.Mean, without.Mean) >= 0 && max(with.Mean, without.Mean) <= 1 {
		return fmt.Sprintf("%.0f%% pass with the skill, and %.0f%% without", 100*with.Mean, 100*without.Mean)
	}
	if slices.Contains([]Verdict{Helps, Hurts, NoEffect, Inconclusive}, report.Verdict) {
		return "the verdict " + string(report.Verdict)
	}
	return ""
}

// String words the claim as one.
func (c Claim) String() string {
	file := text.Shorten(text.Line(c.File), 80)
	claim := "it ships the report " + file + ", which is its author's claim and was not measured here"
	if c.Says != "" {
		claim += ": " + c.Says
	}
	return claim
}
