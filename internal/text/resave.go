package text

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// Resave returns edited text, which has LF line ends, in the encoding and with the line
// ends of the file that it came from.
func Resave(old []byte, edited string) []byte {
	src, encoding := Decode(old)
	if strings.Count(src, "\r\n")*2 > strings.Count(src, "\n") {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	switch encoding {
	case UTF8BOM:
		return []byte(bom + edited)
	case UTF16:
		out, _ := binary.Append(nil, utf16Order(old), utf16.Encode([]rune(bom+edited))) // of a fixed size
		return out
	case Windows1252:
		return resaveLegacy(old, edited)
	}
	return []byte(edited)
}

// resaveLegacy keeps the bytes of untouched lines, since the code page was only a guess.
func resaveLegacy(old []byte, edited string) (out []byte) {
	stored := map[string][]byte{}
	for line := range bytes.Lines(old) {
		stored[fromWindows1252(line)] = line
	}
	for line := range strings.Lines(edited) {
		encoded, untouched := stored[line]
		if !untouched {
			var err error
			if encoded, err = charmap.Windows1252.NewEncoder().Bytes([]byte(line)); err != nil {
				encoded = []byte(line) // Decode reads such a mixture
			}
		}
		out = append(out, encoded...)
	}
	return out
}
