package cli

import (
	"path/filepath"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/scan"
)

// checkRules are verify's own checks, as the rules of SARIF results.
var checkRules = []scan.Rule{
	checkRule(install.CheckLock, "A skill's files or patch are not those on record."),
	checkRule(install.CheckSignature, "A skill's signature is not as its record says."),
	checkRule(install.CheckLinks, "A client's link to a skill is missing, or leads elsewhere."),
	checkRule(install.CheckPolicy, "A knack.yaml refuses a skill, or cannot be read."),
	checkRule(install.CheckScan, "A skill scans as dangerous, and nobody has accepted it."),
	checkRule(install.CheckReadable, "Something that was to be checked cannot be read."),
}

func checkRule(check install.Check, why string) scan.Rule {
	return scan.Rule{ID: checkRuleID(check), Category: "supply-chain", Severity: scan.SeverityDanger, Why: why}
}

func checkRuleID(check install.Check) string { return "verify/" + string(check) }

// sarifOfVerify gives paths from the project's root, where a code-scanning service looks for them. The root may be "".
func sarifOfVerify(report api.Outcomes, complete bool, root string) sarifLog {
	relative := func(path string) string {
		if root == "" || !disk.IsWithin(root, path) {
			return path
		}
		below, _ := filepath.Rel(root, path) // it is within
		return below
	}

	run := newSarifRun(complete, checkRules...)
	for _, o := range report.Skills {
		for _, problem := range o.Problems {
			finding := scan.Finding{
				Rule:     checkRuleID(problem.Check),
				Severity: scan.SeverityDanger,
				Line:     problem.Line,
				Message:  o.Name + ": " + problem.Message,
			}
			path := problem.File
			if path == "" { // as for a name that means no skill
				path = o.Name
			}
			run.Results = append(run.Results, sarifResultOf(finding, relative(path)))
		}
		if o.Scan != nil {
			locate := func(file string) string { return relative(locateIn(o.Path, file)) }
			run.Results = append(run.Results, scanResultsOf(o, locate)...)
		}
	}
	return run.log()
}

// scanResultsOf marks the dangers in a skill that has been accepted as suppressed.
func scanResultsOf(o *install.Outcome, locate func(file string) string) []sarifResult {
	results := sarifResultsOf(o.Scan, locate)
	if failsScan(o) {
		return results
	}

	for i, result := range results {
		if result.Level == sarifLevels[scan.SeverityDanger] {
			results[i].Suppressions = []sarifSuppression{{Kind: "external"}}
		}
	}
	return results
}

// locateIn returns the path of a file that the scan of a skill's folder, or of a loose skill, names.
func locateIn(skillPath, file string) string {
	if layout.IsMarkdown(skillPath) && file == filepath.Base(skillPath) {
		return skillPath
	}
	return filepath.Join(skillPath, filepath.FromSlash(file))
}
