package scan

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/knack/knack/internal/text"
)

// A format is what a file's first bytes say that it is.
type format struct {
	offset int
	magic  string
	kind   formatKind
	what   string
}

type formatKind int

const (
	unknownFormat formatKind = iota
	media
	sealed // nothing here can read it
	archive
)

var formats = []format{
	{0, "PK\x03\x04", archive, "zip"}, {0, "PK\x05\x06", archive, "zip"}, {0, "\x1f\x8b", archive, "gzip"},
	{4, "1AY&SY", archive, "bzip2"}, {257, "ustar", archive, "tar"},

	{0, "\x7fELF", sealed, "an executable"}, {0, "MZ", sealed, "an executable"}, {0, "\xcf\xfa\xed\xfe", sealed, "an executable"},
	{0, "\xce\xfa\xed\xfe", sealed, "an executable"}, {0, "\xca\xfe\xba\xbe", sealed, "an executable or Java bytecode"},
	{0, "\x00asm", sealed, "WebAssembly"}, {2, "\r\n\x00\x00", sealed, "Python bytecode"}, {0, "FOR1", sealed, "BEAM bytecode"},
	{0, "\xfd7zXZ", sealed, "an xz archive"}, {0, "7z\xbc\xaf", sealed, "a 7z archive"}, {0, "Rar!", sealed, "a RAR archive"},
	{0, "\x28\xb5\x2f\xfd", sealed, "a Zstandard archive"}, {0, "%PDF-", sealed, "a PDF"},
	{0, "Salted__", sealed, "encrypted"}, {0, "age-encryption.org/", sealed, "encrypted"},
	{0, "-----BEGIN PGP MESSAGE", sealed, "encrypted"}, {0, "-----BEGIN AGE ENCRYPTED", sealed, "encrypted"},
	{0, "$ANSIBLE_VAULT;", sealed, "encrypted"}, {0, "U2FsdGVkX1", sealed, "encrypted"},

	{0, "\x89PNG", media, ""}, {0, "\xff\xd8\xff", media, ""}, {0, "GIF8", media, ""}, {0, "RIFF", media, ""}, {0, "\x00\x00\x01\x00", media, ""},
	{0, "II*\x00", media, ""}, {0, "MM\x00*", media, ""}, {0, "BM", media, ""}, {0, "icns", media, ""}, {4, "ftyp", media, ""},
	{0, "ID3", media, ""}, {0, "OggS", media, ""}, {0, "fLaC", media, ""}, {0, "\x1a\x45\xdf\xa3", media, ""}, {4, "Bud1", media, ""},
	{0, "\x00\x01\x00\x00", media, ""}, {0, "OTTO", media, ""}, {0, "ttcf", media, ""}, {0, "wOFF", media, ""}, {0, "wOF2", media, ""},
}

func formatOf(data []byte) format {
	for _, f := range formats {
		if end := f.offset + len(f.magic); end <= len(data) && string(data[f.offset:end]) == f.magic {
			return f
		}
	}
	return format{}
}

// content inspects a file by what it holds. Whatever its first bytes claim, its
// readable part is scanned as text, since a shell would run that too.
func (s *scanner) content(name string, data []byte, depth int) {
	f := formatOf(data)
	if f.kind == archive && s.archive(name, f.what, data, depth) {
		if rest := afterArchive(f.what, data); len(rest) > 0 {
			s.text(name, string(rest), false, depth)
		}
		return
	}
	src, isText := readable(data)
	switch {
	case isText && f.what != "encrypted" && f.what != "a PDF":
	case f.kind == media:
		s.mu.Lock()
		s.report.Media = append(s.report.Media, name)
		s.mu.Unlock()
		s.appended(name, data, depth)
	case f.kind == sealed:
		s.uninspected(name, "it is "+f.what)
	case f.kind == unknownFormat:
		s.uninspected(name, "it is binary, of no known kind")
	}
	s.text(name, src, isText, depth)
	if code := notebookCode(src); code != "" {
		s.text(name+"!cells.py", code, true, depth)
	}
}

// notebookCode returns the code cells of a Jupyter notebook, or "".
func notebookCode(src string) string {
	if !strings.Contains(src[:min(len(src), 200)], `"cells"`) {
		return ""
	}
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source json.RawMessage
		}
	}
	_ = json.Unmarshal([]byte(src), &notebook) // anything else has no cells
	var code strings.Builder
	for _, cell := range notebook.Cells {
		lines := make([]string, 1)
		if cell.Type == "code" && (json.Unmarshal(cell.Source, &lines[0]) == nil || json.Unmarshal(cell.Source, &lines) == nil) {
			code.WriteString(strings.Join(lines, "") + "\n")
		}
	}
	return code.String()
}

// appended looks at what follows a picture's end, where a viewer does not.
func (s *scanner) appended(name string, data []byte, depth int) {
	if at := bytes.Index(data, []byte("IEND\xaeB`\x82")); at > 0 && formatOf(data).magic == "\x89PNG" {
		if rest := data[at+8:]; formatOf(rest).kind == archive || formatOf(rest).kind == sealed {
			s.content(name, rest, depth+1)
			return
		}
	}
	if at := bytes.Index(data, []byte("PK\x03\x04")); at > 0 && bytes.Contains(data[at:], []byte("PK\x05\x06")) {
		s.archive(name, "zip", data, depth)
	}
}

// afterArchive returns any text that follows an archive's end.
func afterArchive(kind string, data []byte) []byte {
	end := len(data)
	if kind == "zip" || kind == "tar" { // both end in zeros
		end = bytes.LastIndexByte(data, 0) + 1
	}
	return data[end:]
}

// readable returns a file as text. Of a binary file it keeps the longer runs of
// printable bytes, a line each.
func readable(data []byte) (src string, isText bool) {
	if !isBinary(data) {
		src, _ = text.Decode(data)
		return src, true
	}
	if formatOf(data).kind == unknownFormat {
		src, isText = wideText(data)
		if isText {
			return src, true
		}
	}

	const shortest = 12
	var b strings.Builder
	start := 0
	for i := 0; i <= len(data); i++ {
		if i < len(data) && printable[data[i]] {
			continue
		}
		if i-start >= shortest {
			b.Write(data[start:i])
			b.WriteByte('\n')
		}
		start = i + 1
	}
	return b.String(), false
}

// wideText returns the text of a file that looks binary only for its NULs. With a byte-order mark
// that is UTF-16. Without one the NULs are dropped, as a shell drops them, which bares any ASCII.
func wideText(data []byte) (src string, isText bool) {
	if !text.IsUTF16(data) {
		narrow := bytes.ReplaceAll(data, []byte{0}, nil)
		if len(narrow) < len(data)/2 {
			return "", false
		}
		data = narrow
	}

	src, _ = text.Decode(data) // what could be decoded is scanned
	return src, !isBinary([]byte(src))
}

// isBinary tolerates a few stray control bytes, which no interpreter minds.
func isBinary(data []byte) bool {
	const sample = 512
	if head := data[:min(len(data), sample)]; bytes.IndexByte(data, 0) < 0 || len(head) == sample && controls(head)*8 > sample {
		data = head
	}
	count := controls(data)
	return count > 4 && count*25 > len(data)
}

func controls(data []byte) (n int) {
	for _, c := range data {
		if c < ' ' && !printable[c] && c != 0x1B && c != '\f' {
			n++
		}
	}
	return n
}
