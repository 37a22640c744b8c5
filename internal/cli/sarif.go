package cli

import (
	"net/url"
	"path/filepath"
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

var sarifLevels = map[scan.Severity]string{scan.SeverityInfo: "note", scan.SeverityCaution: "warning", scan.SeverityDanger: "error"}

// uninspected is a rule only here, so that a service shows what was not seen.
var uninspected = scan.Rule{ID: "uninspected", Category: "packaging", Severity: scan.SeverityCaution, Why: "The scan could not judge this file."}

func sarifOf(rows []scanRow, complete bool) sarifLog {
	run := sarifRun{Invocations: []sarifInvocation{{complete}}, Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "knack", Version: version()}
	for _, r := range append(scan.Rules(), uninspected) {
		rule := sarifRule{ID: r.ID, Description: sarifText{r.Why}}
		rule.Default.Level, rule.Properties.Tags = sarifLevels[r.Severity], []string{"security", r.Category}
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule)
	}
	for _, row := range rows {
		add := func(f scan.Finding) {
			var at sarifLocation
			at.Physical.Artifact.URI, at.Physical.Region = fileURI(row.Locate(f.File)), sarifRegion{f.Line, sarifText{f.Excerpt}}
			if f.Note != "" {
				f.Message += " (" + f.Note + ")"
			}
			run.Results = append(run.Results, sarifResult{f.Rule, sarifLevels[f.Severity], sarifText{f.Message}, []sarifLocation{at}})
		}
		for _, f := range row.Findings {
			add(f)
		}
		for _, u := range row.Uninspected {
			add(scan.Finding{Rule: uninspected.ID, Severity: uninspected.Severity, File: u.File, Line: 1, Message: uninspected.Why, Note: u.Reason})
		}
	}
	return sarifLog{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []sarifRun{run}}
}

// fileURI keeps a relative path relative, which is how a service finds it in a repository.
func fileURI(path string) string {
	u := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}
