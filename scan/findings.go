package scan

import "github.com/knack/knack/internal/text"

// maxAlike is how many findings of one rule and severity a file lists. The note of
// the last counts the rest.
const maxAlike = 10

// unlisted stands in place of an index for a finding that was counted but not listed.
const unlisted = -1

// A fileScan collects the findings of one file: at most one for each rule and line.
type fileScan struct {
	*scanner
	name         string
	archiveDepth int
	original     lineIndex // the text before normalize

	findings []Finding
	byLine   map[lineKey]int // an index into findings, or unlisted
	alike    map[alikeKey]*alikeCount
	used     capabilitySets
	gaveUp   map[string]bool // by reason
}

type lineKey struct {
	rule *rule
	line int
}

type alikeKey struct {
	rule     *rule
	severity Severity
}

type alikeCount struct {
	seen int
	last int // the index of the last finding that was listed
}

// report records a match between two offsets of this layer, at its line in the file.
func (l *layer) report(r *rule, start, end int) {
	line, encodings := l.locate(start)
	key := lineKey{rule: r, line: line}
	if encodings == "" && l.file.hasFinding(key, r.Severity) {
		return // spares the search for context
	}

	severity := r.Severity
	note := l.reasonToLower(r, start, end)
	if note != "" {
		severity = severity.lowered()
	}
	if encodings != "" {
		note = joinNonEmpty("decoded from "+encodings, "; ", note)
	}

	if !l.file.hasFinding(key, severity) && l.file.countFinding(key, severity) {
		finding := r.finding(l.file.name, line, l.excerpt(line, start))
		finding.Severity = severity
		finding.Note = note
		l.file.listFinding(key, finding)
	}

	if encodings != "" && r.isPayloadIfEncoded() {
		l.report(encodedPayload, start, end)
	}
}

// locate returns the line of the file that an offset in this layer comes from, and
// the encodings between the two, such as "base64, then hex".
func (l *layer) locate(offset int) (line int, encodings string) {
	top := l
	for top.parent != nil {
		encodings = joinNonEmpty(top.encoding, ", then ", encodings)
		offset = top.parentOffset
		top = top.parent
	}
	return top.plain.lineAt(offset), encodings
}

// excerpt shows a short line as it was written, and otherwise the plain text at the match.
func (l *layer) excerpt(line, offset int) string {
	original := &l.file.original
	if l.parent == nil && original.text != l.plain.text {
		lineStart := original.startOf(line)
		if start, end := lineAround(original.text, lineStart); end-start <= maxExcerpt {
			return excerptAt(original.text, lineStart)
		}
	}
	return excerptAt(l.plain.text, offset)
}

// hasFinding reports whether the rule already has a finding on the line, with at least the given severity.
func (f *fileScan) hasFinding(key lineKey, severity Severity) bool {
	index, ok := f.byLine[key]
	if !ok {
		return false
	}
	return index == unlisted || f.findings[index].Severity.rank() >= severity.rank()
}

// countFinding counts a new finding, and reports whether there is still room to list it.
func (f *fileScan) countFinding(key lineKey, severity Severity) bool {
	if f.byLine == nil { // most files have no findings
		f.byLine = map[lineKey]int{}
		f.alike = map[alikeKey]*alikeCount{}
	}

	group := alikeKey{rule: key.rule, severity: severity}
	count := f.alike[group]
	if count == nil {
		count = &alikeCount{}
		f.alike[group] = count
	}

	count.seen++
	if count.seen <= maxAlike {
		return true
	}

	// A lowered match leaves its line open, because a graver match there may still be listed.
	if _, ok := f.byLine[key]; !ok && severity == key.rule.Severity {
		f.byLine[key] = unlisted
	}
	return false
}

// listFinding adds a finding that was counted. It replaces a milder finding of the same rule and line.
func (f *fileScan) listFinding(key lineKey, finding Finding) {
	index, ok := f.byLine[key]
	if ok {
		f.findings[index] = finding
	} else {
		index = len(f.findings)
		f.findings = append(f.findings, finding)
		f.byLine[key] = index
	}
	f.alike[alikeKey{rule: key.rule, severity: finding.Severity}].last = index
}

// noteUnlisted says in the last listed finding of each rule and severity how many more there are.
func (f *fileScan) noteUnlisted() {
	for _, count := range f.alike {
		if count.seen <= maxAlike {
			continue
		}
		last := &f.findings[count.last]
		last.Note = joinNonEmpty(last.Note, "; ", "and "+text.Number(count.seen-maxAlike)+" more in this file")
	}
}
