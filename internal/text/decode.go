package text

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/knack/knack/internal/text/fault"
)

const (
	bom         = "\uFEFF"
	replacement = "\uFFFD"

	// goodPerBad is how many valid characters beyond ASCII show that a file is Unicode, for each
	// bad byte in it. Text in an older encoding forms such characters only now and then, by chance.
	goodPerBad = 10
)

// The two kinds of [EncodingError], for errors.Is.
var (
	// ErrStrayBytes is Unicode text with a flaw. It can be shown, but saving it would lose the bad bytes.
	ErrStrayBytes = errors.New("text with stray bytes")
	// ErrNotUnicode is content in another encoding, or not text. It can be neither shown nor saved.
	ErrNotUnicode = errors.New("not Unicode text")
)

// An EncodingError describes a file's bad bytes: those that form no character, and NULs.
type EncodingError struct {
	Line  int // of the first bad byte
	Count int
	Stray bool // they are few enough for the rest to be read
	NUL   bool // some of them are NULs
}

func (e *EncodingError) Error() string { return e.Cause() + "; " + e.Remedy() }

// FaultKind implements [fault.Error].
func (e *EncodingError) FaultKind() fault.Kind { return fault.Invalid }

// Cause says what is wrong with the file.
func (e *EncodingError) Cause() string {
	switch {
	case e.Stray && e.Count == 1:
		return fmt.Sprintf("a stray byte on line %d is not UTF-8 text", e.Line)
	case e.Stray:
		return fmt.Sprintf("%d stray bytes, the first on line %d, are not UTF-8 text", e.Count, e.Line)
	case e.NUL:
		return fmt.Sprintf("the file is not text in UTF-8: it has NUL bytes, "+
			"as binary files and UTF-16 without a byte-order mark do (see line %d)", e.Line)
	}
	return fmt.Sprintf("the file is not UTF-8: "+
		"its encoding is another, such as Windows-1252 or GBK (see line %d)", e.Line)
}

// Remedy says how a person can put the file right.
func (e *EncodingError) Remedy() string {
	if e.Stray {
		return "retype or delete the broken character, and save the file as UTF-8"
	}
	return "save it as UTF-8 from an editor that shows it correctly, or convert it with 'iconv -f ENCODING -t UTF-8'"
}

// Unwrap returns [ErrStrayBytes] or [ErrNotUnicode].
func (e *EncodingError) Unwrap() error {
	if e.Stray {
		return ErrStrayBytes
	}
	return ErrNotUnicode
}

// Decode reads UTF-8, or UTF-16 that starts with a byte-order mark, and guesses no other encoding.
// The text has no mark, and keeps its line ends.
//
// Bad bytes give an [*EncodingError]. The text is returned even then, with U+FFFD for what formed
// no character, so that a scanner can search the rest.
func Decode(data []byte) (string, error) {
	if IsPlainUTF8(data) {
		return string(data), nil
	}

	// This cannot fail: UTF-8 is copied as it is, and the UTF-16 decoder replaces what it cannot read.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	src := strings.TrimLeft(string(decoded), bom)

	replaced := IsUTF16(data) && !bytes.Equal(markedLike(data, string(decoded)), data)
	err := checkBytes(src, replaced)
	return strings.ToValidUTF8(src, replacement), err
}

// Read is [Decode] for text that is shown and never saved again, where stray bytes are no error.
// Its only error is [ErrNotUnicode], which comes with no text.
func Read(data []byte) (string, error) {
	src, err := Decode(data)
	if errors.Is(err, ErrNotUnicode) {
		return "", err
	}
	return src, nil
}

// checkBytes holds the rule that tells stray bytes from another encoding. One bad byte is stray.
// More are stray only if the file has goodPerBad valid characters beyond ASCII for each.
// Replaced says that a decoder has already put U+FFFD for the bad bytes.
func checkBytes(src string, replaced bool) error {
	var found EncodingError
	good := 0

	// NULs at the very end of otherwise good text are padding, which some programs leave.
	unpadded := strings.TrimRight(src, "\x00")
	if utf8.ValidString(unpadded) {
		src = unpadded
	}

	for at, r := range src {
		// Otherwise a U+FFFD that is spelled out is the author's own.
		undecoded := r == utf8.RuneError && (replaced || !strings.HasPrefix(src[at:], replacement))
		if r != 0 && !undecoded {
			if r >= utf8.RuneSelf {
				good++
			}
			continue
		}

		if found.Count == 0 {
			found.Line = 1 + strings.Count(Unix(src[:at]), "\n")
		}
		found.Count++
		found.NUL = found.NUL || r == 0
	}

	if found.Count == 0 {
		return nil
	}
	found.Stray = found.Count == 1 || found.Count*goodPerBad <= good
	return &found
}

// IsPlainUTF8 reports whether data is UTF-8 with no byte-order mark and no bad byte.
func IsPlainUTF8(data []byte) bool {
	return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 && !HasUTF8Mark(data)
}

// HasUTF8Mark reports whether data starts with UTF-8's byte-order mark.
func HasUTF8Mark(data []byte) bool { return bytes.HasPrefix(data, []byte(bom)) }

// IsUTF16 reports whether data starts with one of UTF-16's byte-order marks.
func IsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte(littleEndianMark)) || bytes.HasPrefix(data, []byte(bigEndianMark))
}

// IsBinary reports whether decoded content is something other than text.
func IsBinary(s string) bool {
	return strings.IndexByte(s[:min(len(s), 1024)], 0) >= 0
}
