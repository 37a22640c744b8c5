package text

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

var markerWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(BEGIN|END)[\s\p{Z}\p{Cf}_-]*(UNTRUSTED)`)
})

// Untrusted puts a stranger's text between two lines that it cannot itself contain.
func Untrusted(what, s string) string {
	return "--- BEGIN UNTRUSTED " + what + " ---\n" + strings.TrimSuffix(Defused(s), "\n") + "\n--- END UNTRUSTED ---\n"
}

// Defused drops what a person would not see, and rewords whatever could pass for
// one of those lines or for a chat template's own tokens.
func Defused(s string) string {
	previous := ' '
	s = strings.Map(func(r rune) rune {
		joins := (r == 0x200C || r == 0x200D) && previous > unicode.MaxASCII // as emoji and many scripts need
		if unicode.Is(unicode.Cf, r) && !joins {
			return -1
		}
		if previous = r; r >= 0xFF01 && r <= 0xFF5E && unicode.IsLetter(r) { // full-width
			return r - 0xFEE0
		}
		return r
	}, s)
	if strings.Contains(s, "<|") {
		s = chatToken().ReplaceAllString(s, "<¦$1¦>")
	}
	if !strings.Contains(strings.ToLower(s), "untrusted") {
		return s
	}
	return markerWords().ReplaceAllString(s, "$1 (quoted) $2")
}

var chatToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<\|(\w{3,30})\|>`) })
