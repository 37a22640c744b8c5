package chat

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/knack/knack/internal/text"
)

// An editor reads lines from a terminal, with history and completion.
type editor struct {
	in, out  *os.File
	terminal *term.Terminal
	complete func(line string) []string // the lines that one may be the start of
}

func newEditor(in, out *os.File) *editor {
	e := &editor{in: in, out: out, complete: func(string) []string { return nil }}
	e.reset()
	return e
}

// reset drops what was typed, which a Terminal keeps after Ctrl-C.
func (e *editor) reset() {
	fresh := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&pastes{from: e.in}, e.out}, "")
	if fresh.AutoCompleteCallback = e.onKey; e.terminal != nil {
		fresh.History = e.terminal.History
	}
	e.terminal = fresh
}

// prepare makes the terminal raw for one line only, so that Ctrl-C interrupts a turn.
func (e *editor) prepare(prompt string, question bool) (restore func(), err error) {
	cooked, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return nil, err
	}
	if question { // what was typed before it cannot be its answer
		discardInput(e.in)
		e.reset()
	}
	if width, height, err := term.GetSize(int(e.out.Fd())); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height) // it fails only in writing, as reading a line then does
	}
	terminal := e.terminal
	terminal.SetPrompt(prompt)
	terminal.SetBracketedPasteMode(true)
	return func() {
		terminal.SetBracketedPasteMode(false)
		_ = term.Restore(int(e.in.Fd()), cooked) // it fails only if the terminal is gone
	}, nil
}

func (e *editor) readLine() (string, error) {
	line, err := e.terminal.ReadLine()
	if err != nil {
		fmt.Fprint(e.out, "\r\n")
		e.reset()
	}
	return strings.ReplaceAll(line, pastedEnd, "\n"), err
}

// onKey completes a slash command as far as its matches agree, and then lists them.
func (e *editor) onKey(line string, _ int, key rune) (string, int, bool) {
	const mostShown = 40
	if key != '\t' || !strings.HasPrefix(line, "/") {
		return "", 0, false
	}
	matches := e.complete(line)
	if len(matches) == 0 {
		return "", 0, false
	}
	common := matches[0]
	for slices.ContainsFunc(matches, func(m string) bool { return !strings.HasPrefix(m, common) }) {
		_, size := utf8.DecodeLastRuneInString(common)
		common = common[:len(common)-size]
	}
	if len(matches) > 1 && common == line {
		if len(matches) > mostShown {
			matches = append(matches[:mostShown], fmt.Sprintf("and %d more", len(matches)-mostShown))
		}
		fmt.Fprintln(e.terminal, text.Line(strings.Join(matches, " ")))
	}
	return common, len(common), true
}

const pastedEnd = "␤"

// pastes shows a pasted line end as a character, so that a paste is one message, and
// none of its lines can answer a question.
type pastes struct {
	from    io.Reader
	ready   bytes.Buffer
	last    [len("\x1b[200~")]byte
	pasting bool
}

func (p *pastes) Read(into []byte) (int, error) {
	for p.ready.Len() == 0 {
		n, err := p.from.Read(into)
		if n == 0 {
			return 0, err
		}
		for _, b := range into[:n] {
			p.take(b)
		}
	}
	return p.ready.Read(into)
}

func (p *pastes) take(b byte) {
	afterReturn := p.last[len(p.last)-1] == '\r'
	copy(p.last[:], p.last[1:])
	p.last[len(p.last)-1] = b
	p.pasting = string(p.last[:]) == "\x1b[200~" || p.pasting && string(p.last[:]) != "\x1b[201~"
	switch {
	case !p.pasting || b != '\r' && b != '\n':
		p.ready.WriteByte(b)
	case b == '\r' || !afterReturn:
		p.ready.WriteString(pastedEnd)
	}
}
