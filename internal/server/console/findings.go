package console

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A lineMap turns a line of SKILL.md into a line of the editor's Procedure field.
type lineMap struct {
	headerLines int // in the file, above the procedure
	blankLines  int // at the top of the field, which the file does not have
}

func newLineMap(saved author.Parts, field string) lineMap {
	bodyStart := max(strings.LastIndex(saved.Document, saved.Body), 0)
	field = text.Unix(field)

	return lineMap{
		headerLines: strings.Count(saved.Document[:bodyStart], "\n"),
		blankLines:  len(field) - len(strings.TrimLeft(field, "\n")),
	}
}

// inField returns 0 for a line of the header.
func (m lineMap) inField(line int) int {
	if line <= m.headerLines {
		return 0
	}
	return line - m.headerLines + m.blankLines
}

func (m lineMap) renumber(findings []skill.Finding) []skill.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Line = m.inField(findings[i].Line)
	}
	return findings
}

// renumberFindings numbers a save's findings by the lines of the Procedure field. It replaces the
// reports with copies, since they may be shared.
func renumberFindings(saved *author.Saved, field string) {
	lines := newLineMap(saved.Parts, field)

	validation := *saved.Validation
	validation.Errors = lines.renumber(validation.Errors)
	validation.Advice = lines.renumber(validation.Advice)
	saved.Validation = &validation

	report := *saved.Scan
	report.Findings = slices.Clone(report.Findings)
	for i := range report.Findings {
		finding := &report.Findings[i]
		if !layout.IsEntry(finding.File) {
			continue
		}

		finding.Line = lines.inField(finding.Line)
		finding.File = "Procedure"
		if finding.Line == 0 {
			finding.File = "Header"
		}
	}
	saved.Scan = &report
}
