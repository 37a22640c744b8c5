package skill

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Slug turns any spelling of a name into the one that identifies a skill: NFKC,
// in lower case, with one hyphen for each run of anything but letters and
// digits, and none at the ends. A letter keeps its combining marks, without
// which scripts such as Devanagari and Thai cannot be read.
func Slug(name string) string {
	var b strings.Builder
	b.Grow(len(name))

	inWord := false
	for _, r := range norm.NFKC.String(name) {
		isKept := unicode.IsLetter(r) || unicode.IsDigit(r) || inWord && isCombiningMark(r)
		if !isKept {
			inWord = false
			continue
		}

		if !inWord && b.Len() > 0 {
			b.WriteByte('-')
		}
		b.WriteRune(unicode.ToLower(r))
		inWord = true
	}

	// A small letter may compose with a mark that its capital did not.
	return norm.NFKC.String(b.String())
}

// isCombiningMark leaves out variation selectors, which only choose how a character is drawn.
func isCombiningMark(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Mn, unicode.Mc) && !unicode.Is(unicode.Variation_Selector, r)
}
