package text

import (
	"bytes"
	"errors"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

const (
	littleEndianMark = "\xFF\xFE"
	bigEndianMark    = "\xFE\xFF"
)

// EncodeLike returns edited text, which has LF line ends, with the byte-order mark and the usual
// line end of the file that it replaces.
//
// It returns an [*EncodingError] where saving would lose bytes: for a file that is not Unicode,
// and for one with stray bytes, which are not valid text. [Decode] returns those as U+FFFD or NUL,
// so an edit that has neither character left has removed them on purpose, and is accepted.
func EncodeLike(old []byte, edited string) ([]byte, error) {
	src, err := Decode(old)
	mended := errors.Is(err, ErrStrayBytes) && !strings.ContainsAny(edited, replacement+"\x00")
	if err != nil && !mended {
		return nil, err
	}

	edited = strings.ReplaceAll(edited, "\n", usualLineEnd(src))
	return markedLike(old, edited), nil
}

// markedLike encodes s in the form that old's byte-order mark names, and with that mark.
func markedLike(old []byte, s string) []byte {
	form := unicode.UTF8
	switch {
	case HasUTF8Mark(old):
		form = unicode.UTF8BOM
	case bytes.HasPrefix(old, []byte(littleEndianMark)):
		form = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(old, []byte(bigEndianMark)):
		form = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}

	encoded, _ := form.NewEncoder().Bytes([]byte(s)) // each of these can encode any text
	return encoded
}

// usualLineEnd returns CRLF if most of the lines in src end so, and otherwise LF.
func usualLineEnd(src string) string {
	if 2*strings.Count(src, "\r\n") > strings.Count(src, "\n") {
		return "\r\n"
	}
	return "\n"
}
