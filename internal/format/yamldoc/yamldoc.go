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

var libraryMessage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
})

// newSyntaxError reads the message of the library's error, which has no fields, so that no caller has to.
func newSyntaxError(err error) *SyntaxError {
	match := libraryMessage().FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1]) // 0 if the message names no line
	reason := match[2]

	return &SyntaxError{
		Line:          max(line, 1),
		Reason:        reason,
		UnknownAnchor: strings.HasPrefix(reason, "unknown anchor"),
	}
}

// Parse reads the first document in src.
func Parse(src string) (Value, error) {
	if node := parseFlat(src); node != nil {
		return Value{node: node}, nil
	}
	return parseWithLibrary(src)
}

func parseWithLibrary(src string) (Value, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(src), &doc); err != nil {
		return Value{}, newSyntaxError(err)
	}
	if len(doc.Content) == 0 {
		return Value{}, nil
	}

	root := doc.Content[0]
	room := 2*len(src) + maxExpansion
	if !fits(root, &room) {
		return Value{}, ErrAliases
	}
	return valueOf(root), nil
}

// fits walks a node with its aliases expanded, and stops once room is used up.
func fits(node *yaml.Node, room *int) bool {
	if node.Alias != nil {
		*room -= 64 // keeps the recursion shallow when an alias loops
		node = node.Alias
	}

	*room -= 1 + len(node.Value)
	if *room < 0 {
		return false
	}

	for _, child := range node.Content {
		if !fits(child, room) {
			return false
		}
	}
	return true
}

// ParseIndented is [Parse] for a file that may be indented with tabs.
func ParseIndented(src string) (Value, error) {
	root, err := Parse(src)
	if err != nil && strings.Contains(src, "\t") {
		return Parse(UntabAll(src))
	}
	return root, err
}

// Untab replaces the tabs that indent a line, which YAML forbids.
func Untab(line string) string {
	rest := strings.TrimLeft(line, " \t")
	indent := line[:len(line)-len(rest)]
	return strings.ReplaceAll(indent, "\t", "  ") + rest
}

// UntabAll is [Untab] for every line.
func UntabAll(src string) string {
	var b strings.Builder
	for line := range strings.Lines(src) {
		b.WriteString(Untab(line))
	}
	return b.String()
}

// Scalar spells s as a one-line YAML string, quoted only if it has to be.
func Scalar(s string) string {
	if needsQuotes(s) {
		// Every escape that Go writes for valid UTF-8 means the same in YAML.
		return strconv.Quote(s)
	}
	return s
}

// needsQuotes reports whether a reader would take s, written bare, for anything but that string.
func needsQuotes(s string) bool {
	if _, isBool := ParseBool(s); isBool { // to a YAML 1.1 reader
		return true
	}

	root, err := Parse("k: " + s)
	if err != nil {
		return true
	}
	value := root.Get("k")
	return !value.IsString() || value.Text() != s
}
