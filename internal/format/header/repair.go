package header

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/yamldoc"
)

// parse reads h.lines, repairing them until they are a mapping. A repair never
// adds or removes a line, so positions stay true of the file.
func (h *Header) parse() error {
	ok, err := h.try(h.lines)
	if ok || err != nil {
		return err
	}
	if i := slices.IndexFunc(h.lines, func(l string) bool { return yamldoc.Untab(l) != l }); i >= 0 {
		h.flaw(Tabs, h.first+i, "")
		for i, line := range h.lines {
			h.lines[i] = yamldoc.Untab(line)
		}
		if ok, err := h.try(h.lines); ok || err != nil {
			return err
		}
	}
	// Each field is judged alone, so a bad one costs no other its meaning.
	readable := slices.Clone(h.lines)
	anchored := false
	for start := 0; start < len(h.lines); {
		h.freeStray(start)
		end := h.fieldEnd(start)
		field := h.lines[start:end]
		if h.repairField(field, h.first+start, anchored) {
			copy(readable[start:], field)
			anchored = anchored || strings.Contains(field[0], ": &")
		} else {
			clear(readable[start:end])
		}
		start = end
	}
	if ok, err = h.try(readable); !ok && err == nil {
		h.flaw(Unreadable, h.first, "")
		h.Root = h.salvage(readable)
	}
	return err
}

// salvage keeps the fields that parse alone, when together they do not.
func (h *Header) salvage(lines []string) yamldoc.Value {
	for start := 0; start < len(lines); {
		end := h.fieldEnd(start)
		if fieldError(lines[start:end]) != nil {
			clear(lines[start:end])
		}
		start = end
	}
	root, _ := yamldoc.Parse(strings.Join(lines, "\n")) // on failure, no fields
	return root
}

// try sets h.Root if lines are a mapping. Only an alias bomb is an error.
func (h *Header) try(lines []string) (bool, error) {
	root, err := yamldoc.Parse(strings.Join(lines, "\n") + "\n")
	if errors.Is(err, yamldoc.ErrAliases) {
		return false, err
	}
	if err != nil || !root.IsMap() && !root.IsNull() {
		return false, nil //nolint:nilerr // a syntax error asks for the next repair
	}
	h.Root = root
	return true, nil
}

// fieldEnd returns the index after the last line of the field at start.
func (h *Header) fieldEnd(start int) int {
	end := start + 1
	for i := end; i < len(h.lines); i++ {
		if _, _, isKey := splitKey(h.lines[i]); isKey {
			break
		}
		if !isComment(h.lines[i]) || isIndented(h.lines[i]) && strings.TrimSpace(h.lines[i]) != "" {
			end = i + 1
		}
	}
	return end
}

