package scan

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// Every byte of every file passes through lowerASCII and skipPrintable, so they take
// eight bytes at a time. Multiplying a byte by eachByte repeats it across a word.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// bytesOf returns the bytes of s without copying them. They must not be changed.
func bytesOf(s string) []byte {
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// lowerASCII lowers ASCII letters only, so that every offset stays the same.
func lowerASCII(s string) string {
	src := bytesOf(s)
	out := make([]byte, len(s))

	i := 0
	for ; i+8 <= len(src); i += 8 {
		word := binary.LittleEndian.Uint64(src[i:])

		// Each sum sets the high bit of the bytes that reach its bound.
		low := word &^ highBits
		fromA := low + (0x80-'A')*eachByte
		pastZ := low + (0x7F-'Z')*eachByte
		upper := (fromA &^ pastZ &^ word) & highBits

		binary.LittleEndian.PutUint64(out[i:], word|upper>>2) // 0x80>>2 is the bit for lower case
	}
	for ; i < len(src); i++ {
		out[i] = src[i]
		if isLetter(src[i]) {
			out[i] |= 0x20
		}
	}
	return unsafe.String(unsafe.SliceData(out), len(out))
}

// skipPrintable returns the index of the first byte from i on that is not printable, or len(s).
func skipPrintable(s string, i int) int {
	src := bytesOf(s)
	for ; i < len(src); i++ {
		for i+8 < len(src) {
			word := binary.LittleEndian.Uint64(src[i:])

			// The high bit is set in a byte that is not ASCII, is below a space, or is DEL.
			suspects := (word | (word - ' '*eachByte) | (word + eachByte)) & highBits
			if suspects != 0 {
				i += bits.TrailingZeros64(suspects) / 8
				break
			}
			i += 8
		}
		if !printable[src[i]] {
			break
		}
	}
	return i
}

// printable holds the visible ASCII characters, the space, the tab and line ends.
var printable = byteSet(func(c byte) bool {
	return (c >= ' ' && c < 0x7F) || c == '\t' || c == '\n' || c == '\r'
})

// byteSet tabulates has, for loops that test every byte.
func byteSet(has func(byte) bool) [256]bool {
	var set [256]bool
	for c := range set {
		set[c] = has(byte(c))
	}
	return set
}

// isLetter reports whether c is an ASCII letter.
func isLetter(c byte) bool {
	lower := c | 0x20
	return 'a' <= lower && lower <= 'z'
}

// isLetterRune reports whether r is an ASCII letter.
func isLetterRune(r rune) bool {
	return r < utf8.RuneSelf && isLetter(byte(r))
}

func isDigit(c byte) bool {
	return '0' <= c && c <= '9'
}

func isOneOf(c byte, set string) bool {
	return strings.IndexByte(set, c) >= 0
}
