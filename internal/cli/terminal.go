package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/knack/knack/internal/text"
)

// A progress is one line that is written over. It appears only once a fetch has proved long.
type progress struct {
	mu       sync.Mutex
	nextDraw time.Time
	shown    bool
}

const eraseLine = "\r\x1b[K"

func isTerminal(f *os.File) bool {
	return term.IsTerminal(int(f.Fd()))
}

func (o *output) showProgress(message string) {
	const (
		delay    = 500 * time.Millisecond
		interval = 100 * time.Millisecond
		longest  = 76
	)
	o.progress.mu.Lock()
	defer o.progress.mu.Unlock()

	now := time.Now()
	switch {
	case o.progress.nextDraw.IsZero():
		o.progress.nextDraw = now.Add(delay)
	case now.After(o.progress.nextDraw):
		o.progress.nextDraw = now.Add(interval)
		o.progress.shown = true
		fmt.Fprint(o.stderr, eraseLine+text.Shorten(text.Line(message), longest))
	}
}

func (o *output) endProgress() {
	o.progress.mu.Lock()
	defer o.progress.mu.Unlock()

	if o.progress.shown {
		o.progress.shown = false
		fmt.Fprint(o.stderr, eraseLine)
	}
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
