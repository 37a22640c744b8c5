package scan

import (
	"fmt"
	"strings"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan/internal/flow"
)

// maxAlike is how many findings of one rule and severity a file lists. The last counts the rest.
const maxAlike = 10

// A fileScan is the findings of one file.
type fileScan struct {
	*scanner
	name     string
	archived int // how deep in archives it lies
	written  lines
	findings []Finding
	byLine   map[lineKey]int // into findings; -1 if it was only counted
	alike    map[alikeKey]*alikeCount
	uses     uses
	gaveUp   map[string]bool
}

type lineKey struct {
	rule *rule
	line int
}

type alikeKey struct {
	rule     *rule
	severity Severity
}

type alikeCount struct{ seen, last int }

// A layer is a file's text, or text that was decoded from some place in a layer.
type layer struct {
	file    *fileScan
	plain   lines
	lower   string // the same in lower case, at the same offsets
	regions []region
	tracer  *flow.Tracer
	// followed is set while code is read in its own language. Any other match may
	// lie in a comment, a string or a sentence.
	followed bool
	byPhrase bool
	inString bool // a command is being followed that a script only holds as text

	parent   *layer
	at       int    // in the parent
	encoding string // by which it was hidden there; "" if it hardly was
	depth    int
}

func (s *scanner) text(name, src string, isText bool, archived int) {
	f := &fileScan{scanner: s, name: name, archived: archived, written: lines{text: text.Unix(src)}}
	top := &layer{file: f}
	top.scan(f.written.text, languageOf(name, src, isText))

	for _, count := range f.alike {
		if last := &f.findings[count.last]; count.seen > maxAlike {
			last.Note = strings.TrimPrefix(fmt.Sprintf("%s; and %s more in this file", last.Note, text.Number(count.seen-maxAlike)), "; ")
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Findings = append(s.report.Findings, f.findings...)
	for kind, names := range f.uses {
		for name := range names {
			if isText {
				s.uses.add(flow.Capability(kind), name)
			}
		}
	}
}

func (l *layer) scan(src string, lang language) {
	plain, oddities := flatten(src)
	l.plain, l.lower = lines{text: plain}, lowerASCII(plain)
	l.regions, l.tracer = regionsOf(plain, lang), flow.New(l, len(plain))
	for _, o := range oddities {
		if l.parent == nil || o.spells != "" { // what is decoded may well be binary
			l.report(o.rule, o.offset, o.offset)
		}
		if o.spells != "" {
			l.decoded(o.offset, "invisible characters", o.spells)
		}
	}
	if lang == markdown {
		l.checkHeader()
	}
	l.followed = true
	for _, r := range l.regions {
		l.trace(r)
	}
	l.followed = false
	l.matchTriggers()
	l.decodeRuns()
}

func (l *layer) trace(r region) {
	switch code := l.plain.text[r.start:r.end]; r.language {
	case shell:
		l.tracer.Shell(code, r.start, false)
	case maybeShell:
		if flow.HasCommand(code) {
			l.tracer.Shell(code, r.start, true)
		}
	case python, javaScript:
		l.tracer.Script(code, r.start, r.language == python)
	}
}

// Act is for the tracer.
func (l *layer) Act(offset int, act flow.Act) {
	offset = min(offset, len(l.lower))
	_, end := lineAround(l.lower, offset)
	l.report(rulesByID()[string(act)], offset, end)
}

// Uses is for the tracer.
func (l *layer) Uses(kind flow.Capability, name string) {
	if !l.inString {
		l.file.uses.add(kind, name)
	}
}

// GaveUp is for the tracer.
func (l *layer) GaveUp(reason string) {
	if f := l.file; !f.gaveUp[reason] {
		if f.gaveUp == nil {
			f.gaveUp = map[string]bool{}
		}
		f.gaveUp[reason] = true
		f.uninspected(f.name, "only part of it was followed: "+reason)
	}
}

// report records a match in this layer at its place in the file.
func (l *layer) report(r *rule, start, end int) {
	top, offset, encodings := l, start, ""
	for ; top.parent != nil; top, offset = top.parent, top.at {
		if top.encoding != "" {
			encodings = strings.TrimSuffix(top.encoding+", then "+encodings, ", then ")
		}
	}
	f, key := l.file, lineKey{r, top.plain.numberAt(offset)}
	if f.byLine == nil {
		f.byLine, f.alike = map[lineKey]int{}, map[alikeKey]*alikeCount{}
	}
	earlier, seen := f.byLine[key]
	if seen && (earlier < 0 || f.findings[earlier].Severity == r.Severity) && encodings == "" {
		return
	}
	severity, note := r.Severity, ""
	if note = l.excuse(r, start, end); note != "" {
		severity = severity.lowered()
	}
	if encodings != "" {
		if note = strings.TrimSuffix("decoded from "+encodings+"; "+note, "; "); r.Severity != SeverityInfo && r.alarmsIfHidden() {
			defer l.report(encodedPayload, start, end)
		}
	}
	if seen && (earlier < 0 || f.findings[earlier].Severity.rank() >= severity.rank()) {
		return
	}
	count := f.alike[alikeKey{r, severity}]
	if count == nil {
		count = &alikeCount{}
		f.alike[alikeKey{r, severity}] = count
	}
	if count.seen++; count.seen > maxAlike {
		if severity == r.Severity && !seen {
			f.byLine[key] = -1
		}
		return
	}
	finding := r.finding(f.name, key.line, l.excerpt(key.line, start))
	finding.Severity, finding.Note = severity, note
	if !seen {
		earlier, f.findings = len(f.findings), append(f.findings, Finding{})
	}
	f.findings[earlier], f.byLine[key], count.last = finding, earlier, earlier
}

// excerpt shows a short line as it was written, and otherwise the plain text at the match.
func (l *layer) excerpt(line, offset int) string {
	if written := &l.file.written; l.parent == nil && written.text != l.plain.text {
		at := written.startOf(line)
		if start, end := lineAround(written.text, at); end-start <= maxExcerpt {
			return excerptAt(written.text, at)
		}
	}
	return excerptAt(l.plain.text, offset)
}
