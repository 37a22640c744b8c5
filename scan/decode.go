package scan

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxEncodings = 5
	shortestRun  = 16
)

// decoded scans text that was hidden at an offset.
func (l *layer) decoded(at int, encoding, src string) {
	if l.depth == maxEncodings {
		l.report(deepEncoding, at, at)
		l.GaveUp("it is encoded more than 5 times over")
		return
	}
	lang := guessLanguage(src)
	if encoding == "" {
		lang = data // a part of a line, which is no whole program
	}
	inner := &layer{file: l.file, parent: l, at: at, encoding: encoding, depth: l.depth + 1}
	inner.scan(src, lang)
}

var inRun = byteSet(func(c byte) bool {
	return isLatin(c) || c >= '0' && c <= '9' || c == '+' || c == '/' || c == '-' || c == '_'
})

// decodeRuns finds base64, base32 and hex. A run of the shortest length covers
// a multiple of that length, so only those bytes need looking at.
func (l *layer) decodeRuns() {
	s := l.plain.text
	for at, done := shortestRun-1, 0; at < len(s); at += shortestRun {
		if !inRun[s[at]] {
			continue
		}
		start, end := at, runEnd(s, at)
		for start > done && inRun[s[start-1]] {
			start--
		}
		if end-start >= shortestRun {
			end = l.decodeRun(start, end)
		}
		at, done = end, end
	}
}

func runEnd(s string, at int) int {
	for at < len(s) && inRun[s[at]] {
		at++
	}
	return at
}

var fromURL = strings.NewReplacer("-", "+", "_", "/")

var decoders = []struct {
	name   string
	decode func(run string) []byte
}{
	{"hex", func(run string) []byte {
		data, _ := hex.DecodeString(strings.TrimPrefix(run, "0x")) // each gives what came before any fault
		return data
	}},
	{"base64", func(run string) []byte {
		data, _ := base64.RawStdEncoding.DecodeString(fromURL.Replace(run))
		return data
	}},
	{"base32", func(run string) []byte {
		data, _ := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(run)
		return data
	}},
}

// decodeRun tries a run's start before all of it, and returns where it ends.
func (l *layer) decodeRun(start, end int) int {
	const sample = 32
	run := l.plain.text[start:end]
	if isWords(run[:min(len(run), sample)]) {
		return end
	}
	for _, d := range decoders {
		head := d.decode(run[:min(len(run), sample)])
		if len(head) < 8 || !isReadable(head) && !isPacked(head) && formatOf(head).what != "an executable" {
			continue
		}
		run, end = l.joinRun(start, end)
		l.decodedBytes(start, d.name, d.decode(run))
		break
	}
	return end
}

// isWords reports whether a run is a name or a path, as most are.
func isWords(run string) bool {
	var lower, upper, digits, hexadecimal int
	for i := range len(run) {
		switch c := run[i]; {
		case c >= '0' && c <= '9':
			digits++
		case c >= 'a':
			lower++
		case isLatin(c):
			upper++
		}
		if c := run[i] | 0x20; c >= 'a' && c <= 'f' {
			hexadecimal++
		}
	}
	return digits+hexadecimal < len(run)-1 && (upper*6 < len(run) || lower == 0 && upper+digits < len(run))
}

// joinRun continues a run over line ends, and over the joins between string literals.
func (l *layer) joinRun(start, end int) (string, int) {
	s := l.plain.text
	var b strings.Builder
	for {
		b.WriteString(s[start:end])
		next := end
		for next < len(s) && next-end < 40 && strings.IndexByte(" \t\n\"'\\+#>", s[next]) >= 0 {
			next++
		}
		following := runEnd(s, next)
		last := following < len(s) && s[following] == '='
		if gap := s[end:next]; following == next || !strings.ContainsAny(gap, "\n\"'") || end-start < shortestRun || !last && isWords(s[next:min(following, next+32)]) {
			return b.String(), end
		}
		start, end = next, following
	}
}

func isPacked(data []byte) bool {
	return formatOf(data).kind == archive || data[0] == 0x78 && (data[1] == 0x9C || data[1] == 0xDA || data[1] == 0x01)
}

// isReadable accepts UTF-8, and ASCII in UTF-16 as PowerShell encodes it.
func isReadable(head []byte) bool {
	if len(head) > 3 && head[1] == 0 && head[3] == 0 {
		head = bytes.ReplaceAll(head, []byte{0}, nil)
	}
	for len(head) > 0 && utf8.FullRune(head) {
		r, size := utf8.DecodeRune(head)
		if r == utf8.RuneError || r < utf8.RuneSelf && !printable[r] {
			return false
		}
		head = head[size:]
	}
	return true
}

