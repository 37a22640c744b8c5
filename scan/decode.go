package scan

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"io"
	"strings"
	"unicode/utf8"
)

// This file finds text that is hidden in base64, base32 or hex, and scans what it decodes to. A run is
// an unbroken stretch of those encodings' characters.

const (
	maxEncodings = 5  // layers of encoding that are read
	shortestRun  = 16 // characters of base64, base32 or hex that are worth decoding
	runSample    = 32 // characters by which a run is judged before all of it is decoded
)

// scanDecoded scans text that was hidden at an offset of this layer, as a layer of its own.
// The encoding names how it was hidden, and is "" for a line that had only a few letters escaped.
func (l *layer) scanDecoded(offset int, encoding, src string) {
	if l.depth == maxEncodings {
		l.report(deepEncoding, offset, offset)
		l.GaveUp("it is encoded more than 5 times over")
		return
	}

	lang := otherLanguage // a line with an escape or two is no whole program
	if encoding != "" {
		lang = guessLanguage(src)
	}

	inner := &layer{file: l.file, parent: l, parentOffset: offset, encoding: encoding, depth: l.depth + 1}
	inner.scan(src, lang)
}

// inRun holds the characters of base64, base32 and hex.
var inRun = byteSet(func(c byte) bool {
	return isLetter(c) || isDigit(c) || isOneOf(c, "+/-_")
})

// decodeRuns finds and scans base64, base32 and hex. It probes only one byte in every shortestRun,
// since a run that is long enough to decode must include one of those.
func (l *layer) decodeRuns() {
	s := l.plain.text
	done := 0
	for probe := shortestRun - 1; probe < len(s); probe += shortestRun {
		if !inRun[s[probe]] {
			continue
		}

		start := probe
		for start > done && inRun[s[start-1]] {
			start--
		}
		end := runEnd(s, probe)
		if end-start >= shortestRun {
			end = l.decodeRun(start, end)
		}

		done = end
		probe = end
	}
}

// runEnd returns the end of the run that goes on at an offset.
func runEnd(s string, offset int) int {
	for offset < len(s) && inRun[s[offset]] {
		offset++
	}
	return offset
}

// runDecoders are tried in order. Each returns what it decoded before any error, which is still worth scanning.
var runDecoders = []struct {
	name   string
	decode func(run string) []byte
}{
	{name: "hex", decode: decodeHex},
	{name: "base64", decode: decodeBase64},
	{name: "base32", decode: decodeBase32},
}

func decodeHex(run string) []byte {
	data, _ := hex.DecodeString(strings.TrimPrefix(run, "0x"))
	return data
}

var fromURLAlphabet = strings.NewReplacer("-", "+", "_", "/")

func decodeBase64(run string) []byte {
	data, _ := base64.RawStdEncoding.DecodeString(fromURLAlphabet.Replace(run))
	return data
}

func decodeBase32(run string) []byte {
	data, _ := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(run)
	return data
}

// decodeRun scans a run if its start decodes to something meaningful. It returns where
// the run ends, which may be on a later line.
func (l *layer) decodeRun(start, end int) int {
	sample := head(l.plain.text[start:end], runSample)
	if looksLikeWords(sample) {
		return end
	}

	for _, decoder := range runDecoders {
		if isMeaningful(decoder.decode(sample)) {
			run, joinedEnd := joinRun(l.plain.text, start, end)
			l.scanDecodedBytes(start, decoder.name, decoder.decode(run))
			return joinedEnd
		}
	}
	return end
}

// looksLikeWords reports whether a run is a name or a path, as most runs are.
func looksLikeWords(run string) bool {
	var lower, upper, digits, hexLetters int
	for i := range len(run) {
		c := run[i]
		switch {
		case isDigit(c):
			digits++
		case c >= 'a':
			lower++
		case isLetter(c):
			upper++
		}
		lowered := c | 0x20 // ASCII's two cases differ only in this bit
		if lowered >= 'a' && lowered <= 'f' {
			hexLetters++
		}
	}

	isHex := digits+hexLetters >= len(run)-1                // all but the x of 0x
	hasFewCapitals := upper*6 < len(run)                    // base64 has about two in five
	isConstantName := lower == 0 && upper+digits < len(run) // capitals with separators
	return !isHex && (hasFewCapitals || isConstantName)
}

