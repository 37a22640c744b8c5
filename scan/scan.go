// Package scan looks for plain attacks in a skill: prompt injection, exfiltration
// of secrets, destructive commands, persistence and obfuscation. It executes
// nothing and uses no network.
//
// Every file is inspected by its content, whatever its name, and so are archives
// and encoded text within it. Only a strong combination is [Danger], such as a
// credential store that feeds a network request. Context, such as a warning that
// quotes an attack, lowers a finding by one step and never removes it, and no
// file can switch a rule off. What cannot be inspected makes the verdict
// [Incomplete].
//
// No verdict means "safe". Static rules do not see politely worded harm, most
// human languages, text in images, or whatever a skill fetches later.
//
// Rules improve between releases, so the findings for one input may change.
package scan

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/knack/knack/skill"
)

// A Verdict sums up a report.
type Verdict string

// The verdicts, from best to worst.
const (
	Clean      Verdict = "clean"      // nothing above information was found
	Caution    Verdict = "caution"    // a person should read the findings
	Incomplete Verdict = "incomplete" // something could not be inspected
	Danger     Verdict = "danger"     // it should not be installed
)

// AtLeast reports whether v is as bad as other, or worse. One that it does not know is the worst.
func (v Verdict) AtLeast(other Verdict) bool {
	order := []Verdict{Clean, Caution, Incomplete, Danger}
	return !slices.Contains(order, v) || slices.Index(order, v) >= slices.Index(order, other)
}

// A Severity says how much a finding matters.
type Severity string

// The severities.
const (
	SeverityInfo    Severity = "info"
	SeverityCaution Severity = "caution"
	SeverityDanger  Severity = "danger"
)

func (s Severity) rank() int {
	return slices.Index([]Severity{SeverityInfo, SeverityCaution, SeverityDanger}, s)
}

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
	// File is a slash path in the skill. One in an archive is "outer.zip!inner".
	File string `json:"file"`
	Line int    `json:"line"` // from 1
	// Excerpt is one short line, with control and invisible characters spelled out.
	Excerpt string `json:"excerpt"`
	Message string `json:"message"` // why it matters
	// Note says how it was hidden, why it was lowered, or how many more there are.
	Note string `json:"note,omitempty"`
}

// An Uninspected is a file, or part of one, that the scan could not judge.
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
	Files int      `json:"files"` // with those in archives
	Bytes int64    `json:"bytes"`
}

// An Option changes a scan.
type Option func(*scanner)

// WithLimits bounds all files together, with those in archives, by the limits'
// SkillBytes and Files.
func WithLimits(l skill.Limits) Option {
	return func(s *scanner) {
		s.maxBytes, s.maxFiles = cmp.Or(l.SkillBytes, s.maxBytes), int64(cmp.Or(l.Files, int(s.maxFiles)))
	}
}

// FS scans the file or folder at name. Links are reported and not followed. It
// fails only if name cannot be found or ctx ends.
func FS(ctx context.Context, fsys fs.FS, name string, opts ...Option) (*Report, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	s := newScanner(ctx, opts)
	if info.IsDir() {
		s.folder(fsys, name)
	} else {
		s.files(fsys, path.Dir(name), []listedFile{{path.Base(name), info}})
	}
	return s.finish()
}

// File scans content as a file of that name, which hints at its language. It
// fails only if ctx ends.
func File(ctx context.Context, name string, content []byte, opts ...Option) (*Report, error) {
	s := newScanner(ctx, opts)
	if s.admit(name, int64(len(content))) {
		s.content(name, content, 0)
	}
	return s.finish()
}

// A scanner gathers one report from many goroutines.
type scanner struct {
	ctx                context.Context
	maxBytes, maxFiles int64
	bytes, count       atomic.Int64

	mu     sync.Mutex
	report Report
	uses   uses
}

func newScanner(ctx context.Context, opts []Option) *scanner {
	rules() // gives each its category
	defaults := skill.DefaultLimits()
	s := &scanner{
		ctx: ctx, maxBytes: defaults.SkillBytes, maxFiles: int64(defaults.Files),
		report: Report{Findings: []Finding{}, Uninspected: []Uninspected{}, Media: []string{}},
	}
	for _, opt := range opts {
		opt(s)
	}
	return s
}

func (s *scanner) uninspected(file, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Uninspected = append(s.report.Uninspected, Uninspected{file, reason})
}

// found records a finding about a file as a whole.
func (s *scanner) found(r *rule, file, excerpt string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Findings = append(s.report.Findings, r.finding(file, 1, spellOut(excerpt)))
}

func (s *scanner) finish() (*Report, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	r := s.report
	r.Capabilities, r.Files, r.Bytes = s.uses.capabilities(), int(s.count.Load()), s.bytes.Load()
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(b.Severity.rank()-a.Severity.rank(), strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Rule, b.Rule))
	})
	slices.SortFunc(r.Uninspected, func(a, b Uninspected) int {
		return cmp.Or(strings.Compare(a.File, b.File), strings.Compare(a.Reason, b.Reason))
	})
	r.Uninspected = slices.Compact(r.Uninspected)
	slices.Sort(r.Media)
	worst := SeverityInfo
	if len(r.Findings) > 0 {
		worst = r.Findings[0].Severity
	}
	switch {
	case worst == SeverityDanger:
		r.Verdict = Danger
	case len(r.Uninspected) > 0:
		r.Verdict = Incomplete
	case worst == SeverityCaution:
		r.Verdict = Caution
	default:
		r.Verdict = Clean
	}
	return &r, nil
}