func (l *layer) decodedBytes(at int, encoding string, data []byte) {
	f := l.file
	if len(data) > 1 && isPacked(data) && formatOf(data).what != "zip" {
		if data = l.inflate(data); data == nil {
			return
		}
		encoding += " and compression"
	}
	if src, isText := readable(data); isText && formatOf(data).kind != archive {
		l.decoded(at, encoding, src)
	} else if kind := formatOf(data).kind; kind == archive || kind == sealed && len(data) > 64 {
		f.content(f.name+"!"+encoding, data, f.archived+1)
	}
}

// inflate counts against the skill's limits, as any archive does.
func (l *layer) inflate(packed []byte) []byte {
	f := l.file
	var r io.Reader
	var err error
	if r, err = gzip.NewReader(bytes.NewReader(packed)); err != nil {
		r, err = zlib.NewReader(bytes.NewReader(packed))
	}
	if err != nil {
		return packed
	}
	data, _ := io.ReadAll(io.LimitReader(r, min(maxFileBytes, max(f.maxBytes-f.bytes.Load(), 0))+1)) // what came before any fault
	if !f.admit(f.name, min(int64(len(data)), maxFileBytes)) || len(data) > maxFileBytes {
		l.GaveUp("what is packed in it is too large")
		return nil
	}
	return data
}

// escapedLetters start the escapes of plain letters, which never need one.
const escapedLetters = `\x4|\x5|\x6|\x7|\u004|\u005|\u006|\u007|%6|%7|&#9|&#10|&#11|&#x6|&#x7|\14|\15|\16|charcode(|chr(`

var escape = compiled(`\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\[01][0-7]{2}|%[0-9a-fA-F]{2}|&#[xX]?[0-9a-fA-F]{2,6};|(?i:chr)\(\d+\) *[+.&]? *|(?i:charcode)\([\d, ]+`)

// escapes scans a line again with its escapes read.
func (m *matcher) escapes(start, _ int) {
	if start < m.unescaped || m.parent != nil && m.encoding == "" {
		return
	}
	from, to := lineAround(m.lower, start)
	if to == start+reach {
		to = min(start+16*reach, len(m.lower))
		_, to = lineAround(m.lower[:to], start+max(strings.IndexByte(m.lower[start:to]+"\n", '\n')-1, 0))
	}
	from, m.unescaped = max(from, m.unescaped-reach/4), to
	if !m.affords(escapeSearch, 1+(to-from)/512) {
		return
	}
	letters := 0
	src := escape().ReplaceAllStringFunc(m.plain.text[from:to], func(e string) string {
		plain := readEscape(e)
		for i := range len(plain) {
			if isLatin(plain[i]) {
				letters++
			}
		}
		return plain
	})
	if letters >= 4 {
		m.decoded(start, "escapes", src)
	} else if letters > 0 {
		m.decoded(start, "", src)
	}
}

func readEscape(e string) string {
	switch e[0] {
	case '&':
		return html.UnescapeString(e)
	case '%':
		e = `\x` + e[1:]
		fallthrough
	case '\\':
		plain, _ := strconv.Unquote(`"` + e + `"`) // half a surrogate pair is nothing
		return plain
	}
	var codes []rune
	for number := range strings.FieldsFuncSeq(e, func(r rune) bool { return r < '0' || r > '9' }) {
		code, _ := strconv.ParseInt(number, 10, 32)
		codes = append(codes, rune(code))
	}
	return string(codes)
}

// scrambledWords are "ignore", "instructions", "curl", "rm -rf" and "http", in ROT13 and backwards.
const scrambledWords = "vtaber |vafgehpgvbaf|phey |ez -es|uggcf://|snoitcurtsni| lruc|fr- mr|//:sptth"

func (m *matcher) scrambled(start, end int) {
	if start < m.unscrambled || m.encoding == "ROT13" || m.encoding == "reversal" {
		return
	}
	from, to := lineAround(m.lower, start)
	line := []rune(m.plain.text[from:to])
	m.unscrambled = to
	if strings.Index(scrambledWords, m.lower[start:end]) >= strings.Index(scrambledWords, "snoit") {
		slices.Reverse(line)
		m.decoded(start, "reversal", string(line))
		return
	}
	for i, r := range line {
		if r < utf8.RuneSelf && isLatin(byte(r)) {
			first := r&0x20 | 'A'
			line[i] = first + (r-first+13)%26
		}
	}
	m.decoded(start, "ROT13", string(line))
}
