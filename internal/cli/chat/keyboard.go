package chat

import (
	"bufio"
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

const maxLineBytes = 1 << 20

// An inputKind says what a line is being read for.
type inputKind int

const (
	messageInput inputKind = iota // a message to the model
	answerInput                   // the answer to a yes-or-no question
)

// A Keyboard reads the person's messages and answers: with a line editor from a terminal, and a line
// at a time from anything else.
type Keyboard struct {
	editor  *lineEditor // nil without a terminal
	scanner *bufio.Scanner

	// inFlight delivers the line that is being read. It is nil if no read is under way.
	inFlight chan lineResult
	// nextMessage is a piped line that was read for a question, and turned out not to be an answer.
	nextMessage *string
	// cancelTurn is called for Ctrl-C at a question, which a raw terminal does not turn into a signal.
	cancelTurn func()
}

type lineResult struct {
	line string
	err  error
}

// NewKeyboard returns a keyboard that reads in. It edits lines if in and out are both terminals.
func NewKeyboard(in, out *os.File) *Keyboard {
	decoded := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	scanner := bufio.NewScanner(decoded)
	scanner.Buffer(nil, maxLineBytes)

	k := &Keyboard{scanner: scanner, cancelTurn: func() {}}
	if term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd())) {
		k.editor = newLineEditor(in, out)
	}
	return k
}

// readMessage returns the person's next message, or io.EOF.
func (k *Keyboard) readMessage(ctx context.Context) (string, error) {
	if k.nextMessage != nil {
		message := *k.nextMessage
		k.nextMessage = nil
		return message, nil
	}
	return k.readLine(ctx, "> ", messageInput)
}

// readAnswer returns the answer to a question, which must be a plain yes or no. A terminal is asked
// again after any other line. From a pipe, such a line is the next message, and the question gets no answer.
func (k *Keyboard) readAnswer(ctx context.Context, prompt string) (yes bool, err error) {
	for k.nextMessage == nil {
		line, err := k.readLine(ctx, prompt, answerInput)
		if err != nil {
			if k.editor != nil {
				k.cancelTurn()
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
			k.nextMessage = &line
		}
	}
	return false, errNoAnswer
}

// readLine returns the next line, without the space around it. A read cannot be stopped, so if ctx
// ends first, the read goes on and the next call returns its line.
func (k *Keyboard) readLine(ctx context.Context, prompt string, kind inputKind) (string, error) {
	read := k.scanLine
	if k.editor != nil {
		restore, err := k.editor.prepare(prompt, kind)
		if err != nil {
			return "", err
		}
		defer restore()
		read = k.editor.readLine
	}

	if k.inFlight == nil {
		results := make(chan lineResult, 1)
		k.inFlight = results
		go func() {
			line, err := read()
			results <- lineResult{line: strings.TrimSpace(line), err: err}
		}()
	}

	select {
	case result := <-k.inFlight:
		k.inFlight = nil
		return result.line, result.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// scanLine reads a line from input that is not a terminal.
func (k *Keyboard) scanLine() (string, error) {
	if k.scanner.Scan() {
		line, err := text.Read(k.scanner.Bytes())
		if err != nil {
			return "", fmt.Errorf("cannot read the input: %w", err)
		}
		return line, nil
	}

	err := k.scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return "", fmt.Errorf("a line of the input is over the limit of %s", text.Size(maxLineBytes))
	}
	if err != nil {
		return "", err
	}
	return "", io.EOF
}
