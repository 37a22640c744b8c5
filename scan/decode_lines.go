package scan

import (
	"html"
	"slices"
	"strconv"
	"strings"
)

// This file scans a line again when a trigger shows that the line is escaped or scrambled.
// A trigger is a literal that the matcher looks for; each constant here lists some, separated by "|".

// escapeTriggers are how the escapes of ASCII letters begin. A letter never needs an escape, so one
// that has it may be hiding a word.
const escapeTriggers = `\x4|\x5|\x6|\x7|\u004|\u005|\u006|\u007|%6|%7|&#9|&#10|&#11|&#x6|&#x7|\14|\15|\16` +
	`|charcode(|chr(`

var escapePattern = compileLazily(`\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\[01][0-7]{2}|%[0-9a-fA-F]{2}` +
	`|&#[xX]?[0-9a-fA-F]{2,6};|(?i:chr)\(\d+\) *[+.&]? *|(?i:charcode)\([\d, ]+`)

// decodeEscapes scans the line at start again with its escapes read.
func (m *matcher) decodeEscapes(start, _ int) {
	const minHiddenLetters = 4 // with fewer, the line is scanned again but does not count as encoded

	alreadyUnescaped := m.parent != nil && m.encoding == ""
	if start < m.unescapedTo || alreadyUnescaped {
		return
	}

	from, to := lineAround(m.lower, start)
	if to == start+lineReach {
		// lineAround cut a long line short. Take a larger part, so that the line needs fewer passes.
		line, _, _ := strings.Cut(head(m.lower[start:], 16*lineReach), "\n")
		to = start + len(line)
	}
	from = max(from, m.unescapedTo-lineReach/4) // overlap the last part, whose end may have split a phrase
	m.unescapedTo = to
	cost := 1 + (to-from)/512
	if !m.canAfford(escapeSearch, cost) {
		return
	}

	src, letters := readEscapes(m.plain.text[from:to])
	switch {
	case letters >= minHiddenLetters:
		m.scanDecoded(start, "escapes", src)
	case letters > 0:
		m.scanDecoded(start, "", src)
	}
}

// readEscapes returns s with its escapes read, and how many ASCII letters they stood for.
func readEscapes(s string) (plain string, letters int) {
	plain = escapePattern().ReplaceAllStringFunc(s, func(escape string) string {
		text := readEscape(escape)
		for i := range len(text) {
			if isLetter(text[i]) {
				letters++
			}
		}
		return text
	})
	return plain, letters
}

// readEscape returns the text that one match of escapePattern stands for.
func readEscape(escape string) string {
	switch escape[0] {
	case '&':
		return html.UnescapeString(escape)
	case '%':
		return readEscape(`\x` + escape[1:])
	case '\\':
		plain, _ := strconv.Unquote(`"` + escape + `"`) // half a surrogate pair stands for nothing
		return plain
	}

	// The escape is a call such as chr(105) or fromCharCode(105, 100).
	var characters []rune
	for number := range strings.FieldsFuncSeq(escape, func(r rune) bool { return r < '0' || r > '9' }) {
		code, _ := strconv.ParseInt(number, 10, 32) // a number that is too large becomes U+FFFD
		characters = append(characters, rune(code))
	}
	return string(characters)
}

// Words such as "instructions", "curl", "rm -rf" and "https://", in ROT13 and backwards.
const (
	rot13Triggers    = "vtaber |vafgehpgvbaf|phey |ez -es|uggcf://"
	reversedTriggers = "snoitcurtsni| lruc|fr- mr|//:sptth"
)

const (
	rot13Encoding    = "ROT13"
	reversedEncoding = "reversal"
)

// decodeROT13 scans the line at start again with its letters rotated.
func (m *matcher) decodeROT13(start, _ int) {
	line, ok := m.takeScrambledLine(start)
	if !ok {
		return
	}

	for i, r := range line {
		switch {
		case r >= 'a' && r <= 'z':
			line[i] = 'a' + (r-'a'+13)%26
		case r >= 'A' && r <= 'Z':
			line[i] = 'A' + (r-'A'+13)%26
		}
	}
	m.scanDecoded(start, rot13Encoding, string(line))
}

// decodeReversed scans the line at start again, backwards.
func (m *matcher) decodeReversed(start, _ int) {
	line, ok := m.takeScrambledLine(start)
	if !ok {
		return
	}

	slices.Reverse(line)
	m.scanDecoded(start, reversedEncoding, string(line))
}

// takeScrambledLine returns the line at an offset, once. It returns none in a layer that
// was itself unscrambled, since unscrambling twice gives the first text back.
func (m *matcher) takeScrambledLine(offset int) ([]rune, bool) {
	if offset < m.unscrambledTo || m.encoding == rot13Encoding || m.encoding == reversedEncoding {
		return nil, false
	}

	from, to := lineAround(m.lower, offset)
	m.unscrambledTo = to
	return []rune(m.plain.text[from:to]), true
}
