// Package yamldoc reads YAML as a tree of values that keep their spelling and
// their line. Decoding into structs would turn 1.10 into 1.1 and fail on every
// field whose type an author guessed differently.
package yamldoc

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// maxExpansion bounds what aliases may add to a document, in bytes and nodes.
const maxExpansion = 256 << 10

// ErrAliases is returned for a document whose aliases loop or multiply it.
var ErrAliases = errors.New("its YAML aliases expand past the limit of 256 KiB; write the values out")

// A SyntaxError is YAML that does not parse.
type SyntaxError struct {
	Line   int // counted from 1
	Reason string
	// UnknownAnchor says that an alias names no anchor of the text that was parsed.
	UnknownAnchor bool
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

var syntaxMessage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
})

// Parse reads the first document in src.
func Parse(src string) (Value, error) {
	if node := parseFlat(src); node != nil {
		return Value{node}, nil
	}
	return parseAny(src)
}

func parseAny(src string) (Value, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(src), &doc); err != nil {
		m := syntaxMessage().FindStringSubmatch(err.Error())
		line, _ := strconv.Atoi(m[1])

		// The library's errors have no fields, so they are given some here, once.
		unknownAnchor := strings.HasPrefix(m[2], "unknown anchor")
		return Value{}, &SyntaxError{Line: max(line, 1), Reason: m[2], UnknownAnchor: unknownAnchor}
	}
	if len(doc.Content) == 0 {
		return Value{}, nil
	}
	if room := 2*len(src) + maxExpansion; !fits(doc.Content[0], &room) {
		return Value{}, ErrAliases
	}
	return valueOf(doc.Content[0]), nil
}

// fits walks n with its aliases expanded, and stops once room is used up.
func fits(n *yaml.Node, room *int) bool {
	if n.Alias != nil {
		*room -= 64 // keeps the recursion shallow when an alias loops
		n = n.Alias
	}
	if *room -= 1 + len(n.Value); *room < 0 {
		return false
	}
	for _, child := range n.Content {
		if !fits(child, room) {
			return false
		}
	}
	return true
}

// Untab replaces the tabs that indent a line, which YAML forbids.
func Untab(line string) string {
	rest := strings.TrimLeft(line, " \t")
	indent := line[:len(line)-len(rest)]
	return strings.ReplaceAll(indent, "\t", "  ") + rest
}

// ParseIndented is Parse for a file that may be indented with tabs.
func ParseIndented(src string) (Value, error) {
	v, err := Parse(src)
	if err == nil || !strings.Contains(src, "\t") {
		return v, err
	}
	return Parse(UntabAll(src))
}

// UntabAll is Untab for every line.
func UntabAll(src string) string {
	var b strings.Builder
	for line := range strings.Lines(src) {
		b.WriteString(Untab(line))
	}
	return b.String()
}

// Scalar spells s as a one-line YAML string, quoted only if it has to be.
func Scalar(s string) string {
	v, err := Parse("k: " + s)
	_, isBool := ParseBool(s) // to a YAML 1.1 reader
	if got := v.Get("k"); err == nil && got.IsString() && got.Text() == s && !isBool {
		return s
	}
	// Every escape that Go writes for valid UTF-8 means the same in YAML.
	return strconv.Quote(s)
}
