package yamldoc

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	maxFlatFields    = 32
	maxFlatKeyLength = 127
)

// parseFlat reads the commonest header, which has one "key: text" on each line, without the library.
// Listing 10,000 real skills with no cache takes 0.8 s of CPU time with this shortcut, and 1.0 s without.
//
// It returns nil for anything that it is not sure of, and a fuzz test holds it to the library's results.
func parseFlat(src string) *yaml.Node {
	src = strings.TrimSuffix(src, "\n")
	fields := strings.Count(src, "\n") + 1
	if fields > maxFlatFields {
		return nil
	}

	// One allocation holds the mapping, and every key and value.
	nodes := make([]yaml.Node, 1+2*fields)
	mapping := &nodes[0]
	*mapping = yaml.Node{Kind: yaml.MappingNode, Content: make([]*yaml.Node, 0, 2*fields), Line: 1, Column: 1}

	number := 0
	for line := range strings.SplitSeq(src, "\n") {
		number++
		key, spelled, _ := strings.Cut(line, ": ")
		value, style, ok := flatValue(spelled)
		if !ok || !isFlatKey(key) {
			return nil
		}

		keyNode := &nodes[2*number-1]
		valueNode := &nodes[2*number]
		valueColumn := 1 + len(key) + len(": ")
		*keyNode = yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: number, Column: 1}
		*valueNode = yaml.Node{Kind: yaml.ScalarNode, Style: style, Value: value, Line: number, Column: valueColumn}
		mapping.Content = append(mapping.Content, keyNode, valueNode)
	}
	return mapping
}

// isFlatKey accepts a letter, and then letters, hyphens and underscores.
func isFlatKey(key string) bool {
	if key == "" || len(key) > maxFlatKeyLength || !isLetter(key[0]) {
		return false
	}
	for i := range len(key) {
		if !isLetter(key[i]) && !isJoiner(key[i]) {
			return false
		}
	}
	return true
}

// flatValue accepts a value with nothing to unescape, fold or cut off.
func flatValue(s string) (value string, style yaml.Style, ok bool) {
	if s == "" || strings.ContainsFunc(s, isBreakOrForbidden) {
		return "", 0, false
	}

	first, last := s[0], s[len(s)-1]
	if len(s) > 1 && first == last {
		inner := s[1 : len(s)-1]
		switch first {
		case '"':
			return inner, yaml.DoubleQuotedStyle, !strings.ContainsAny(inner, `"\`)
		case '\'':
			return inner, yaml.SingleQuotedStyle, !strings.Contains(inner, "'")
		}
	}

	startsPlainly := isLetter(first) || '0' <= first && first <= '9' || first >= utf8.RuneSelf
	endsPlainly := last != ' ' && last != ':'
	hasSyntax := strings.Contains(s, ": ") || strings.Contains(s, " #")
	return s, 0, startsPlainly && endsPlainly && !hasSyntax
}

// isBreakOrForbidden matches line breaks of any kind, and what YAML forbids in a file.
func isBreakOrForbidden(r rune) bool {
	if r < 0xA0 {
		return r < ' ' || r >= 0x7F // control codes
	}
	switch r {
	case 0x2028, 0x2029, 0xFEFF, utf8.RuneError, 0xFFFE, 0xFFFF:
		return true
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= lower(c) && lower(c) <= 'z' }
