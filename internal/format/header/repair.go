package header

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/format/yamldoc"
)

// parseYAML reads h.lines into h.Root, repairing them until they are a mapping.
// A repair never adds or removes a line, so positions stay true of the file.
func (h *Header) parseYAML() error {
	ok, err := h.tryParse(h.lines)
	if ok || err != nil {
		return err
	}

	if h.repairTabs() {
		ok, err = h.tryParse(h.lines)
		if ok || err != nil {
			return err
		}
	}

	readable := h.repairFields()
	ok, err = h.tryParse(readable)
	if ok || err != nil {
		return err
	}

	h.addFlaw(Unreadable, h.firstLine, "")
	h.Root = h.salvage(readable)
	return nil
}

// tryParse sets h.Root if lines are a mapping. Its only error is [yamldoc.ErrAliases].
func (h *Header) tryParse(lines []string) (bool, error) {
	root, err := parseMapping(strings.Join(lines, "\n") + "\n")
	if errors.Is(err, yamldoc.ErrAliases) {
		return false, err
	}
	if err != nil {
		return false, nil //nolint:nilerr // a syntax error asks for the next repair
	}

	h.Root = root
	return true, nil
}

var errNotMapping = errors.New("not a mapping")

// parseMapping fails for YAML that is neither a mapping nor empty.
func parseMapping(src string) (yamldoc.Value, error) {
	root, err := yamldoc.Parse(src)
	if err != nil {
		return yamldoc.Value{}, err
	}
	if !root.IsMap() && !root.IsNull() {
		return yamldoc.Value{}, errNotMapping
	}
	return root, nil
}

// parsesAlone reports whether the lines of one field are valid without the rest of the header.
func parsesAlone(field []string) bool {
	_, err := parseMapping(strings.Join(field, "\n"))
	return err == nil
}

// repairTabs indents with spaces, and reports whether any line was indented with tabs.
func (h *Header) repairTabs() bool {
	first := slices.IndexFunc(h.lines, func(line string) bool { return yamldoc.Untab(line) != line })
	if first < 0 {
		return false
	}

	h.addFlaw(Tabs, h.firstLine+first, "")
	for i, line := range h.lines {
		h.lines[i] = yamldoc.Untab(line)
	}
	return true
}

// repairFields judges each field alone, so that a bad field costs no other its meaning.
// It returns a copy of h.lines in which the fields beyond repair are blank.
func (h *Header) repairFields() []string {
	readable := slices.Clone(h.lines)
	afterAnchor := false
	for start := 0; start < len(h.lines); {
		h.outdentStrayField(start)
		end := fieldEnd(h.lines, start)
		field := h.lines[start:end]

		if h.repairField(field, h.firstLine+start, afterAnchor) {
			copy(readable[start:], field)
			afterAnchor = afterAnchor || strings.Contains(field[0], ": &")
		} else {
			clear(readable[start:end])
		}
		start = end
	}
	return readable
}

// salvage keeps the fields that parse alone, for when together they do not.
func (h *Header) salvage(readable []string) yamldoc.Value {
	for start := 0; start < len(readable); {
		end := fieldEnd(h.lines, start)
		if !parsesAlone(readable[start:end]) {
			clear(readable[start:end])
		}
		start = end
	}

	root, _ := yamldoc.Parse(strings.Join(readable, "\n")) // on failure, no fields
	return root
}

// strayField matches an indented line that reads as a field and not as prose.
var strayField = sync.OnceValue(func() *regexp.Regexp {
	const (
		likelyKey = `(?:name|description|license|metadata|[a-z]+(?:[-_][a-z]+)+):(?: |$)`
		anySwitch = `[\w-]+: +(?:true|false) *$`
	)
	return regexp.MustCompile(`^ +(?:` + likelyKey + `|` + anySwitch + `)`)
})

// outdentStrayField moves a field that is indented below a one-line value back to the
// margin. Taken for more of that value, a key that hides a skill would be lost.
func (h *Header) outdentStrayField(start int) {
	field := h.lines[start:fieldEnd(h.lines, start)]
	_, value, _ := splitKey(field[0])
	if hasNoText(value) || parsesAlone(field) {
		return
	}
	stray := slices.IndexFunc(field, strayField().MatchString)
	if stray < 1 {
		return
	}

	indent, _ := cutIndent(field[stray], " ")
	for i := stray; i < len(field); i++ {
		field[i] = strings.TrimPrefix(field[i], indent)
	}

	key, _, _ := splitKey(field[stray])
	h.addFlaw(Indented, h.firstLine+start+stray, key)
}

// repairField repairs one field in place, and reports whether the field can be kept.
func (h *Header) repairField(field []string, line int, afterAnchor bool) bool {
	_, err := parseMapping(strings.Join(field, "\n"))
	if err == nil || errors.Is(err, yamldoc.ErrAliases) { // the parse of the whole header reports the aliases
		return true
	}
	// An alias that fails alone may name an anchor of an earlier field.
	if syntax, ok := errors.AsType[*yamldoc.SyntaxError](err); ok && syntax.UnknownAnchor && afterAnchor {
		return true
	}

	key, value, ok := splitKey(field[0])
	if !ok {
		h.addFlaw(Unreadable, line, "")
		return false
	}

	repaired, mistake := tryRepairs(key, value, field[1:])
	h.addFlaw(mistake, line, key)
	if mistake == Unreadable {
		return false
	}
	copy(field, repaired)
	return true
}

// tryRepairs returns a field's lines after the mildest repair that makes them parse,
// and the mistake that this repair undid.
func tryRepairs(key, value string, continuation []string) ([]string, Kind) {
	first := strings.TrimRight(key+": "+value, " ")
	field := append([]string{first}, continuation...)
	if parsesAlone(field) {
		return field, Separator
	}

	if value == "" {
		quoteNested(field[1:])
		if parsesAlone(field) {
			return field, Unquoted
		}
		// Below any other key, the lines were meant as a mapping or a list, and not as text.
		if !yamldoc.SameKey(key, "description") {
			return nil, Unreadable
		}
	}

	field = quoteField(key, value, continuation)
	if parsesAlone(field) {
		return field, Unquoted
	}
	return nil, Unreadable
}
