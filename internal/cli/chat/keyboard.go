package chat

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/knack/knack/internal/text"
)

const longestLine = 1 << 20

// A Keyboard reads messages and answers: from a terminal with an editor, or else a line
// at a time.
type Keyboard struct {
	editor    *editor // nil without a terminal
	lines     *bufio.Scanner
	reading   chan typed // not nil while a line is awaited
	held      *string    // a line that was read as an answer, and is a message
	interrupt func()     // ends the turn, for Ctrl-C at a question
}

type typed struct {
	line string
	err  error
}

// NewKeyboard edits lines if in and out are both a terminal.
func NewKeyboard(in, out *os.File) *Keyboard {
	k := &Keyboard{lines: bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop))), interrupt: func() {}}
	k.lines.Buffer(nil, longestLine)
	if term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd())) {
		k.editor = newEditor(in, out)
	}
	return k
}

func (k *Keyboard) message(ctx context.Context) (string, error) {
	if held := k.held; held != nil {
		k.held = nil
		return *held, nil
	}
	return k.read(ctx, "> ", false)
}

// read can be given up, and then the next one gets its line.
func (k *Keyboard) read(ctx context.Context, prompt string, question bool) (string, error) {
	next := k.scan
	if k.editor != nil {
		restore, err := k.editor.prepare(prompt, question)
		if err != nil {
			return "", err
		}
		defer restore()
		next = k.editor.readLine
	}
	if k.reading == nil {
		reading := make(chan typed, 1)
		k.reading = reading
		go func() {
			line, err := next()
			reading <- typed{strings.TrimSpace(line), err}
		}()
	}
	select {
	case t := <-k.reading:
		k.reading = nil
		return t.line, t.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (k *Keyboard) scan() (string, error) {
	if k.lines.Scan() {
		line, err := text.Read(k.lines.Bytes())
		if err != nil {
			return "", fmt.Errorf("cannot read the input: %w", err)
		}
		return line, nil
	}
	if errors.Is(k.lines.Err(), bufio.ErrTooLong) {
		return "", fmt.Errorf("a line of the input is over the limit of %s", text.Size(longestLine))
	}
	return "", cmp.Or(k.lines.Err(), io.EOF)
}

// ask takes only a plain yes or no. From a pipe, any other line is the next message.
func (k *Keyboard) ask(ctx context.Context, prompt string) (yes bool, err error) {
	for k.held == nil {
		line, err := k.read(ctx, prompt, true)
		if err != nil {
			if k.editor != nil {
				k.interrupt()
			}
			return false, err
		}
		switch strings.ToLower(line) {
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
		if k.editor == nil {
			k.held = &line
		}
	}
	return false, errUnasked
}
