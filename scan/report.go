package scan

import (
	"cmp"
	"slices"
	"strings"
)

// A Verdict sums up a report.
type Verdict string

// The verdicts, from best to worst.
const (
	Clean      Verdict = "clean"      // nothing above information was found
	Caution    Verdict = "caution"    // a person should read the findings
	Incomplete Verdict = "incomplete" // something could not be inspected
	Danger     Verdict = "danger"     // the skill should not be installed
)

// AtLeast reports whether v is as bad as other, or worse. If v is not a known
// verdict, it counts as the worst.
func (v Verdict) AtLeast(other Verdict) bool {
	order := []Verdict{Clean, Caution, Incomplete, Danger}
	rank := slices.Index(order, v)
	return rank < 0 || rank >= slices.Index(order, other)
}

// A Severity says how much a finding matters.
type Severity string

// The severities, from least to most grave.
const (
	SeverityInfo    Severity = "info"
	SeverityCaution Severity = "caution"
	SeverityDanger  Severity = "danger"
)

func (s Severity) rank() int {
	return slices.Index([]Severity{SeverityInfo, SeverityCaution, SeverityDanger}, s)
}

// lowered returns the severity one step below s, or SeverityInfo if there is none.
func (s Severity) lowered() Severity {
	if s == SeverityDanger {
		return SeverityCaution
	}
	return SeverityInfo
}

// A Finding is one place where a rule matched.
type Finding struct {
	Rule     string   `json:"rule"`
	Category string   `json:"category"`
	Severity Severity `json:"severity"`
	// File is a slash-separated path in the skill. A file in an archive is "outer.zip!inner".
	File string `json:"file"`
	Line int    `json:"line"` // from 1
	// Excerpt is one short line, with control and invisible characters spelled out.
	Excerpt string `json:"excerpt"`
	Message string `json:"message"` // why the match matters
	// Note says how the match was hidden, why its severity was lowered, or how many more there are.
	Note string `json:"note,omitempty"`
}

// An Uninspected is a file, or a part of a file, that the scan could not judge.
type Uninspected struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// A Report is the result of a scan. Its lists are sorted, and never nil.
type Report struct {
	Verdict      Verdict       `json:"verdict"`
	Findings     []Finding     `json:"findings"` // the worst first
	Uninspected  []Uninspected `json:"uninspected"`
	Capabilities Capabilities  `json:"capabilities"`
	// Media are images, fonts and recordings. Only their readable bytes are
	// scanned, and they do not raise the verdict.
	Media []string `json:"media"`
	Files int      `json:"files"` // including those in archives
	Bytes int64    `json:"bytes"`
}

// sort orders the report's lists, which goroutines filled in any order.
func (r *Report) sort() {
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(b.Severity.rank(), a.Severity.rank()),
			strings.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
			strings.Compare(a.Rule, b.Rule),
		)
	})

	slices.SortFunc(r.Uninspected, func(a, b Uninspected) int {
		return cmp.Or(strings.Compare(a.File, b.File), strings.Compare(a.Reason, b.Reason))
	})
	r.Uninspected = slices.Compact(r.Uninspected)

	slices.Sort(r.Media)
}

// verdict sums up a sorted report.
func (r *Report) verdict() Verdict {
	worst := SeverityInfo
	if len(r.Findings) > 0 {
		worst = r.Findings[0].Severity
	}

	switch {
	case worst == SeverityDanger:
		return Danger
	case len(r.Uninspected) > 0:
		return Incomplete
	case worst == SeverityCaution:
		return Caution
	}
	return Clean
}
