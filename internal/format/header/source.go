package header

import (
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

// A span is where a top-level field stands in a header's lines.
type span struct {
	start, end   int      // the field is lines[start:end]
	value        string   // what follows the colon on the first line
	continuation []string // the other lines
}

// spanOf finds a top-level field's lines. It fails for an absent field, and
// for layouts that a line edit would break.
func (h *Header) spanOf(f yamldoc.Field) (span, bool) {
	line, column := f.Key.Position()
	if column != 1 || line > len(h.lines) {
		return span{}, false
	}

	start := line - 1
	key, value, ok := splitKey(h.lines[start])
	if !ok || strings.Trim(key, `"'`) != f.Key.Text() {
		return span{}, false
	}

	end := fieldEnd(h.lines, start)
	return span{start: start, end: end, value: value, continuation: h.lines[start+1 : end]}, true
}

// Source returns a top-level field's value as it was typed, on one line.
func (h *Header) Source(f yamldoc.Field) string {
	at, ok := h.spanOf(f)
	if !ok {
		return ""
	}
	return text.Fold(at.value + " " + strings.Join(at.continuation, " "))
}

// TrailingComment returns the comment that follows a top-level field's unquoted value,
// which its author may have meant as more of the value.
func (h *Header) TrailingComment(f yamldoc.Field) string {
	if !f.Value.IsPlain() {
		return ""
	}
	at, ok := h.spanOf(f)
	if !ok {
		return ""
	}

	for _, line := range h.lines[at.start:at.end] {
		if i := strings.Index(line, " #"); i >= 0 && !isBlankOrComment(line) {
			return strings.TrimSpace(line[i:])
		}
	}
	return ""
}