// strayField is a line that reads as a field and not as prose.
var strayField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ +(?:(?:name|description|license|metadata|[a-z]+(?:[-_][a-z]+)+):(?: |$)|[\w-]+: +(?:true|false) *$)`)
})

// freeStray moves a field that is indented below a one-line value back to the
// margin. Taken for more of that value, a key that hides a skill would be lost.
func (h *Header) freeStray(start int) {
	field := h.lines[start:h.fieldEnd(start)]
	_, value, _ := splitKey(field[0])
	if strings.Trim(value, ">|+-") == "" || fieldError(field) == nil {
		return
	}
	i := slices.IndexFunc(field, strayField().MatchString)
	if i < 1 {
		return
	}
	indent := field[i][:len(field[i])-len(strings.TrimLeft(field[i], " "))]
	for j, line := range field[i:] {
		field[i+j] = strings.TrimPrefix(line, indent)
	}
	key, _, _ := splitKey(field[i])
	h.flaw(Indented, h.first+start+i, key)
}

// repairField mends one field in place, and reports whether it now parses.
// After an anchor, an alias that fails alone may still be right.
func (h *Header) repairField(field []string, line int, anchored bool) bool {
	err := fieldError(field)
	syntax, isSyntax := errors.AsType[*yamldoc.SyntaxError](err)
	if err == nil || errors.Is(err, yamldoc.ErrAliases) || anchored && isSyntax && syntax.UnknownAnchor {
		return true
	}
	key, value, isKey := splitKey(field[0])
	if !isKey {
		h.flaw(Unreadable, line, "")
		return false
	}
	mended := slices.Clone(field)
	mended[0] = strings.TrimRight(key+": "+value, " ")
	kind := Separator
	if fieldError(mended) != nil {
		kind = Unquoted
		if value == "" {
			quoteNested(mended[1:])
		}
		if fieldError(mended) != nil && (value != "" || yamldoc.SameKey(key, "description")) {
			mended = quoteField(key, value, field[1:])
		}
	}
	if fieldError(mended) != nil {
		h.flaw(Unreadable, line, key)
		return false
	}
	copy(field, mended)
	h.flaw(kind, line, key)
	return true
}

var errNotField = errors.New("not a field")

func fieldError(field []string) error {
	v, err := yamldoc.Parse(strings.Join(field, "\n"))
	if err == nil && !v.IsMap() && !v.IsNull() {
		return errNotField
	}
	return err
}

// quoteField makes one double-quoted string of a value and the lines after it.
func quoteField(key, value string, more []string) []string {
	if strings.Trim(value, ">|+-") == "" {
		value = "" // a block scalar's indicator is no part of the text
	}
	parts := []string{value}
	for _, line := range more {
		parts = append(parts, strings.TrimSpace(line))
	}
	last := len(parts) - 1
	// A quoted value fails when quotes inside it are not escaped.
	if q := value[:min(1, len(value))]; (q == `"` || q == `'`) && strings.HasSuffix(parts[last], q) && (last > 0 || len(value) > 1) &&
		!hasTwoQuotations(strings.Join(parts, " "), q) {
		parts[0] = parts[0][1:]
		parts[last] = strings.TrimSuffix(parts[last], q)
	}
	for i, part := range parts {
		quoted := strconv.Quote(part)
		if parts[i] = quoted[1 : len(quoted)-1]; i > 0 {
			parts[i] = "  " + parts[i]
		}
	}
	parts[0] = key + `: "` + parts[0]
	parts[last] += `"`
	return parts
}

// hasTwoQuotations tells `"Fast" mode for "speed"` from `"Say "hi" now"`: in the
// first, a quote closes before the next one opens.
func hasTwoQuotations(value, quote string) bool {
	pieces := strings.Split(value, quote)
	if len(pieces) < 5 {
		return false
	}
	opens := func(before string) bool { return strings.HasSuffix(before, " ") || strings.HasSuffix(before, "(") }
	next, _ := utf8.DecodeRuneInString(pieces[2])
	return !opens(pieces[1]) && !unicode.IsLetter(next) && opens(pieces[len(pieces)-3]) && pieces[len(pieces)-2] != ""
}

// quoteNested quotes the value of each indented line that fails alone.
func quoteNested(lines []string) {
	for i, line := range lines {
		rest := strings.TrimLeft(line, " -")
		indent := line[:len(line)-len(rest)]
		if _, err := yamldoc.Parse(rest); err == nil {
			continue
		}
		if key, value, ok := splitKey(rest); ok {
			lines[i] = indent + quoteField(key, value, nil)[0]
		} else if strings.Contains(indent, "-") {
			lines[i] = indent + strconv.Quote(rest)
		}
	}
}

// splitKey reads "key: value" at the start of a line. It also takes a wide
// colon or a missing space, but not the colon of a URL.
func splitKey(line string) (key, value string, ok bool) {
	end := strings.IndexFunc(line, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`_-."'`, r)
	})
	if end <= 0 || line[0] == '-' {
		return "", "", false
	}
	rest := strings.TrimLeft(line[end:], " \t")
	colon, size := utf8.DecodeRuneInString(rest)
	if colon != ':' && colon != '：' || strings.HasPrefix(rest[size:], "//") {
		return "", "", false
	}
	return line[:end], strings.TrimSpace(rest[size:]), true
}

func isIndented(line string) bool { return line != "" && (line[0] == ' ' || line[0] == '\t') }

// isComment reports whether a line says nothing to YAML.
func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}
