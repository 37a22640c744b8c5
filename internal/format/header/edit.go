package header

import (
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

// An edit changes a header's lines, and leaves Root as it was.
// Parse the result of String again before the next edit.

// String writes the file again with its repairs and edits. Comments that stood
// before the header move into it, or after it if they are HTML.
func (h *Header) String() string {
	if !h.Present {
		return h.Body
	}

	var yamlComments, htmlComments []string
	preamble := strings.TrimSpace(text.Unix(h.preamble))
	if strings.Contains(preamble, "<!--") {
		htmlComments = strings.Split(preamble, "\n")
	} else if preamble != "" {
		yamlComments = strings.Split(preamble, "\n")
	}

	lines := slices.Concat([]string{fence}, yamlComments, h.lines, []string{fence}, htmlComments)
	return strings.Join(lines, h.eol) + h.eol + h.Body
}

// Set gives a top-level key a string value, adding the key and the header
// itself if need be. The field's comments and its anchor are kept.
func (h *Header) Set(key, value string) {
	h.set(key, value, yamldoc.Scalar(value))
}

// SetSwitch is [Header.Set] for true or false.
func (h *Header) SetSwitch(key string, on bool) {
	value := strconv.FormatBool(on)
	h.set(key, value, value)
}

// set takes a value both as it reads and as it is spelled in YAML.
func (h *Header) set(key, value, spelled string) {
	h.requests = append(h.requests, request{key: key, value: value})

	field := h.Root.Field(key)
	if !field.Key.Exists() {
		h.add(key + ": " + spelled)
		return
	}
	at, ok := h.spanOf(field)
	if !ok {
		return
	}

	kept := annotationsOf(at)
	// A comment that was meant as text, and is now part of the value, must not be repeated.
	if comment := h.TrailingComment(field); comment != "" && strings.Contains(value, comment) {
		kept.lineComment = ""
		kept.commentsBelow = slices.DeleteFunc(kept.commentsBelow, func(line string) bool {
			return strings.Contains(value, text.Fold(line))
		})
	}
	h.splice(at.start, at.end, kept.fieldLines(key, value, spelled)...)
}

// add puts a new field after the name, or first if there is no name.
func (h *Header) add(line string) {
	if !h.isAtMargin() {
		return
	}

	index := 0
	if name, ok := h.spanOf(h.Root.Field("name")); ok {
		index = name.end
	}
	h.Present = true
	h.splice(index, index, line)
}

// Delete removes a top-level field. Its comments stay.
func (h *Header) Delete(key string) {
	h.requests = append(h.requests, request{key: key, remove: true})

	at, ok := h.spanOf(h.Root.Field(key))
	if !ok {
		return
	}

	kept := annotationsOf(at)
	var comments []string
	for _, comment := range append([]string{kept.lineComment}, kept.commentsBelow...) {
		// At the margin, a comment cannot join a block scalar above it.
		comment = strings.TrimSpace(comment)
		if comment != "" {
			comments = append(comments, comment)
		}
	}
	h.splice(at.start, at.end, comments...)
}

// Inherit adds the top-level fields of an earlier header that this header lacks.
func (h *Header) Inherit(earlier *Header) {
	if !h.isAtMargin() {
		return
	}

	for _, field := range earlier.Root.Fields() {
		if h.Root.Get(field.Key.Text()).Exists() {
			continue
		}
		if at, ok := earlier.spanOf(field); ok {
			h.splice(len(h.lines), len(h.lines), earlier.lines[at.start:at.end]...)
		}
	}
}

// Rename respells a field's key.
func (h *Header) Rename(f yamldoc.Field, key string) {
	h.replaceScalar(f.Key, key)
}

// Quote turns a number or a boolean into a string.
func (h *Header) Quote(v yamldoc.Value) {
	h.replaceScalar(v, strconv.Quote(v.Text()))
}

// replaceScalar swaps an unquoted scalar for other text, where it stands.
func (h *Header) replaceScalar(v yamldoc.Value, replacement string) {
	line, column := v.Position()
	if !v.IsPlain() || line > len(h.lines) {
		return
	}

	runes := []rune(h.lines[line-1]) // columns count characters
	start := min(column-1, len(runes))
	before := string(runes[:start])
	if after, ok := strings.CutPrefix(string(runes[start:]), v.Text()); ok {
		h.splice(line-1, line, before+replacement+after)
	}
}

// isAtMargin reports whether a line at the margin would be one more of the header's fields.
func (h *Header) isAtMargin() bool {
	if h.Root.IsFlow() {
		return false
	}
	fields := h.Root.Fields()
	if len(fields) == 0 {
		return true
	}
	_, column := fields[0].Key.Position()
	return column == 1
}

// splice replaces h.lines[start:end], and the same lines of the unrepaired header if that is kept.
func (h *Header) splice(start, end int, lines ...string) {
	h.lines = slices.Replace(h.lines, start, end, lines...)
	if h.unrepaired != nil {
		h.unrepaired.lines = slices.Replace(h.unrepaired.lines, start, end, lines...)
	}
}
