package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

func isTerminal(f *os.File) bool {
	return term.IsTerminal(int(f.Fd()))
}

// canAsk reports whether a person is there to answer.
func (s *session) canAsk() bool {
	return !s.json && s.columns > 0 && isTerminal(os.Stdin)
}

// ask reads one line from the person at the terminal. It returns "" if it is interrupted.
func (s *session) ask(ctx context.Context, question string) string {
	_ = s.flush() // a later flush reports the failure
	fmt.Fprint(s.stderr, question+" ")

	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is an empty answer
		answer <- strings.TrimSpace(line)
	}()

	select {
	case line := <-answer:
		return line
	case <-ctx.Done():
		return ""
	}
}

// confirm asks a question whose answer is no unless a person, or --yes, says otherwise.
func (s *session) confirm(ctx context.Context, question string) bool {
	if s.yes {
		return true
	}
	if !s.canAsk() {
		return false
	}
	answer := s.ask(ctx, question+" [y/N]")
	return strings.HasPrefix(strings.ToLower(answer), "y")
}
