package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Fold puts s on one line, with single spaces.
func Fold(s string) string {
	afterSpace := true
	for _, r := range s {
		if r == ' ' && afterSpace || r != ' ' && (r < ' ' || r > '~') && unicode.IsSpace(r) {
			return strings.Join(strings.Fields(s), " ")
		}
		afterSpace = r == ' '
	}
	return strings.TrimSuffix(s, " ")
}

// Length counts characters as JavaScript does, which is how clients apply
// their limits. It is never less than the number of code points.
func Length(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Shorten cuts s to at most limit characters, at a word's end if one is near,
// and marks the cut with an ellipsis.
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	count, cut := 0, 0
	for i := range s {
		if count < limit {
			cut = i
		}
		if count++; count > limit {
			head := s[:cut]
			if space := strings.LastIndexByte(s[:cut+1], ' '); space > cut-16 && space > cut/2 {
				head = s[:space]
			}
			return strings.TrimRight(head, " ,;:") + "…"
		}
	}
	return s
}

// Printable spells out the characters that would drive a terminal or reorder
// its text. Line feeds and tabs are kept.
func Printable(s string) string {
	return spellOut(s, func(r rune) bool { return r != '\n' && r != '\t' && IsControl(r) })
}

// Line is Printable for text that must stay on one line.
func Line(s string) string {
	return spellOut(s, IsControl)
}

// IsControl reports whether r acts on a display instead of appearing on it:
// control codes, line separators, direction overrides and tag characters.
func IsControl(r rune) bool {
	if r < 0x2028 {
		return unicode.IsControl(r)
	}
	return r <= 0x202E || 0x2066 <= r && r <= 0x2069 || r == 0xFFFE || r == 0xFFFF || 0xE0000 <= r && r <= 0xE007F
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

func spellOut(s string, unsafe func(rune) bool) string {
	if isPlainASCII(s) {
		return s
	}

	s = strings.ToValidUTF8(s, "\uFFFD")
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Count writes a number with its noun: "1 skill", "2,830 skills".
func Count(n int, noun string) string {
	if n != 1 && strings.HasSuffix(noun, "x") {
		noun += "es"
	} else if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number writes n with a comma between thousands.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Size writes a byte count in the largest unit that it fills.
func Size(n int64) string {
	value, unit := float64(n), "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if value < 1024 {
			break
		}
		value, unit = value/1024, larger
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + unit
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

// CutRemedy splits an error worded as "cause; way out".
func CutRemedy(message, fallback string) (cause, remedy string) {
	if cause, remedy, found := strings.Cut(message, "; "); found {
		return cause, remedy
	}
	return message, fallback
}

// ShellWord quotes s for a command that a person may paste into a POSIX shell.
func ShellWord(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+:@,", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
