// Package header finds the YAML header of a Markdown file, recovers it from
// the mistakes that people make, and edits it a line at a time so that
// comments, order and the body stay as they were.
package header

import (
	"cmp"
	"errors"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

// fence is the line that opens and closes a header.
const fence = "---"

// ErrTooLarge is returned for a header longer than the limit given to Parse.
var ErrTooLarge = errors.New("header too large")

// A Kind is one sort of mistake.
type Kind int

// The mistakes that Parse recovers from.
const (
	Preamble   Kind = iota // blank lines, a comment or a code fence before the opening fence
	Fence                  // a fence that is not exactly three dashes
	Unclosed               // no closing fence
	Tabs                   // indentation with tabs
	Indented               // a field indented below another
	Unquoted               // a value that needs quotes
	Separator              // no plain space after a key's colon
	Unreadable             // lines that no repair helped, which are left out
)

// A Flaw is a mistake and its place in the file.
type Flaw struct {
	Kind Kind
	Line int
	Key  string // for a mistake in one field
}

// A Header is a file split into its header and its body.
type Header struct {
	Present  bool
	Root     yamldoc.Value
	Flaws    []Flaw
	Body     string // with its line ends as they were
	BodyLine int    // the file's line on which Body starts

	preamble  string   // what stood before the opening fence
	lines     []string // the YAML, repaired
	firstLine int      // the file's line for lines[0]
	eol       string

	unrepaired *unrepaired // set only under a Document that is Verbatim
	requests   []request   // what edits have asked for, which a Document verifies
}

// Parse splits src into a header of at most limit bytes, and a body. A file with no header is all body.
func Parse(src string, limit int) (*Header, error) {
	_, eol, _ := text.CutLine(src)
	eol = cmp.Or(eol, "\n")
	allBody := &Header{Body: src, BodyLine: 1, eol: eol}

	src, inCodeFence := text.Unfence(src)
	rest, preambleLines, afterHeading := skipPreamble(src)
	opening, _, block := text.CutLine(rest)
	if !isFence(opening) {
		return allBody, nil
	}

	openingLine := preambleLines + 1
	h := &Header{
		Present:   true,
		preamble:  src[:len(src)-len(rest)],
		firstLine: openingLine + 1,
		eol:       eol,
	}
	if h.preamble != "" {
		h.addFlaw(Preamble, 1, "")
	}
	h.checkFence(opening, openingLine)

	closed, err := h.readClosed(block, limit)
	if err != nil {
		return nil, err
	}
	if !closed {
		if err := h.readUnclosed(block, limit); err != nil {
			return nil, err
		}
	}
	if err := h.parseYAML(); err != nil {
		return nil, err
	}

	isYAML := h.Root.IsMap() || strings.TrimSpace(strings.Join(h.lines, "")) == ""
	if !isYAML {
		return allBody, nil
	}

	// Dashes are also a Markdown rule, and "# x" a heading. Where either
	// reading is possible, only a name or a description makes a header.
	mayBeMarkdown := afterHeading || inCodeFence || !closed
	if mayBeMarkdown && !h.Root.Get("name").Exists() && !h.Root.Get("description").Exists() {
		return allBody, nil
	}
	return h, nil
}

// skipPreamble passes blank lines, HTML comments and lines that start with #, which may be headings.
func skipPreamble(src string) (rest string, skipped int, sawHeading bool) {
	inComment := false
	for src != "" {
		line, _, next := text.CutLine(src)
		line = strings.TrimSpace(line)
		switch {
		case inComment || strings.HasPrefix(line, "<!--"):
			inComment = !strings.Contains(line, "-->")
		case strings.HasPrefix(line, "#"):
			sawHeading = true
		case line != "":
			return src, skipped, sawHeading
		}
		src = next
		skipped++
	}
	return "", skipped, sawHeading
}

// readClosed takes the lines up to the closing fence, and the body after that fence.
// It reports false if the header is never closed.
func (h *Header) readClosed(block string, limit int) (bool, error) {
	var lines []string
	for rest := block; rest != ""; {
		line, _, next := text.CutLine(rest)
		if !isClosingFence(line) {
			lines = append(lines, line)
			rest = next
			continue
		}

		tooLarge := len(block)-len(rest) > limit
		if runsIntoBody(lines, tooLarge) {
			return false, nil
		}
		if tooLarge {
			return false, ErrTooLarge
		}

		closingLine := h.firstLine + len(lines)
		h.checkFence(line, closingLine)
		h.lines = lines
		h.Body = next
		h.BodyLine = closingLine + 1
		return true, nil
	}
	return false, nil
}

// readUnclosed takes the lines that look like a header, for a file with no fence to end them.
func (h *Header) readUnclosed(block string, limit int) error {
	body := block
	for {
		line, _, next := text.CutLine(body)
		if !looksLikeYAML(line) {
			break
		}
		h.lines = append(h.lines, line)
		body = next
	}
	if len(block)-len(body) > limit {
		return ErrTooLarge
	}

	h.Body = body
	h.BodyLine = h.firstLine + len(h.lines)
	h.addFlaw(Unclosed, h.firstLine-1, "")
	return nil
}

// runsIntoBody reports whether lines reach from an unclosed header to a rule in the body:
// they hold a paragraph of prose, and so are not YAML. Lines that are too large are not parsed.
func runsIntoBody(lines []string, tooLarge bool) bool {
	if !hasParagraph(lines) {
		return false
	}
	if tooLarge {
		return true
	}
	_, err := yamldoc.Parse(strings.Join(lines, "\n"))
	return err != nil && !errors.Is(err, yamldoc.ErrAliases)
}

// hasParagraph reports whether prose follows a blank line or a heading.
func hasParagraph(lines []string) bool {
	for i := 1; i < len(lines); i++ {
		if isBlankOrComment(lines[i-1]) && !isBlankOrComment(lines[i]) && !looksLikeYAML(lines[i]) {
			return true
		}
	}
	return false
}

func (h *Header) checkFence(line string, number int) {
	if line != fence {
		h.addFlaw(Fence, number, "")
	}
}

func (h *Header) addFlaw(kind Kind, line int, key string) {
	h.Flaws = append(h.Flaws, Flaw{Kind: kind, Line: line, Key: key})
}

// BareCR reports whether the file's lines end in a carriage return alone.
func (h *Header) BareCR() bool { return h.eol == "\r" }

// Line returns the file's line for a value of this header, and 1 for an absent value.
func (h *Header) Line(v yamldoc.Value) int {
	line, _ := v.Position()
	if line == 0 {
		return 1
	}
	return h.firstLine + line - 1
}
