package scan

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Every byte of every file passes through these, so they take eight at a time.
const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

// bytesOf is for reading only.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func lowerASCII(s string) string {
	src, out := bytesOf(s), make([]byte, len(s))
	i := 0
	for ; i+8 <= len(src); i += 8 {
		word := binary.LittleEndian.Uint64(src[i:])
		low := word &^ highs
		upper := (low + (0x80-'A')*ones) &^ (low + (0x7F-'Z')*ones) &^ word & highs
		binary.LittleEndian.PutUint64(out[i:], word|upper>>2)
	}
	for ; i < len(src); i++ {
		if out[i] = src[i]; isLatin(src[i]) {
			out[i] |= 0x20
		}
	}
	return unsafe.String(unsafe.SliceData(out), len(out))
}

// skipPrintable returns where the first byte from i is that is not printable ASCII.
func skipPrintable(s string, i int) int {
	for src := bytesOf(s); i < len(s); i++ {
		for i+8 < len(src) {
			word := binary.LittleEndian.Uint64(src[i:])
			if odd := (word | (word - ' '*ones) | (word + ones)) & highs; odd != 0 {
				i += bits.TrailingZeros64(odd) / 8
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

var printable = byteSet(func(c byte) bool { return c >= ' ' && c < 0x7F || c == '\t' || c == '\n' || c == '\r' })

func byteSet(has func(byte) bool) (set [256]bool) {
	for c := range set {
		set[c] = has(byte(c))
	}
	return set
}

func isLatin(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
