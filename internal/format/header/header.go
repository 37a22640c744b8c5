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

// A Flaw is a mistake and where it is.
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

	preamble string   // what stood before the opening fence
	lines    []string // the YAML, repaired
	first    int      // the file's line for lines[0]
	eol      string
	typed    *typed    // only under a Document that is Verbatim
	asked    []request // by edits, for a Document to verify
}

// Parse splits src. A file with no header is all body.
func Parse(src string, limit int) (*Header, error) {
	_, eol, _ := text.CutLine(src)
	bare := &Header{Body: src, BodyLine: 1, eol: cmp.Or(eol, "\n")}
	h := *bare
	src, fenced := text.Unfence(src)
	rest, skipped, heading := skipPreamble(src)
	line, _, block := text.CutLine(rest)
	if !isFence(line) {
		return bare, nil
	}
	h.Present, h.preamble, h.first = true, src[:len(src)-len(rest)], skipped+2
	if h.preamble != "" {
		h.flaw(Preamble, 1, "")
	}
	h.checkFence(line, h.first-1)
	closed, err := h.readBlock(block, limit)
	if err != nil {
		return nil, err
	}
	if err := h.parse(); err != nil {
		return nil, err
	}
	// Dashes are also a Markdown rule, and "# x" a heading. Where either
	// reading is possible, only a name or a description makes it a header.
	identified := h.Root.Get("name").Exists() || h.Root.Get("description").Exists()
	isYAML := h.Root.IsMap() || strings.TrimSpace(strings.Join(h.lines, "")) == ""
	if !isYAML || !identified && (heading || fenced || !closed) {
		return bare, nil
	}
	return &h, nil
}

// skipPreamble passes blank lines, HTML comments and lines that start with #.
func skipPreamble(src string) (rest string, lines int, heading bool) {
	inComment := false
	for src != "" {
		line, _, next := text.CutLine(src)
		switch line = strings.TrimSpace(line); {
		case inComment || strings.HasPrefix(line, "<!--"):
			inComment = !strings.Contains(line, "-->")
		case strings.HasPrefix(line, "#"):
			heading = true
		case line != "":
			return src, lines, heading
		}
		src, lines = next, lines+1
	}
	return "", lines, heading
}

func isFence(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

func (h *Header) checkFence(line string, number int) {
	if line != "---" {
		h.flaw(Fence, number, "")
	}
}

// readBlock takes the lines up to the closing fence, and the body after it.
func (h *Header) readBlock(block string, limit int) (closed bool, err error) {
	for rest := block; rest != ""; {
		line, _, next := text.CutLine(rest)
		if !isIndented(line) && isFence(line) || line == "..." {
			size := len(block) - len(rest)
			if runsIntoBody(h.lines, size <= limit) {
				break
			}
			if size > limit {
				return false, ErrTooLarge
			}
			h.checkFence(line, h.first+len(h.lines))
			h.Body, h.BodyLine = next, h.first+len(h.lines)+1
			return true, nil
		}
		h.lines, rest = append(h.lines, line), next
	}
	// With no fence to end it, the header is the lines that look like one.
	h.lines, h.Body = nil, block
	for {
		line, _, next := text.CutLine(h.Body)
		if !looksLikeYAML(line) {
			break
		}
		h.lines, h.Body = append(h.lines, line), next
	}
	if len(block)-len(h.Body) > limit {
		return false, ErrTooLarge
	}
	h.BodyLine = h.first + len(h.lines)
	h.flaw(Unclosed, h.first-1, "")
	return false, nil
}

// runsIntoBody reports whether lines reach from an unclosed header to a rule
// in the body: they hold a paragraph of prose, and so are not YAML.
func runsIntoBody(lines []string, parsable bool) bool {
	afterGap := false
	for _, line := range lines {
		switch {
		case isComment(line):
			afterGap = true
		case afterGap && !looksLikeYAML(line):
			if !parsable {
				return true
			}
			_, err := yamldoc.Parse(strings.Join(lines, "\n"))
			return err != nil && !errors.Is(err, yamldoc.ErrAliases)
		default:
			afterGap = false
		}
	}
	return false
}

func looksLikeYAML(line string) bool {
	_, _, isKey := splitKey(line)
	return isKey || isIndented(line) || strings.HasPrefix(line, "- ")
}

func (h *Header) flaw(kind Kind, line int, key string) {
	h.Flaws = append(h.Flaws, Flaw{kind, line, key})
}

// BareCR reports whether the file's lines end in a carriage return alone.
func (h *Header) BareCR() bool { return h.eol == "\r" }

// Line returns the file's line for a value of this header.
func (h *Header) Line(v yamldoc.Value) int {
	line, _ := v.Position()
	if line == 0 {
		return 1
	}
	return h.first + line - 1
}
