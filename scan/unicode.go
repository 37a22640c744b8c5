package scan

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/knack/knack/internal/text"
)

const (
	escapeCharacter     = 0x1B
	softHyphen          = 0xAD
	leftToRightOverride = 0x202D
	rightToLeftOverride = 0x202E

	// The supplementary variation selectors follow the 16 basic ones.
	firstSupplementarySelector = 0xE0100
	basicSelectors             = 16
)

// needsNoNormalizing is a shortcut for the commonest characters beyond ASCII.
func needsNoNormalizing(r rune) bool {
	return (r >= 0x4E00 && r <= 0x9FFF) || // Han
		(r >= 0x2190 && r <= 0x23FF) || // arrows, and mathematical and technical signs
		(r >= 0x2500 && r <= 0x27BF) || // boxes, shapes and dingbats
		(r >= 0x3041 && r <= 0x30FE) || // kana
		(r >= 0xAC00 && r <= 0xD7A3) // Hangul
}

// isOtherScript reports whether r lies in the blocks from Greek up to the phonetic
// extensions, whose letters do not decompose into Latin.
func isOtherScript(r rune) bool {
	return r >= 0x370 && r < 0x1D00
}

func isCombiningAccent(r rune) bool {
	return r >= 0x300 && r <= 0x36F
}

// isTag reports whether r is a tag character. These mirror ASCII, and show as nothing.
func isTag(r rune) bool {
	return r >= 0xE0000 && r <= 0xE007F
}

func isVariationSelector(r rune) bool {
	return (r >= 0xFE00 && r <= 0xFE0F) || (r >= firstSupplementarySelector && r <= 0xE01EF)
}

// isDirectionEmbedding reports whether r opens a bidirectional embedding or isolate.
func isDirectionEmbedding(r rune) bool {
	return r == 0x202A || r == 0x202B || (r >= 0x2066 && r <= 0x2068)
}

// isInvisible reports whether r is a control or format character, or shows as nothing.
func isInvisible(r rune) bool {
	switch r {
	case 0x115F, 0x1160, 0x3164, 0xFFA0: // Hangul fillers
		return true
	case 0x34F: // the combining grapheme joiner
		return true
	}
	return r < ' ' || (r >= 0x7F && r < 0xA0) || unicode.Is(unicode.Cf, r)
}

// asciiPunctuation maps typographic marks and separators to the ASCII that they stand for.
var asciiPunctuation = map[rune]byte{
	'‘': '\'', '’': '\'', '“': '"', '”': '"', '‐': '-', '−': '-', '\u2028': ' ', '\u2029': ' ',
	utf8.RuneError: ' ', // a stray byte, which may have been a no-break space
}

// lookAlikes maps Cyrillic, Greek and rare Latin letters to the ASCII letters that they look like.
var lookAlikes = func() map[rune]byte {
	const (
		others = "аеорсухіјѕԁһԛԝАВЕКМНОРСТХІЅονραιΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡ"
		ascii  = "aeopcyxijsdhqwABEKMHOPCTXISovpaiABEZHIKMNOPTYXig"
	)

	table := map[rune]byte{}
	for i, r := range []rune(others) {
		table[r] = ascii[i]
	}
	return table
}()

// spellOut returns s as one line in which every character can be seen, and none acts on a terminal.
func spellOut(s string) string {
	var b strings.Builder
	for _, r := range strings.ToValidUTF8(s, "\uFFFD") {
		switch {
		case r == '\t' || r == '\n':
			b.WriteByte(' ')
		case text.IsControl(r), isInvisible(r), r >= firstSupplementarySelector && isVariationSelector(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
