package header

import (
	"cmp"
	"slices"
	"strings"
)

// annotations are what a field has besides its key and its value, and so keeps when the value changes.
type annotations struct {
	anchor         string
	lineComment    string   // the comment on the value's line
	commentsBelow  []string // whole lines of comment
	blockIndicator string   // of a block scalar, such as "|-"
	blockIndent    string   // of that scalar's text
}

// annotationsOf reads the annotations of the field at a span.
func annotationsOf(at span) annotations {
	anchor, first := cutProperties(at.value)
	found := annotations{anchor: anchor}

	var openQuote byte
	inValue := false
	for _, line := range append([]string{first}, at.continuation...) {
		if found.blockIndicator != "" {
			found.readBlockLine(line)
			continue
		}

		indent, content := cutIndent(line, " \t")
		from := len(indent)
		if !inValue && !isBlankOrComment(line) {
			inValue = true
			switch content[0] {
			case '"', '\'':
				openQuote = content[0]
				from++
			case '|', '>':
				found.blockIndicator = strings.Fields(content)[0]
			}
		}

		var comment string
		comment, openQuote = findComment(line, from, openQuote)
		switch {
		case comment == "":
		case comment == content && line != first: // a line of its own
			found.commentsBelow = append(found.commentsBelow, line)
		case found.lineComment == "":
			found.lineComment = comment
		default:
			found.commentsBelow = append(found.commentsBelow, comment)
		}
	}
	return found
}

// cutProperties takes the anchor and the tag from the start of a value, and returns the anchor.
func cutProperties(value string) (anchor, rest string) {
	for strings.HasPrefix(value, "&") || strings.HasPrefix(value, "!") {
		property, after, _ := strings.Cut(value, " ")
		if property[0] == '&' {
			anchor = property
		}
		value = strings.TrimSpace(after)
	}
	return anchor, value
}

// readBlockLine reads a line below a block scalar's indicator. The first text sets
// the block's indentation, and a line that is indented less is a comment.
func (a *annotations) readBlockLine(line string) {
	indent, content := cutIndent(line, " \t")
	switch {
	case content == "":
	case a.blockIndent == "":
		a.blockIndent = indent
	case !strings.HasPrefix(line, a.blockIndent):
		a.commentsBelow = append(a.commentsBelow, line)
	}
}

// findComment searches line[from:], which starts inside a quote, or for 0 outside any.
// It also returns the quote that is still open at the line's end.
func findComment(line string, from int, quote byte) (comment string, openQuote byte) {
	for i := from; i < len(line); i++ {
		switch {
		case quote == '"' && line[i] == '\\', quote == '\'' && strings.HasPrefix(line[i:], "''"):
			i++ // an escape of two characters
		case quote != 0 && line[i] == quote:
			quote = 0
		case quote == 0 && line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t'):
			return line[i:], 0
		}
	}
	return "", quote
}

// fieldLines writes a field with these annotations. A value of several lines becomes a literal block.
func (a annotations) fieldLines(key, value, spelled string) []string {
	isBlock := strings.Contains(value, "\n") && value == strings.TrimSpace(value)
	if !isBlock {
		return append([]string{a.keyLine(key, spelled)}, a.commentsBelow...)
	}

	wasBlock := a.blockIndicator != ""
	indicator := "|-"
	if wasBlock && !strings.Contains(a.blockIndicator, "-") {
		indicator = "|"
	}

	lines := []string{a.keyLine(key, indicator)}
	for line := range strings.SplitSeq(value, "\n") {
		if line != "" {
			line = cmp.Or(a.blockIndent, "  ") + line
		}
		lines = append(lines, line)
	}
	for _, comment := range a.commentsBelow {
		if !wasBlock {
			comment = strings.TrimSpace(comment) // an indented comment would become the block's text
		}
		lines = append(lines, comment)
	}
	return lines
}

// keyLine writes a field's first line.
func (a annotations) keyLine(key, spelled string) string {
	parts := []string{key + ":", a.anchor, spelled, a.lineComment}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, " ")
}
