package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"mvdan.cc/sh/v3/syntax"
)

// Printable spells out the characters that would drive a terminal or reorder
// its text. Line feeds and tabs are kept.
func Printable(s string) string {
	return spellOut(s, func(r rune) bool {
		return r != '\n' && r != '\t' && IsControl(r)
	})
}

// Line is [Printable] for text that must stay on one line.
func Line(s string) string {
	return spellOut(s, IsControl)
}

// IsControl reports whether r acts on a display instead of appearing on it:
// control codes, line separators, direction overrides and tag characters.
func IsControl(r rune) bool {
	switch {
	case r < 0x2028:
		return unicode.IsControl(r)
	case r <= 0x202E: // line and paragraph separators, direction embeddings and overrides
		return true
	case 0x2066 <= r && r <= 0x2069: // direction isolates
		return true
	case r == 0xFFFE || r == 0xFFFF: // noncharacters
		return true
	}
	return 0xE0000 <= r && r <= 0xE007F // tags
}

// spellOut replaces each unsafe character with its escape in Go, and each invalid byte with U+FFFD.
func spellOut(s string, isUnsafe func(rune) bool) string {
	if isPlainASCII(s) {
		return s
	}

	s = strings.ToValidUTF8(s, replacement)
	if !strings.ContainsFunc(s, isUnsafe) {
		return s
	}

	var b strings.Builder
	for _, r := range s {
		if isUnsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// isPlainASCII is the quick check that most text passes, which counts in a list of thousands of skills.
func isPlainASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// EscapeJSON escapes the control characters that JSON allows in a string, for
// JSON that goes to a terminal. The value stays the same.
func EscapeJSON(encoded string) string {
	var b strings.Builder
	for _, r := range encoded {
		if r < 0x7F || !IsControl(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// ShellWord quotes s as one word of a command for a POSIX shell, which a person may also paste.
func ShellWord(s string) string {
	// The library quotes a word such as "time", which is special only as a command's name.
	// Installed hooks are recognised by their text, so an argument must keep its spelling.
	if syntax.IsKeyword(s) && unicode.IsLetter(rune(s[0])) {
		return s
	}

	quoted, err := syntax.Quote(s, syntax.LangPOSIX)
	if err == nil && !strings.ContainsAny(s, "!'") {
		return quoted
	}

	// The library refuses line feeds and unusual spaces. It leaves "!" for an interactive shell to
	// expand, bare or in the double quotes that it puts around an apostrophe. Single quotes hold them all.
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
