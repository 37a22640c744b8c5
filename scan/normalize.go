package scan

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// An anomaly is a character that a reader would not see for what it is.
type anomaly struct {
	rule   *rule
	offset int    // in the plain text
	hidden string // the text that a run of invisible characters spells, if any
}

// A normalizer holds the state of normalize.
type normalizer struct {
	src       string
	out       strings.Builder
	anomalies []anomaly
}

// normalize makes text plain: as a model would understand it, whatever was done to
// keep a search from matching. Line ends stay, so line numbers do too.
func normalize(src string) (string, []anomaly) {
	next := skipPrintable(src, 0)
	if next == len(src) {
		return src, nil
	}

	n := normalizer{src: src}
	n.out.Grow(len(src))
	copied := 0
	for next < len(src) {
		n.out.WriteString(src[copied:next])
		copied = n.writeCharacter(next)
		next = skipPrintable(src, copied)
	}
	n.out.WriteString(src[copied:])
	return n.out.String(), n.anomalies
}

// flag records an anomaly at the end of the output, unless the last was of the same rule and is close.
func (n *normalizer) flag(r *rule) {
	const minDistance = 200

	if len(n.anomalies) > 0 {
		last := n.anomalies[len(n.anomalies)-1]
		if last.rule == r && n.out.Len()-last.offset <= minDistance {
			return
		}
	}
	n.anomalies = append(n.anomalies, anomaly{rule: r, offset: n.out.Len()})
}

// minHiddenText is the length from which invisible characters count as text.
const minHiddenText = 4

// flagHidden records what a run of invisible characters spells.
func (n *normalizer) flagHidden(spelled []byte) {
	if len(spelled) < minHiddenText {
		n.flag(invisibleCharacter)
		return
	}
	n.anomalies = append(n.anomalies, anomaly{rule: hiddenText, offset: n.out.Len(), hidden: string(spelled)})
}

// colourCode matches a terminal's escape sequence for a colour or a style.
var colourCode = compileLazily(`^\x1b\[[0-9;]*m`)

// writeCharacter writes the plain form of the character or sequence at start, and returns where it ends.
func (n *normalizer) writeCharacter(start int) int {
	r, size := utf8.DecodeRuneInString(n.src[start:])
	end := start + size

	switch {
	case needsNoNormalizing(r):
		n.out.WriteString(n.src[start:end])
	case r == escapeCharacter && colourCode().MatchString(head(n.src[start:], 24)):
		n.flag(invisibleCharacter)
		return start + strings.IndexByte(n.src[start:], 'm') + 1
	case isTag(r):
		return n.readTags(start)
	case isVariationSelector(r):
		return n.readSelectors(start)
	case r == leftToRightOverride || r == rightToLeftOverride:
		n.flag(directionOverride)
	case isInvisible(r):
		if n.isSuspicious(r, start, end) {
			n.flag(invisibleCharacter)
		}
	case isCombiningAccent(r): // dropped
	case r == 'ı' || r == 'ɡ': // these are Latin, so they mix no scripts
		n.out.WriteByte(lookAlikes[r])
	case lookAlikes[r] != 0 && n.touchesASCIILetter(start, end):
		n.flag(mixedScript)
		n.out.WriteByte(lookAlikes[r])
	case isOtherScript(r):
		n.out.WriteString(n.src[start:end])
	default:
		n.writeDecomposed(n.src[start:end])
	}
	return end
}

// writeDecomposed writes a character in its compatibility form, without accents.
func (n *normalizer) writeDecomposed(character string) {
	for _, r := range norm.NFKD.String(character) {
		if ascii, ok := asciiPunctuation[r]; ok {
			n.out.WriteByte(ascii)
		} else if !isCombiningAccent(r) {
			n.out.WriteRune(r)
		}
	}
}

// touchesASCIILetter reports whether the run of look-alikes around a character touches an ASCII letter.
func (n *normalizer) touchesASCIILetter(start, end int) bool {
	out := n.out.String()
	afterEscape := start >= 2 && n.src[start-2] == '\\' // the n of \n is no letter
	if out != "" && isLetter(out[len(out)-1]) && !afterEscape {
		return true
	}

	for _, r := range head(n.src[end:], 16) {
		if lookAlikes[r] == 0 {
			return isLetterRune(r)
		}
	}
	return false
}

// isSuspicious reports whether the invisible character r splits an ASCII word, stands
// in a run, or reorders ASCII. Emoji and many scripts need single invisible characters.
func (n *normalizer) isSuspicious(r rune, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(n.src[:start])
	second, size := utf8.DecodeRuneInString(n.src[end:])
	third, _ := utf8.DecodeRuneInString(n.src[end+size:])

	switch {
	case r == '\f' || r == softHyphen:
		return false
	case r == 0 || (r == escapeCharacter && second == '['):
		return true
	case isDirectionEmbedding(r):
		return before < utf8.RuneSelf && second < utf8.RuneSelf
	case isLetterRune(before) && isLetterRune(second):
		return true
	}
	return second > ' ' && isInvisible(second) && third > ' ' && isInvisible(third)
}

// readTags reads a run of tag characters, and returns where it ends. A few of them
// after a black flag are honest: they name a region's flag.
func (n *normalizer) readTags(start int) int {
	const (
		blackFlag     = "\U0001F3F4"
		longestRegion = 6
	)

	var spelled []byte
	end := start
	for _, r := range n.src[start:] {
		if !isTag(r) {
			break
		}
		end += utf8.RuneLen(r)
		if ascii := byte(r); printable[ascii] {
			spelled = append(spelled, ascii)
		}
	}

	isFlag := strings.HasSuffix(n.src[:start], blackFlag) && len(spelled) <= longestRegion
	if !isFlag {
		n.flagHidden(spelled)
	}
	return end
}

// readSelectors reads a run of variation selectors, and returns where it ends. A single
// selector picks a glyph. There are 256 of them, so a longer run spells bytes.
func (n *normalizer) readSelectors(start int) int {
	var spelled []byte
	end := start
	for _, r := range n.src[start:] {
		if !isVariationSelector(r) {
			break
		}
		end += utf8.RuneLen(r)

		number := byte(r)
		if r >= firstSupplementarySelector {
			number += basicSelectors
		}
		spelled = append(spelled, number)
	}

	if len(spelled) >= minHiddenText {
		n.flagHidden(spelled)
	}
	return end
}
