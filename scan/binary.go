package scan

import (
	"bytes"
	"strings"

	"github.com/knack/knack/internal/text"
)

// readableText returns a file as text. For a binary file it returns the printable runs.
func readableText(data []byte) (src string, isText bool) {
	if !isBinary(data) {
		src, _ = text.Decode(data) // what could be decoded is scanned
		return src, true
	}

	if formatOf(data).kind == unknownKind {
		if src, ok := wideText(data); ok {
			return src, true
		}
	}
	return printableRuns(data), false
}

// printableRuns returns the longer runs of printable bytes in data, a line each, as strings(1) does.
func printableRuns(data []byte) string {
	const shortest = 12

	var runs strings.Builder
	start := 0
	for i := 0; i <= len(data); i++ {
		if i < len(data) && printable[data[i]] {
			continue
		}
		if i-start >= shortest {
			runs.Write(data[start:i])
			runs.WriteByte('\n')
		}
		start = i + 1
	}
	return runs.String()
}

// wideText returns the text of a file that looks binary only for its NULs. With a byte-order mark
// that is UTF-16. Without a mark the NULs are dropped, as a shell drops them, which bares any ASCII.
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

// isBinary reports whether data has more than a few stray control bytes, which no interpreter minds.
func isBinary(data []byte) bool {
	const sampleSize = 512

	// The start decides if the file has no NUL at all, or if the start is plainly binary.
	sample := data[:min(len(data), sampleSize)]
	if bytes.IndexByte(data, 0) < 0 || (len(sample) == sampleSize && countControls(sample)*8 > sampleSize) {
		data = sample
	}

	controls := countControls(data)
	return controls > 4 && controls*25 > len(data)
}

// countControls counts the control bytes that text does not usually hold.
func countControls(data []byte) int {
	count := 0
	for _, c := range data {
		if c < ' ' && !printable[c] && c != escapeCharacter && c != '\f' {
			count++
		}
	}
	return count
}
