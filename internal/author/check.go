package author

import (
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// Unreadable words the reason why a skill cannot be opened as a finding.
func Unreadable(reason string) skill.Finding {
	message, remedy := text.CutRemedy(reason, "make it a readable Markdown file")
	return skill.Finding{Rule: "unreadable", Message: message, Line: 1, Remedy: remedy}
}

// A Result is a target's report, after any mending.
type Result struct {
	Name   string          `json:"name"`
	Path   string          `json:"path"`
	Errors []skill.Finding `json:"errors"`
	Advice []skill.Finding `json:"advice"`
	Fixed  []skill.Finding `json:"fixed"`
	// Fixable says that mending would change the document.
	Fixable bool `json:"fixable"`

	Document string `json:"-"` // the file that the lines are in

	opened *skill.Skill // nil if it is unreadable
}

// Check validates a target.
func Check(t Target) Result {
	r := Result{Name: t.Name, Path: t.Path, Document: t.Path, Advice: []skill.Finding{}, Fixed: []skill.Finding{}}
	if t.document != "" && !layout.IsMarkdown(t.Path) {
		r.Document = filepath.Join(t.Path, filepath.Base(t.document))
	}
	s, err := t.Open()
	if err != nil {
		r.Errors = []skill.Finding{Unreadable(err.Error())}
		return r
	}

	report := s.Validate()
	r.Name = report.Name
	r.Errors = report.Errors
	r.Advice = report.Advice
	r.opened = s

	hasFindings := len(r.Errors)+len(r.Advice) > 0
	isOtherText := t.stray && s.Header() == nil
	r.Fixable = hasFindings && t.canMend() && !isOtherText && s.Mend() != nil
	return r
}

// without returns the findings that a fix has cured. For each remaining finding it drops the same
// finding, or else one of the same rule, since mending can reword a finding that still stands.
func without(findings, remaining []skill.Finding) []skill.Finding {
	for _, left := range remaining {
		sameRule := func(f skill.Finding) bool { return f.Rule == left.Rule }
		identical := func(f skill.Finding) bool { return sameRule(f) && f.Message == left.Message }

		i := slices.IndexFunc(findings, identical)
		if i < 0 {
			i = slices.IndexFunc(findings, sameRule)
		}
		if i >= 0 {
			findings = slices.Delete(findings, i, i+1)
		}
	}
	return findings
}
