package header

import (
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/yamldoc"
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
// itself if need be. A comment after a one-line value is kept.
func (h *Header) Set(key, value string) { h.set(key, yamldoc.Scalar(value)) }

// SetSwitch is Set for true or false.
func (h *Header) SetSwitch(key string, on bool) { h.set(key, strconv.FormatBool(on)) }

// Delete removes a top-level field. A comment after its value stays.
func (h *Header) Delete(key string) {
	f := h.Root.Field(key)
	if start, end, _, ok := h.span(f); ok {
		h.lines = slices.Replace(h.lines, start, end, slices.DeleteFunc([]string{h.CutOff(f)}, func(comment string) bool { return comment == "" })...)
	}
}

func (h *Header) set(key, value string) {
	f := h.Root.Field(key)
	line := key + ": " + value
	if start, end, _, ok := h.span(f); ok {
		if comment := h.CutOff(f); comment != "" && !strings.Contains(value, comment) {
			line += " " + comment
		}
		h.lines = slices.Replace(h.lines, start, end, line)
		return
	}
	if f.Key.Exists() || h.Root.IsFlow() {
		return
	}
	at := 0
	if _, end, _, ok := h.span(h.Root.Field("name")); ok {
		at = end
	}
	h.Present, h.lines = true, slices.Insert(h.lines, at, line)
}

// Inherit adds the top-level fields of an earlier header that this one lacks.
func (h *Header) Inherit(earlier *Header) {
	for _, f := range earlier.Root.Fields() {
		if start, end, _, ok := earlier.span(f); ok && !h.Root.Field(f.Key.Text()).Key.Exists() && !h.Root.IsFlow() {
			h.lines = append(h.lines, earlier.lines[start:end]...)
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
		h.lines[line-1] = string(runes[:at]) + with + rest
	}
}

// A Document is a file under a series of edits. It keeps its first error, and does nothing after it.
type Document struct {
	Text  string
	Limit int
	Err   error
}

// Change makes one edit.
func (d *Document) Change(edit func(*Header)) {
	if d.Err != nil {
		return
	}
	h, err := Parse(d.Text, d.Limit)
	if d.Err = err; err == nil {
		edit(h)
		d.Text = h.String()
	}
}

// Has reports whether the header has a key.
func (d *Document) Has(key string) bool {
	h, err := Parse(d.Text, d.Limit)
	return err == nil && h.Root.Get(key).Exists()
}

// Hide writes both of the header's spellings, since each client honours only its own.
func (d *Document) Hide() {
	d.Change(func(h *Header) { h.SetSwitch("disable-model-invocation", true) })
	d.Change(func(h *Header) { h.SetSwitch("user_only", true) })
}
