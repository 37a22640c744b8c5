package header

import (
	"cmp"
	"slices"
	"strings"
)

// trimmings are what a field has besides its key and its value, and so keeps when that changes.
type trimmings struct {
	anchor string
	beside string   // the comment on the value's line
	below  []string // whole lines of comment
	block  string   // a block scalar's indicator
	indent string   // and that of its text
}

// trimmingsOf takes what follows a field's colon, and its other lines.
func trimmingsOf(first string, more []string) (t trimmings) {
	for strings.HasPrefix(first, "&") || strings.HasPrefix(first, "!") {
		property, rest, _ := strings.Cut(first, " ")
		if first = strings.TrimSpace(rest); property[0] == '&' {
			t.anchor = property
		}
	}
	var quote byte
	begun := false
	for _, line := range append([]string{first}, more...) {
		content := strings.TrimLeft(line, " \t")
		if t.block != "" {
			if t.indent == "" && content != "" {
				t.indent = line[:len(line)-len(content)]
			} else if content != "" && !strings.HasPrefix(line, t.indent) {
				t.below = append(t.below, line)
			}
			continue
		}
		from := len(line) - len(content)
		if !begun && !isComment(line) {
			if begun = true; content[0] == '"' || content[0] == '\'' {
				quote, from = content[0], from+1
			} else if content[0] == '|' || content[0] == '>' {
				t.block = strings.Fields(content)[0]
			}
		}
		var comment string
		switch comment, quote = commentIn(line, from, quote); {
		case comment == "":
		case comment == line && line != first || comment == content && line != content:
			t.below = append(t.below, line)
		case t.beside == "":
			t.beside = comment
		default:
			t.below = append(t.below, comment)
		}
	}
	return t
}

// commentIn reads a line that starts inside a quote, or for 0 outside any, and returns the quote that is still open.
func commentIn(line string, from int, quote byte) (comment string, open byte) {
	for i := from; i < len(line); i++ {
		switch c := line[i]; {
		case quote == '"' && c == '\\', quote == '\'' && strings.HasPrefix(line[i:], "''"):
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && c == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t'):
			return line[i:], 0
		}
	}
	return "", quote
}

// around returns the lines of a field with another value. One of several lines is a literal block.
func (t trimmings) around(key, value, spelled string) []string {
	var block []string
	below := t.below
	if strings.Contains(value, "\n") && value == strings.TrimSpace(value) {
		if spelled = "|"; t.block == "" || strings.Contains(t.block, "-") {
			spelled = "|-"
		}
		for line := range strings.SplitSeq(value, "\n") {
			if line != "" {
				line = cmp.Or(t.indent, "  ") + line
			}
			block = append(block, line)
		}
		if t.block == "" { // where an indented comment would become text
			below = nil
			for _, line := range t.below {
				below = append(below, strings.TrimSpace(line))
			}
		}
	}
	parts := slices.DeleteFunc([]string{key + ":", t.anchor, spelled, t.beside}, func(part string) bool { return part == "" })
	return slices.Concat([]string{strings.Join(parts, " ")}, block, below)
}
