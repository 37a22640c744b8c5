package flow

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// truncate returns at most the first n bytes of s.
func truncate(s string, n int) string {
	return s[:min(len(s), n)]
}

// wordSet returns the set of the words in a text, which are divided by white space.
func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// lazyRegexp compiles expr on first use, so that it adds nothing to start-up.
func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func isDigit(c byte) bool {
	return '0' <= c && c <= '9'
}

// isWordByte reports whether c is an ASCII letter, a digit or an underscore.
func isWordByte(c byte) bool {
	lower := c | 0x20
	return ('a' <= lower && lower <= 'z') || isDigit(c) || c == '_'
}

// onlyWordBytesOr reports whether every character of s is a word byte or is in extra.
func onlyWordBytesOr(s, extra string) bool {
	for i := range len(s) {
		if !isWordByte(s[i]) && strings.IndexByte(extra, s[i]) < 0 {
			return false
		}
	}
	return true
}

// unescape reads the backslash escapes that shell, Python and JavaScript share.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}

	var b strings.Builder
	for s != "" && b.Len() < maxText {
		before, after, _ := strings.Cut(s, `\`)
		b.WriteString(before)
		if after == "" {
			break
		}

		r, _, rest, err := strconv.UnquoteChar(s[len(before):], 0)
		if err == nil {
			b.WriteRune(r)
			s = rest
			continue
		}

		// An escaped quote loses its backslash, and an unknown escape keeps it.
		if after[0] != '"' && after[0] != '\'' {
			b.WriteByte('\\')
		}
		s = after
	}
	return b.String()
}

// hasEscapedLetters reports whether s spells several plain letters as escapes,
// which has no use but to hide them.
func hasEscapedLetters(s string) bool {
	if !strings.Contains(s, `\`) {
		return false
	}

	s = truncate(s, maxText)
	count := 0
	for _, start := range [...]string{`\x6`, `\x7`, `\u006`, `\u007`, `\14`, `\15`, `\16`} {
		count += strings.Count(s, start)
	}
	return count >= 4
}