// joinRun continues the run between two offsets of s over line ends, and over the joins
// between string literals. It returns the whole run, and where that ends.
func joinRun(s string, start, end int) (string, int) {
	const longestJoin = 40 // bytes of quotes, space and comment marks between two parts

	var run strings.Builder
	for {
		run.WriteString(s[start:end])

		next := end
		for next < len(s) && next-end < longestJoin && isOneOf(s[next], " \t\n\"'\\+#>") {
			next++
		}
		nextEnd := runEnd(s, next)

		isJoined := end-start >= shortestRun && nextEnd > next && strings.ContainsAny(s[end:next], "\n\"'")
		isPadded := strings.HasPrefix(s[nextEnd:], "=") // a short last line may look like a word
		if !isJoined || (!isPadded && looksLikeWords(head(s[next:nextEnd], runSample))) {
			return run.String(), end
		}

		start = next
		end = nextEnd
	}
}

// isMeaningful reports whether decoded bytes start as text, compressed data or a program does.
func isMeaningful(start []byte) bool {
	if len(start) < 8 {
		return false
	}
	return startsAsText(start) || isCompressed(start) || formatOf(start).name == executableFormat
}

// isCompressed reports whether data starts as an archive or a zlib stream does.
func isCompressed(data []byte) bool {
	isZlib := len(data) > 1 && data[0] == 0x78 && (data[1] == 0x9C || data[1] == 0xDA || data[1] == 0x01)
	return isZlib || formatOf(data).kind == archiveKind
}

// startsAsText accepts UTF-8, and ASCII in UTF-16 as PowerShell encodes it. The last character may be cut.
func startsAsText(data []byte) bool {
	if len(data) > 3 && data[1] == 0 && data[3] == 0 {
		data = bytes.ReplaceAll(data, []byte{0}, nil)
	}

	for len(data) > 0 && utf8.FullRune(data) {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError || (r < utf8.RuneSelf && !printable[r]) {
			return false
		}
		data = data[size:]
	}
	return true
}

// scanDecodedBytes scans what a run held: text as a layer, and an archive or a program as a file.
func (l *layer) scanDecodedBytes(offset int, encoding string, data []byte) {
	const shortestProgram = 65 // bytes; binary data that is shorter is not scanned as a file

	if isCompressed(data) && formatOf(data).name != zipFormat {
		inflated, ok := l.inflate(data)
		if !ok {
			return
		}
		data = inflated
		encoding += " and compression"
	}

	kind := formatOf(data).kind
	src, isText := readableText(data)
	switch {
	case isText && kind != archiveKind:
		l.scanDecoded(offset, encoding, src)
	case kind == archiveKind, kind == opaqueKind && len(data) >= shortestProgram:
		l.file.scanContent(l.file.name+"!"+encoding, data, l.file.archiveDepth+1)
	}
}

// inflate decompresses gzip or zlib, and returns any other data as it is. The result
// counts against the skill's limits, as any archive does; inflate reports false if it passes them.
func (l *layer) inflate(compressed []byte) ([]byte, bool) {
	r, err := newDecompressor(compressed)
	if err != nil {
		return compressed, true
	}

	f := l.file
	data, _ := f.readWithinLimits(r) // what came before any error is scanned
	admitted := f.admit(f.name, min(int64(len(data)), maxFileBytes))
	if !admitted || len(data) > maxFileBytes {
		l.GaveUp("what is packed in it is too large")
		return nil, false
	}
	return data, true
}

func newDecompressor(compressed []byte) (io.Reader, error) {
	if r, err := gzip.NewReader(bytes.NewReader(compressed)); err == nil {
		return r, nil
	}
	return zlib.NewReader(bytes.NewReader(compressed))
}
