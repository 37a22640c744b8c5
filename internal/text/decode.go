// Package text reads text as people save it and makes it safe to show: it
// decodes, folds, shortens and escapes, and finds the nearest of some names.
package text

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// An Encoding names the form in which a text was stored.
type Encoding string

// The encodings that Decode recognises.
const (
	UTF8        Encoding = "UTF-8"
	UTF8BOM     Encoding = "UTF-8 with a byte-order mark"
	UTF16       Encoding = "UTF-16"
	Windows1252 Encoding = "Windows-1252"
)

const bom = "\uFEFF"

// Decode returns data as UTF-8 with no byte-order mark. Line ends are kept.
func Decode(data []byte) (string, Encoding) {
	if order := utf16Order(data); order != nil {
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		return strings.TrimLeft(string(utf16.Decode(units)), bom), UTF16
	}
	enc := UTF8
	for bytes.HasPrefix(data, []byte(bom)) {
		data, enc = data[len(bom):], UTF8BOM
	}
	if utf8.Valid(data) {
		return string(data), enc
	}
	return fromWindows1252(data), Windows1252
}

// utf16Order returns the byte order if data is UTF-16, marked or not.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return binary.BigEndian
	case len(data) < 4:
		return nil
	case data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return binary.LittleEndian
	case data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return binary.BigEndian
	}
	return nil
}

// fromWindows1252 converts only the bytes that are not UTF-8, so that one
// pasted quotation mark does not garble the rest of a UTF-8 file.
func fromWindows1252(data []byte) string {
	var b strings.Builder
	b.Grow(len(data) + len(data)/8)
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		b.WriteRune(r)
		data = data[size:]
	}
	return b.String()
}

// IsWestern reports whether data that is not UTF-8 is plausibly Windows-1252,
// where bytes beyond ASCII lie scattered. In other scripts they fill whole words.
func IsWestern(data []byte) bool {
	run, invalid := 0, 0
	for _, r := range string(data) {
		if r < utf8.RuneSelf {
			run, invalid = 0, 0
			continue
		}
		if run++; r == utf8.RuneError {
			invalid++
		}
		if run >= 4 && invalid >= 2 {
			return false
		}
	}
	return true
}

// IsBinary reports whether decoded content is something other than text.
func IsBinary(s string) bool {
	return strings.IndexByte(s[:min(len(s), 1024)], 0) >= 0
}

// Unix turns CRLF and CR line ends into LF.
func Unix(s string) string {
	if strings.IndexByte(s, '\r') < 0 {
		return s
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// Unfence returns what is inside a Markdown code fence that wraps all of s, as
// one does text that was copied from a chat. The fence's first line stays as an
// empty one, so that line numbers hold.
func Unfence(s string) (inside string, wasFenced bool) {
	const ticks = "```"
	if !strings.HasPrefix(s, ticks) {
		return s, false
	}
	_, eol, rest := CutLine(s)
	rest, closed := strings.CutSuffix(strings.TrimRight(rest, " \t\r\n"), ticks)
	if !closed {
		return s, false
	}
	return eol + strings.TrimRight(rest, "`"), true
}

// CutLine splits s at its first LF, CRLF or CR.
func CutLine(s string) (line, eol, rest string) {
	i := 0
	for i < len(s) && s[i] != '\n' && s[i] != '\r' {
		i++
	}
	if i == len(s) {
		return s, "", ""
	}
	end := i + 1
	if s[i] == '\r' && end < len(s) && s[end] == '\n' {
		end++
	}
	return s[:i], s[i:end], s[end:]
}
