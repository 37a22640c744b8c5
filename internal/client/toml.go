package client

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML is edited as text, because no TOML library writes a file back with its comments and layout.
// The library's parser says where each statement is.

// A statement is a table's heading, or a key with its value.
type statement struct {
	path      []string // the table's path, followed by the key's
	isHeading bool
	// start and end are the offsets of a heading's whole line, or of a key and its value.
	start, end int
}

// parseStatements returns the statements of a valid TOML file, in order.
func parseStatements(src string) []statement {
	var parser unstable.Parser
	parser.Reset([]byte(src))

	var statements []statement
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		key, keyOffset := dottedKey(node)

		if node.Kind == unstable.KeyValue {
			start := int(node.Raw.Offset)
			end := start + int(node.Raw.Length)
			statements = append(statements, statement{path: slices.Concat(table, key), start: start, end: end})
			continue
		}

		table = key
		statements = append(statements, statement{
			path:      table,
			isHeading: true,
			start:     lineStart(src, keyOffset),
			end:       lineEnd(src, keyOffset),
		})
	}
	return statements
}

// dottedKey returns the parts of a heading's or a key's name, and the offset of the last part.
func dottedKey(node *unstable.Node) (parts []string, offset int) {
	keys := node.Key()
	for keys.Next() {
		parts = append(parts, string(keys.Node().Data))
		offset = int(keys.Node().Raw.Offset)
	}
	return parts, offset
}

// lineStart returns the offset at which the line that holds an offset starts.
func lineStart(src string, offset int) int {
	return strings.LastIndexByte(src[:offset], '\n') + 1
}

// lineEnd returns the offset of the next line feed, or the end of src.
func lineEnd(src string, offset int) int {
	i := strings.IndexByte(src[offset:], '\n')
	if i < 0 {
		return len(src)
	}
	return offset + i
}

// hasKey reports whether a path is written as "key = value", and not as a heading.
func hasKey(src string, path []string) bool {
	return slices.ContainsFunc(parseStatements(src), func(s statement) bool {
		return !s.isHeading && slices.Equal(s.path, path)
	})
}

// setKey replaces a key's value. A missing key is added at the end of its table, and a missing table
// at the end of the file.
func setKey(src string, table []string, key, value string) string {
	line := key + " = " + value
	keyPath := slices.Concat(table, []string{key})

	inTable := false
	tableEnd := -1
	for _, s := range parseStatements(src) {
		if s.isHeading {
			inTable = slices.Equal(s.path, table)
		}
		if !inTable {
			continue
		}
		if slices.Equal(s.path, keyPath) {
			return src[:s.start] + line + src[s.end:]
		}
		tableEnd = lineEnd(src, s.end)
	}
	if tableEnd >= 0 {
		return src[:tableEnd] + "\n" + line + src[tableEnd:]
	}

	if src != "" {
		src = strings.TrimSuffix(src, "\n") + "\n\n"
	}
	return src + "[" + strings.Join(table, ".") + "]\n" + line + "\n"
}

// removeTable removes every statement at or below a table. Lines that hold only a comment are kept.
func removeTable(src string, table []string) string {
	isOutside := func(s statement) bool { return !s.isWithin(table) }
	return removeStatements(src, slices.DeleteFunc(parseStatements(src), isOutside))
}

func (s statement) isWithin(table []string) bool {
	return len(s.path) >= len(table) && slices.Equal(s.path[:len(table)], table)
}

// removeStatements removes the lines of some statements, which are in the order of the file.
func removeStatements(src string, statements []statement) string {
	// Going backwards keeps the offsets of the remaining statements valid.
	for _, s := range slices.Backward(statements) {
		start := lineStart(src, s.start)
		if s.isHeading && strings.HasSuffix(src[:start], "\n\n") {
			start-- // the blank line above the heading
		}
		end := min(lineEnd(src, s.end)+1, len(src))
		src = src[:start] + src[end:]
	}
	return src
}

func tomlArray(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func tomlInlineTable(values map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, quote(key)+" = "+quote(values[key]))
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}
