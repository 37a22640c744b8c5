package cli

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/knack/knack/internal/text"
)

// A progress is one line on standard error that is written over, and erased at the end.
type progress struct {
	mu       sync.Mutex
	stage    string // the first word of what is shown, or "" if nothing is
	nextDraw time.Time
}

const eraseLine = "\r\x1b[K"

// showProgress draws the first message of each stage at once, since that stage may then be silent for long. It
// never draws later by itself, which would erase git's question for a password.
func (o *output) showProgress(message string) {
	const (
		interval     = 100 * time.Millisecond
		usualColumns = 80
	)
	o.progress.mu.Lock()
	defer o.progress.mu.Unlock()

	stage, _, _ := strings.Cut(message, " ")
	now := time.Now()
	if stage == o.progress.stage && now.Before(o.progress.nextDraw) {
		return
	}
	o.progress.stage = stage
	o.progress.nextDraw = now.Add(interval)

	// A line that wraps cannot be erased. The space keeps a question from git apart.
	width := cmp.Or(o.columns, usualColumns) - 2
	fmt.Fprint(o.stderr, eraseLine+runewidth.Truncate(text.Line(message), width, "…")+" ")
}

func (o *output) endProgress() {
	o.progress.mu.Lock()
	defer o.progress.mu.Unlock()

	if o.progress.stage != "" {
		o.progress.stage = ""
		fmt.Fprint(o.stderr, eraseLine)
	}
}

// showsProgress reports whether a person is watching standard error.
func (s *session) showsProgress() bool {
	return !s.json && isTerminal(s.stderr)
}

// noteWaiting tells a person that a gateway is at work, as its progress cannot be seen from here.
func (s *session) noteWaiting() {
	if s.server != "" && s.showsProgress() {
		s.showProgress("Waiting for the gateway to fetch and scan")
	}
}
