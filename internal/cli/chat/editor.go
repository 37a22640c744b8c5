package chat

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/knack/knack/internal/text"
)

// A lineEditor reads lines from a terminal, with history and completion.
type lineEditor struct {
	in       *os.File
	out      *os.File
	terminal *term.Terminal
	// complete returns the lines that start with what has been typed. It may be nil.
	complete func(typed string) []string
}

func newLineEditor(in, out *os.File) *lineEditor {
	e := &lineEditor{in: in, out: out}
	e.reset()
	return e
}

// reset drops the half-typed line, and keeps the history. It replaces the term.Terminal, which has
// no way to clear its line and keeps that line even after Ctrl-C.
func (e *lineEditor) reset() {
	device := struct {
		io.Reader
		io.Writer
	}{Reader: &pasteReader{source: e.in}, Writer: e.out}

	terminal := term.NewTerminal(device, "")
	terminal.AutoCompleteCallback = e.onKey
	if e.terminal != nil {
		terminal.History = e.terminal.History
	}
	e.terminal = terminal
}

// prepare makes the terminal raw, ready for readLine. The caller restores it after each line, so that
// Ctrl-C is a signal again during a turn.
func (e *lineEditor) prepare(prompt string, kind inputKind) (restore func(), err error) {
	original, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return nil, err
	}

	// What was typed before a question appeared cannot be its answer.
	if kind == answerInput {
		discardInput(e.in)
		e.reset()
	}

	terminal := e.terminal // readLine may replace e.terminal before restore runs
	if width, height, err := term.GetSize(int(e.out.Fd())); err == nil && width > 0 {
		_ = terminal.SetSize(width, height) // fails only if it cannot write, which readLine then reports
	}
	terminal.SetPrompt(prompt)
	terminal.SetBracketedPasteMode(true)

	restore = func() {
		terminal.SetBracketedPasteMode(false)
		_ = term.Restore(int(e.in.Fd()), original) // fails only if the terminal is gone
	}
	return restore, nil
}

func (e *lineEditor) readLine() (string, error) {
	line, err := e.terminal.ReadLine()
	if err != nil {
		fmt.Fprint(e.out, "\r\n")
		e.reset()
	}
	return strings.ReplaceAll(line, pastedNewline, "\n"), err
}

// onKey makes Tab complete a slash command as far as its matches agree. If that adds nothing, it
// lists the matches.
func (e *lineEditor) onKey(line string, _ int, key rune) (newLine string, newPos int, ok bool) {
	if key != '\t' || !strings.HasPrefix(line, "/") || e.complete == nil {
		return "", 0, false
	}
	matches := e.complete(line)
	if len(matches) == 0 {
		return "", 0, false
	}

	prefix := commonPrefix(matches)
	if len(matches) > 1 && prefix == line {
		e.listMatches(matches)
	}
	return prefix, len(prefix), true
}

func (e *lineEditor) listMatches(matches []string) {
	const maxShown = 40
	list := strings.Join(matches[:min(len(matches), maxShown)], " ")
	if len(matches) > maxShown {
		list += fmt.Sprintf(" and %d more", len(matches)-maxShown)
	}
	fmt.Fprintln(e.terminal, text.Line(list))
}

// commonPrefix returns the longest run of whole characters that starts each of one or more lines.
func commonPrefix(lines []string) string {
	prefix := lines[0]
	for _, line := range lines[1:] {
		for !strings.HasPrefix(line, prefix) {
			_, size := utf8.DecodeLastRuneInString(prefix)
			prefix = prefix[:len(prefix)-size]
		}
	}
	return prefix
}
