package header

import (
	"strings"

	"github.com/knack/knack/internal/text"
)

// unrepaired is a file's text around its body as its author typed it, mistakes included.
type unrepaired struct {
	opening   string   // the preamble and the opening fence
	lines     []string // one for each of the Header's lines
	closing   string   // the closing fence, if there is one
	afterBody string   // the end of a code fence around the whole file
}

// unrepairedOf cuts up the text that h was parsed from. It relies on repairs never adding or removing a line.
func unrepairedOf(src string, h *Header) *unrepaired {
	rest := src
	nextLine := func() string {
		line, _, next := text.CutLine(rest)
		rest = next
		return line
	}

	for range h.firstLine - 1 {
		nextLine()
	}
	u := &unrepaired{opening: src[:len(src)-len(rest)]}

	for range h.lines {
		u.lines = append(u.lines, nextLine())
	}

	isClosed := h.BodyLine > h.firstLine+len(h.lines)
	if isClosed {
		u.closing = nextLine() + h.eol
	}
	u.afterBody = strings.TrimPrefix(rest, h.Body)
	return u
}

// withBody puts the file together again.
func (u *unrepaired) withBody(body, eol string) string {
	var b strings.Builder
	b.WriteString(u.opening)
	for _, line := range u.lines {
		b.WriteString(line)
		b.WriteString(eol)
	}
	b.WriteString(u.closing)
	b.WriteString(body)
	b.WriteString(u.afterBody)
	return b.String()
}
