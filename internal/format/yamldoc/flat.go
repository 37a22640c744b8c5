package yamldoc

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// parseFlat reads the commonest header, one "key: text" on each line, at a
// twentieth of the library's cost; listing a library with no cache is mostly
// this. It returns nil for anything that it is not sure of, and a fuzz test
// holds it to the library's results.
func parseFlat(src string) *yaml.Node {
	src = strings.TrimSuffix(src, "\n")
	n := strings.Count(src, "\n") + 1
	if n > 32 {
		return nil
	}
	nodes, content := make([]yaml.Node, 2*n+1), make([]*yaml.Node, 2*n)
	i := 0
	for line := range strings.SplitSeq(src, "\n") {
		key, value, _ := strings.Cut(line, ": ")
		value, style, ok := flatValue(value)
		if !ok || !isFlatKey(key) {
			return nil
		}
		nodes[i] = yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: i/2 + 1, Column: 1}
		nodes[i+1] = yaml.Node{Kind: yaml.ScalarNode, Style: style, Value: value, Line: i/2 + 1, Column: len(key) + 3}
		content[i], content[i+1] = &nodes[i], &nodes[i+1]
		i += 2
	}
	nodes[i] = yaml.Node{Kind: yaml.MappingNode, Content: content, Line: 1, Column: 1}
	return &nodes[i]
}

func isFlatKey(key string) bool {
	for i := range len(key) {
		if c := lower(key[i]); (c < 'a' || c > 'z') && (i == 0 || !isJoiner(c)) {
			return false
		}
	}
	return key != "" && len(key) < 128
}

// flatValue accepts a value with nothing to unescape, fold or cut off.
func flatValue(s string) (value string, style yaml.Style, ok bool) {
	if s == "" || !isOneCleanLine(s) {
		return "", 0, false
	}
	first, last := s[0], s[len(s)-1]
	if inner := s[1:max(1, len(s)-1)]; len(s) > 1 && first == last {
		switch first {
		case '"':
			return inner, yaml.DoubleQuotedStyle, !strings.ContainsAny(inner, `"\`)
		case '\'':
			return inner, yaml.SingleQuotedStyle, !strings.Contains(inner, "'")
		}
	}
	startsPlainly := 'a' <= lower(first) && lower(first) <= 'z' || '0' <= first && first <= '9' || first >= utf8.RuneSelf
	return s, 0, startsPlainly && last != ' ' && last != ':' && !strings.Contains(s, ": ") && !strings.Contains(s, " #")
}

// isOneCleanLine refuses line breaks of any kind, and what YAML forbids in a file.
func isOneCleanLine(s string) bool {
	for _, r := range s {
		if r < ' ' || r >= 0x7F && (r < 0xA0 || r == 0x2028 || r == 0x2029 || r == 0xFEFF || utf8.RuneError <= r && r <= 0xFFFF) {
			return false
		}
	}
	return true
}
