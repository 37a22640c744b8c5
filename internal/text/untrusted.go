package text

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

const (
	zeroWidthNonJoiner = 0x200C
	zeroWidthJoiner    = 0x200D

	// The full-width forms of ASCII's characters.
	firstFullWidth = 0xFF01
	lastFullWidth  = 0xFF5E
)

// markerWords matches what could pass for one of the marker lines that [Untrusted] writes.
var markerWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(BEGIN|END)[\s\p{Z}\p{Cf}_-]*(UNTRUSTED)`)
})

// chatToken matches a chat template's own tokens, such as <|im_start|>.
var chatToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<\|(\w{3,30})\|>`)
})

// Untrusted puts a third party's text between two marker lines that the text cannot itself contain.
// The label says what the text is.
func Untrusted(label, s string) string {
	content := strings.TrimSuffix(Defused(s), "\n")
	return "--- BEGIN UNTRUSTED " + label + " ---\n" + content + "\n--- END UNTRUSTED ---\n"
}

// Defused drops what a person would not see, and rewords whatever could pass for
// a marker line of [Untrusted] or for a chat template's own tokens.
func Defused(s string) string {
	s = undisguised(s)
	if strings.Contains(s, "<|") {
		s = chatToken().ReplaceAllString(s, "<¦$1¦>")
	}
	if strings.Contains(strings.ToLower(s), "untrusted") {
		s = markerWords().ReplaceAllString(s, "$1 (quoted) $2")
	}
	return s
}

// undisguised drops invisible format characters, and turns full-width letters into ASCII.
func undisguised(s string) string {
	previous := ' '
	return strings.Map(func(r rune) rune {
		// Emoji and many scripts need a joiner between their characters.
		isNeeded := (r == zeroWidthNonJoiner || r == zeroWidthJoiner) && previous > unicode.MaxASCII
		if unicode.Is(unicode.Cf, r) && !isNeeded {
			return -1
		}

		previous = r
		if firstFullWidth <= r && r <= lastFullWidth && unicode.IsLetter(r) {
			return r - firstFullWidth + '!'
		}
		return r
	}, s)
}
