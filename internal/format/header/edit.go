package header

import (
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

// String writes the file again with its repairs and edits. Comments that stood
// before the header move into it, or after it if they are HTML.
func (h *Header) String() string {
	if !h.Present {
		return h.Body
	}
	lines := []string{"---"}
	var after []string
	preamble := strings.TrimSpace(text.Unix(h.preamble))
	if strings.Contains(preamble, "<!--") {
		after = strings.Split(preamble, "\n")
	} else if preamble != "" {
		lines = append(lines, strings.Split(preamble, "\n")...)
	}
	lines = slices.Concat(lines, h.lines, []string{"---"}, after)
	return strings.Join(lines, h.eol) + h.eol + h.Body
}

// span returns the lines of a top-level field, and its value's text on the
// first of them. It fails for layouts that a line edit would break.
func (h *Header) span(f yamldoc.Field) (start, end int, value string, ok bool) {
	line, column := f.Key.Position()
	if column != 1 || line > len(h.lines) {
		return 0, 0, "", false
	}
	key, value, ok := splitKey(h.lines[line-1])
	return line - 1, h.fieldEnd(line - 1), value, ok && strings.Trim(key, `"'`) == f.Key.Text()
}

// Source returns a top-level field's value as it was typed, on one line.
func (h *Header) Source(f yamldoc.Field) string {
	start, end, value, ok := h.span(f)
	if !ok {
		return ""
	}
	return text.Fold(value + " " + strings.Join(h.lines[start+1:end], " "))
}

// CutOff returns the comment that follows a top-level field's unquoted value.
func (h *Header) CutOff(f yamldoc.Field) string {
	if !f.Value.IsPlain() {
		return ""
	}
	start, end, _, ok := h.span(f)
	if !ok {
		return ""
	}
	for _, line := range h.lines[start:end] {
		if i := strings.Index(line, " #"); i >= 0 && !isComment(line) {
			return strings.TrimSpace(line[i:])
		}
	}
	return ""
}

// The edits below leave Root as it was: parse String again before the next.

// Set gives a top-level key a string value, adding the key and the header
// itself if need be. The field's comments and its anchor are kept.
func (h *Header) Set(key, value string) { h.set(key, value, yamldoc.Scalar(value)) }

// SetSwitch is Set for true or false.
func (h *Header) SetSwitch(key string, on bool) {
	h.set(key, strconv.FormatBool(on), strconv.FormatBool(on))
}

// Delete removes a top-level field. Its comments stay.
func (h *Header) Delete(key string) {
	h.asked = append(h.asked, request{key, nil})
	if start, end, value, ok := h.span(h.Root.Field(key)); ok {
		t := trimmingsOf(value, h.lines[start+1:end])
		var comments []string
		for _, comment := range append([]string{t.beside}, t.below...) {
			// At the margin, so that it cannot join a block above it.
			if comment = strings.TrimSpace(comment); comment != "" {
				comments = append(comments, comment)
			}
		}
		h.splice(start, end, comments...)
	}
}

func (h *Header) set(key, value, spelled string) {
	h.asked = append(h.asked, request{key, &value})
	f := h.Root.Field(key)
	if start, end, old, ok := h.span(f); ok {
		t := trimmingsOf(old, h.lines[start+1:end])
		if cut := h.CutOff(f); cut != "" && strings.Contains(value, cut) { // it was meant as text, and now is
			t.beside, t.below = "", slices.DeleteFunc(t.below, func(line string) bool { return strings.Contains(value, text.Fold(line)) })
		}
		h.splice(start, end, t.around(key, value, spelled)...)
		return
	}
	if f.Key.Exists() || !h.isAtMargin() {
		return
	}
	at := 0
	if _, end, _, ok := h.span(h.Root.Field("name")); ok {
		at = end
	}
	h.Present = true
	h.splice(at, at, key+": "+spelled)
}

// isAtMargin reports whether a line at the margin would be one more of the header's fields.
func (h *Header) isAtMargin() bool {
	if fields := h.Root.Fields(); len(fields) > 0 {
		if _, column := fields[0].Key.Position(); column != 1 {
			return false
		}
	}
	return !h.Root.IsFlow()
}

func (h *Header) splice(start, end int, lines ...string) {
	h.lines = slices.Replace(h.lines, start, end, lines...)
	if h.typed != nil {
		h.typed.lines = slices.Replace(h.typed.lines, start, end, lines...)
	}
}

// Inherit adds the top-level fields of an earlier header that this one lacks.
func (h *Header) Inherit(earlier *Header) {
	for _, f := range earlier.Root.Fields() {
		if start, end, _, ok := earlier.span(f); ok && !h.Root.Field(f.Key.Text()).Key.Exists() && h.isAtMargin() {
			h.splice(len(h.lines), len(h.lines), earlier.lines[start:end]...)
		}
	}
}

// Rename respells a field's key.
func (h *Header) Rename(f yamldoc.Field, key string) { h.replace(f.Key, key) }

// Quote turns a number or a boolean into a string.
func (h *Header) Quote(v yamldoc.Value) { h.replace(v, strconv.Quote(v.Text())) }

// replace swaps an unquoted scalar for other text, where it stands.
func (h *Header) replace(v yamldoc.Value, with string) {
	line, column := v.Position()
	if !v.IsPlain() || line > len(h.lines) {
		return
	}
	runes := []rune(h.lines[line-1])
	at := min(column-1, len(runes))
	if rest, ok := strings.CutPrefix(string(runes[at:]), v.Text()); ok {
		h.splice(line-1, line, string(runes[:at])+with+rest)
	}
}
