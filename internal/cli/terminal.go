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

// A progress is one line that is written over, and only once a fetch has proved long.
type progress struct {
	mu    sync.Mutex
	next  time.Time
	shown bool
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func (o *output) showProgress(message string) {
	const delay, interval, width = 500 * time.Millisecond, 100 * time.Millisecond, 76
	p := &o.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	switch now := time.Now(); {
	case p.next.IsZero():
		p.next = now.Add(delay)
	case now.After(p.next):
		p.next, p.shown = now.Add(interval), true
		fmt.Fprint(o.stderr, "\r\x1b[K"+text.Shorten(text.Line(message), width))
	}
}

func (o *output) endProgress() {
	o.progress.mu.Lock()
	defer o.progress.mu.Unlock()
	if o.progress.shown {
		o.progress.shown = false
		fmt.Fprint(o.stderr, "\r\x1b[K")
	}
}

// canAsk reports whether a person is there to answer.
func (s *session) canAsk() bool { return !s.json && s.columns > 0 && isTerminal(os.Stdin) }

// ask returns "" if it is interrupted.
func (s *session) ask(ctx context.Context, question string) string {
	_ = s.flush() // a later flush tells of it
	fmt.Fprint(s.stderr, question+" ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line
	case <-ctx.Done():
		return ""
	}
}

func (s *session) confirm(ctx context.Context, question string) bool {
	return s.yes || s.canAsk() && strings.HasPrefix(strings.ToLower(s.ask(ctx, question+" [y/N]")), "y")
}
