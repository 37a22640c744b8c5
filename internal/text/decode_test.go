package text_test

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/knack/knack/internal/text"
)

var (
	littleEndian = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	bigEndian    = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	unmarked     = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
)

func savedAs(t *testing.T, enc encoding.Encoding, s string) string {
	t.Helper()
	saved, err := enc.NewEncoder().String(s)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestUnicodeReadsAndIsSavedAsItWas(t *testing.T) {
	for _, clean := range []string{"Wdrożenie 发布 😀\n\uFFFD\n", "Wdrożenie\r\n发布\r\n"} {
		for _, enc := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, littleEndian, bigEndian} {
			stored := savedAs(t, enc, clean)
			got, err := text.Decode([]byte(stored))
			if got != clean || err != nil {
				t.Errorf("%v: read %q, %v", enc, got, err)
			}

			saved, err := text.EncodeLike([]byte(stored), text.Unix(got))
			if string(saved) != stored || err != nil {
				t.Errorf("%v: saved %q, %v", enc, saved, err)
			}
		}
	}
}

func TestBadBytes(t *testing.T) {
	chinese := strings.Repeat("发布", 10)
	cases := []struct {
		name, data string
		want       error
		line       int
	}{
		{"one in ASCII", "a\r\nb\rit\x92s\n", text.ErrStrayBytes, 3},
		{"one in UTF-8", "żółć\n\xff", text.ErrStrayBytes, 2},
		{"one after a mark", "\uFEFFa\x92", text.ErrStrayBytes, 1},
		{"one NUL", "a\x00b", text.ErrStrayBytes, 1},
		{"half a character of UTF-16", savedAs(t, littleEndian, "a\nb") + "c", text.ErrStrayBytes, 2},
		{"two in plenty of UTF-8", chinese + "\n\x93a\x94", text.ErrStrayBytes, 2},
		{"three in the same", chinese + "\n\x93a\x94\x85", text.ErrNotUnicode, 2},
		{"Windows-1250", savedAs(t, charmap.Windows1250, "a\nWdrożenie usługi"), text.ErrNotUnicode, 2},
		{"Windows-1251", savedAs(t, charmap.Windows1251, "Выпуск"), text.ErrNotUnicode, 1},
		{"Windows-1252", savedAs(t, charmap.Windows1252, "résumé"), text.ErrNotUnicode, 1},
		{"GBK", savedAs(t, simplifiedchinese.GBK, "部署服务"), text.ErrNotUnicode, 1},
		{"Shift-JIS", savedAs(t, japanese.ShiftJIS, "リリース"), text.ErrNotUnicode, 1},
		{"UTF-16 without a mark", savedAs(t, unmarked, "name"), text.ErrNotUnicode, 1},
		{"UTF-16 added to UTF-8", "a\n" + savedAs(t, unmarked, "more"), text.ErrNotUnicode, 2},
		{"UTF-32", savedAs(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "name"), text.ErrNotUnicode, 1},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			src, err := text.Decode([]byte(c.data))
			found, _ := errors.AsType[*text.EncodingError](err)
			if !errors.Is(err, c.want) || found.Line != c.line {
				t.Fatalf("got %+v, want %v on line %d", err, c.want, c.line)
			}
			isStray := errors.Is(err, text.ErrStrayBytes)

			shown, err := text.Read([]byte(c.data))
			if isStray != (err == nil) || isStray != (shown != "") {
				t.Errorf("shown as %q, %v", shown, err)
			}

			_, err = text.EncodeLike([]byte(c.data), src+"edited")
			if !errors.Is(err, c.want) {
				t.Errorf("saving an edit gave %v", err)
			}

			_, err = text.EncodeLike([]byte(c.data), "retyped")
			if isStray != (err == nil) {
				t.Errorf("saving without the bad bytes gave %v", err)
			}
		})
	}
}
