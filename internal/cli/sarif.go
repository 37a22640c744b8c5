package cli

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/scan"
)

// The part of SARIF 2.1.0 that code-scanning services read.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifInvocation struct {
		Successful bool `json:"executionSuccessful"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
		Default     struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
		Properties struct {
			Tags []string `json:"tags"`
		} `json:"properties"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`

		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifSuppression struct {
		Kind string `json:"kind"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine int       `json:"startLine"`
		Snippet   sarifText `json:"snippet,omitzero"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

var sarifLevels = map[scan.Severity]string{
	scan.SeverityInfo:    "note",
	scan.SeverityCaution: "warning",
	scan.SeverityDanger:  "error",
}

// uninspectedRule exists only in SARIF, so that a code-scanning service shows the files that were not judged.
var uninspectedRule = scan.Rule{
	ID:       "uninspected",
	Category: "packaging",
	Severity: scan.SeverityCaution,
	Why:      "The scan could not judge this file.",
}

func sarifOf(rows []scanRow, complete bool) sarifLog {
	run := newSarifRun(complete)
	for _, row := range rows {
		run.Results = append(run.Results, sarifResultsOf(row.Report, row.Locate)...)
	}
	return run.log()
}

// newSarifRun returns a run without results, which has the scanner's rules and any others.
func newSarifRun(complete bool, others ...scan.Rule) sarifRun {
	run := sarifRun{
		Invocations: []sarifInvocation{{Successful: complete}},
		Results:     []sarifResult{},
	}
	run.Tool.Driver = sarifDriver{Name: "knack", Version: version(), Rules: sarifRules(others)}
	return run
}

func (run sarifRun) log() sarifLog {
	return sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}
}

func sarifResultsOf(report *scan.Report, locate func(file string) string) []sarifResult {
	var results []sarifResult
	for _, finding := range report.Findings {
		results = append(results, sarifResultOf(finding, locate(finding.File)))
	}
	for _, skipped := range report.Uninspected {
		finding := scan.Finding{
			Rule:     uninspectedRule.ID,
			Severity: uninspectedRule.Severity,
			Line:     1,
			Message:  uninspectedRule.Why,
			Note:     skipped.Reason,
		}
		results = append(results, sarifResultOf(finding, locate(skipped.File)))
	}
	return results
}

func sarifRules(others []scan.Rule) []sarifRule {
	var rules []sarifRule
	for _, rule := range slices.Concat(scan.Rules(), []scan.Rule{uninspectedRule}, others) {
		described := sarifRule{ID: rule.ID, Description: sarifText{Text: rule.Why}}
		described.Default.Level = sarifLevels[rule.Severity]
		described.Properties.Tags = []string{"security", rule.Category}
		rules = append(rules, described)
	}
	return rules
}

func sarifResultOf(finding scan.Finding, path string) sarifResult {
	var location sarifLocation
	location.Physical.Artifact.URI = fileURI(path)
	location.Physical.Region = sarifRegion{StartLine: finding.Line, Snippet: sarifText{Text: finding.Excerpt}}

	message := finding.Message
	if finding.Note != "" {
		message += " (" + finding.Note + ")"
	}
	return sarifResult{
		RuleID:    finding.Rule,
		Level:     sarifLevels[finding.Severity],
		Message:   sarifText{Text: message},
		Locations: []sarifLocation{location},
	}
}

// fileURI keeps a relative path relative, which is how a service finds it in a repository.
func fileURI(path string) string {
	u := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		u.Scheme = "file"
		u.Path = "/" + strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}
