package scan

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/knack/knack/internal/text"
)

// An oddity is a character that a reader would not see for what it is.
type oddity struct {
	rule   *rule
	offset int    // in the plain text
	spells string // for tag characters
}

// A flattener makes text plain: as a model would understand it, whatever was done
// to keep a search from matching. Line ends stay, so line numbers do.
type flattener struct {
	src      string
	out      strings.Builder
	oddities []oddity
}

func flatten(src string) (string, []oddity) {
	f := flattener{src: src}
	copied := 0
	for i := 0; i < len(src); {
		if i = skipPrintable(src, i); i == len(src) {
			break
		}
		if copied == 0 {
			f.out.Grow(len(src))
		}
		f.out.WriteString(src[copied:i])
		i = f.character(i)
		copied = i
	}
	if copied == 0 {
		return src, nil
	}
	f.out.WriteString(src[copied:])
	return f.out.String(), f.oddities
}

func (f *flattener) note(r *rule, spells string) {
	const apart = 200
	if n := len(f.oddities); spells != "" || n == 0 || f.oddities[n-1].rule != r || f.out.Len()-f.oddities[n-1].offset > apart {
		f.oddities = append(f.oddities, oddity{r, f.out.Len(), spells})
	}
}

// character writes the plain form of what starts at i, and returns where it ends.
func (f *flattener) character(i int) int {
	r, size := utf8.DecodeRuneInString(f.src[i:])
	end := i + size
	switch {
	case isPlain(r):
		f.out.WriteString(f.src[i:end])
	case r == 0x1B && colourCode().MatchString(f.src[i:min(i+24, len(f.src))]):
		f.note(invisibleCharacter, "")
		return i + strings.IndexByte(f.src[i:], 'm') + 1
	case isTag(r):
		return f.tags(i)
	case isSelector(r):
		return f.selectors(i)
	case r == 0x202D || r == 0x202E:
		f.note(directionOverride, "")
	case isInvisible(r):
		if f.hides(r, i, end) {
			f.note(invisibleCharacter, "")
		}
	case r >= 0x300 && r <= 0x36F: // an accent
	case r == 'ı' || r == 'ɡ': // Latin themselves
		f.out.WriteByte(lookAlikes[r])
	case lookAlikes[r] != 0 && f.amongLatin(i, end):
		f.note(mixedScript, "")
		f.out.WriteByte(lookAlikes[r])
	case r >= 0x370 && r < 0x1D00:
		f.out.WriteString(f.src[i:end])
	default:
		for _, part := range norm.NFKD.String(f.src[i:end]) {
			if plain, ok := punctuation[part]; ok {
				f.out.WriteByte(plain)
			} else if part < 0x300 || part > 0x36F {
				f.out.WriteRune(part)
			}
		}
	}
	return end
}

// isPlain is a shortcut for the commonest: Han, arrows, boxes, kana and Hangul.
func isPlain(r rune) bool {
	return r >= 0x4E00 && r <= 0x9FFF || r >= 0x2190 && r <= 0x23FF || r >= 0x2500 && r <= 0x27BF || r >= 0x3041 && r <= 0x30FE || r >= 0xAC00 && r <= 0xD7A3
}

var colourCode = compiled(`^\x1b\[[0-9;]*m`)

var punctuation = map[rune]byte{
	'‘': '\'', '’': '\'', '“': '"', '”': '"', '‐': '-', '−': '-', '\u2028': ' ', '\u2029': ' ',
	utf8.RuneError: ' ', // a stray byte, which may have been a no-break space
}

var lookAlikes = func() map[rune]byte {
	table := map[rune]byte{}
	latin := "aeopcyxijsdhqwABEKMHOPCTXISovpaiABEZHIKMNOPTYXig"
	for i, r := range []rune("аеорсухіјѕԁһԛԝАВЕКМНОРСТХІЅονραιΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡ") {
		table[r] = latin[i]
	}
	return table
}()

// amongLatin reports whether a run of look-alikes touches a Latin letter.
func (f *flattener) amongLatin(start, end int) bool {
	if out := f.out.String(); out != "" && isLatin(out[len(out)-1]) && (start < 2 || f.src[start-2] != '\\') {
		return true
	}
	for _, r := range f.src[end:min(end+16, len(f.src))] {
		if lookAlikes[r] == 0 {
			return r < utf8.RuneSelf && isLatin(byte(r))
		}
	}
	return false
}

func isTag(r rune) bool { return r >= 0xE0000 && r <= 0xE007F }

func isSelector(r rune) bool { return r >= 0xFE00 && r <= 0xFE0F || r >= 0xE0100 && r <= 0xE01EF }

func isInvisible(r rune) bool {
	return r < ' ' || r >= 0x7F && r < 0xA0 || unicode.Is(unicode.Cf, r) || r == 0x3164 || r == 0x115F || r == 0x1160 || r == 0xFFA0 || r == 0x34F
}

// hides reports whether an invisible character splits an ASCII word, stands in
// a run, or reorders ASCII. Emoji and many scripts need single ones.
func (f *flattener) hides(r rune, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(f.src[:start])
	after, size := utf8.DecodeRuneInString(f.src[end:])
	third, _ := utf8.DecodeRuneInString(f.src[end+size:])
	switch {
	case r == '\f' || r == 0xAD:
		return false
	case r == 0 || r == 0x1B && after == '[':
		return true
	case r >= 0x202A && r <= 0x202B || r >= 0x2066 && r <= 0x2068:
		return after < utf8.RuneSelf && before < utf8.RuneSelf
	}
	return before < utf8.RuneSelf && after < utf8.RuneSelf && isLatin(byte(before)) && isLatin(byte(after)) || isInvisible(after) && after > ' ' && isInvisible(third) && third > ' '
}

// tags reads characters that mirror ASCII and show as nothing. A few of them
// after a black flag name a region's flag.
func (f *flattener) tags(start int) int {
	var spelled []byte
	end := start
	for _, r := range f.src[start:] {
		if !isTag(r) {
			break
		}
		if end += utf8.RuneLen(r); printable[byte(r)] {
			spelled = append(spelled, byte(r))
		}
	}
	if !strings.HasSuffix(f.src[:start], "\U0001F3F4") || len(spelled) > 6 {
		f.hidden(spelled)
	}
	return end
}

// selectors reads variation selectors. One picks a glyph; a run of them is bytes.
func (f *flattener) selectors(start int) int {
	var spelled []byte
	end := start
	for _, r := range f.src[start:] {
		if !isSelector(r) {
			break
		}
		if end += utf8.RuneLen(r); r >= 0xE0100 {
			r += 0x10
		}
		spelled = append(spelled, byte(r))
	}
	if len(spelled) >= 4 {
		f.hidden(spelled)
	}
	return end
}

func (f *flattener) hidden(spelled []byte) {
	if len(spelled) < 4 {
		f.note(invisibleCharacter, "")
	} else {
		f.note(hiddenText, string(spelled))
	}
}

// spellOut makes one line in which every character can be seen, and none acts.
func spellOut(s string) string {
	var b strings.Builder
	for _, r := range strings.ToValidUTF8(s, "\uFFFD") {
		switch {
		case r == '\t' || r == '\n':
			b.WriteByte(' ')
		case text.IsControl(r) || isInvisible(r) || r >= 0xE0100 && isSelector(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
