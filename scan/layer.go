package scan

import (
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan/internal/flow"
)

// A layer is a file's text, or text that was decoded from some place in another layer.
// It is also the flow.Observer of the code in that text.
type layer struct {
	file    *fileScan
	plain   lineIndex // the text after normalize
	lower   string    // the plain text in lower case, at the same offsets
	regions []region
	tracer  *flow.Tracer

	// tracing is set while code is followed in its own language. Any other match
	// may lie in a comment, a string or a sentence.
	tracing  bool
	byPhrase bool // the match being reported is a phrase's, and not the tracer's
	inString bool // the command being followed is only text in a script

	parent       *layer // nil for the file's own text
	parentOffset int    // where in the parent the text was found
	encoding     string // how the text was hidden there; "" if only a letter or two were
	depth        int    // how many layers lie above
}

// scanText scans the text of a file, and adds the results to the report. For a binary
// file, isText is false and src holds its readable parts.
func (s *scanner) scanText(name, src string, isText bool, archiveDepth int) {
	f := &fileScan{
		scanner:      s,
		name:         name,
		archiveDepth: archiveDepth,
		original:     lineIndex{text: text.Unix(src)},
	}
	top := &layer{file: f}
	top.scan(f.original.text, languageOf(name, src, isText))
	f.noteUnlisted()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Findings = append(s.result.Findings, f.findings...)
	if isText {
		s.capabilities.addAll(f.used)
	}
}

// scan runs every check on the layer's text.
func (l *layer) scan(src string, lang language) {
	plain, anomalies := normalize(src)
	l.plain = lineIndex{text: plain}
	l.lower = lowerASCII(plain)
	l.regions = regionsOf(plain, lang)
	l.tracer = flow.New(l, len(plain))

	l.reportAnomalies(anomalies)
	if lang == markdown {
		l.checkHeader()
	}
	l.checkPluginConfig()
	l.traceRegions()
	l.matchTriggers()
	l.decodeRuns()
}

func (l *layer) reportAnomalies(anomalies []anomaly) {
	for _, a := range anomalies {
		if a.hidden != "" {
			l.report(a.rule, a.offset, a.offset)
			l.scanDecoded(a.offset, "invisible characters", a.hidden)
		} else if l.parent == nil { // odd characters mean nothing in decoded text, which may well be binary
			l.report(a.rule, a.offset, a.offset)
		}
	}
}

// traceRegions follows the code in every region whose language the tracer knows.
func (l *layer) traceRegions() {
	l.tracing = true
	for _, r := range l.regions {
		code := l.plain.text[r.start:r.end]
		switch r.language {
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
	l.tracing = false
}

// Act reports the rule for what the tracer found, as a match up to the end of the line.
func (l *layer) Act(offset int, act flow.Act) {
	offset = min(offset, len(l.lower))
	_, end := lineAround(l.lower, offset)
	l.report(rulesByID()[string(act)], offset, end)
}

// Uses records a capability of the file.
func (l *layer) Uses(kind flow.Capability, name string) {
	if !l.inString {
		l.file.used.add(kind, name)
	}
}

// GaveUp marks the file as only partly inspected, once for each reason.
func (l *layer) GaveUp(reason string) {
	f := l.file
	if f.gaveUp[reason] {
		return
	}
	if f.gaveUp == nil {
		f.gaveUp = map[string]bool{}
	}

	f.gaveUp[reason] = true
	f.addUninspected(f.name, "only part of it was followed: "+reason)
}
