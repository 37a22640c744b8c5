package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// An output is the one way out for text. Whatever goes through it has its
// control characters spelled out, so no skill can drive a terminal.
type output struct {
	stdout   *bufio.Writer
	stderr   *os.File
	json     bool
	columns  int // of the terminal; 0 if standard output is none
	colour   bool
	userHome string
	progress progress
	advised  atomic.Bool
}

func newOutput(stdout, stderr *os.File) *output {
	o := &output{stdout: bufio.NewWriterSize(stdout, 64<<10), stderr: stderr}
	if fd := int(stdout.Fd()); term.IsTerminal(fd) {
		if o.columns, _, _ = term.GetSize(fd); o.columns <= 0 {
			o.columns = 80
		}
		o.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return o
}

func (o *output) flush() error {
	o.endProgress()
	if err := o.stdout.Flush(); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// A style is an ANSI graphic rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// A span is part of a line.
type span struct {
	style style
	text  string
}

// line prints spans as one line. An error in writing shows at the flush.
func (o *output) line(spans ...span) {
	for _, s := range spans {
		if clean := text.Line(s.text); o.colour && s.style != plain && clean != "" {
			o.stdout.WriteString("\x1b[" + string(s.style) + "m" + clean + "\x1b[0m")
		} else {
			o.stdout.WriteString(clean)
		}
	}
	o.stdout.WriteByte('\n')
}

// styled prints a line that may have tabs, and has its own end.
func (o *output) styled(s span) {
	if clean := strings.TrimSuffix(text.Printable(s.text), "\n"); o.colour && s.style != plain {
		o.stdout.WriteString("\x1b[" + string(s.style) + "m" + clean + "\x1b[0m\n")
	} else {
		o.stdout.WriteString(clean + "\n")
	}
}

func (o *output) linef(format string, args ...any) { o.line(span{plain, fmt.Sprintf(format, args...)}) }

// block prints text of many lines.
func (o *output) block(s string) { o.stdout.WriteString(text.Printable(text.Unix(s))) }

func (o *output) warn(message string) { o.note("warning: " + message) }

// note tells a person something that is no part of the result.
func (o *output) note(message string) {
	o.endProgress()
	fmt.Fprintln(o.stderr, "knack: "+text.Line(message))
}

// report tells of a failure that does not end the command.
func (o *output) report(err error) {
	o.note(err.Error())
	o.advise(err)
}

func (o *output) fail(err error) {
	o.endProgress()
	fmt.Fprintln(o.stderr, "knack: "+text.Printable(err.Error()))
	o.advise(err)
}

// advise adds, once, the way out of an error of the file system.
func (o *output) advise(err error) {
	// A refused connection or port can be a matter of permission too, but not of a path.
	_, ofNetwork := errors.AsType[*net.OpError](err)
	if ofNetwork {
		return
	}

	var remedy string
	switch {
	case disk.IsFull(err):
		remedy = "free some space on that disk"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		remedy = "give this user access to that path, or if it is in knack's home, " +
			"set KNACK_HOME to a folder that can be written"
	}
	if remedy != "" && !o.advised.Swap(true) {
		fmt.Fprintln(o.stderr, "knack: "+remedy)
	}
}

// short writes the user's home as ~ in a message for a terminal.
func (o *output) short(s string) string {
	if o.columns == 0 || len(o.userHome) < 2 {
		return s
	}
	sep := string(filepath.Separator)
	return strings.ReplaceAll(" "+s, " "+o.userHome+sep, " ~"+sep)[1:]
}

// cells returns how many columns of a terminal s takes.
func cells(s string) int {
	n := 0
	for _, r := range s {
		n += runeCells(r)
	}
	return n
}

func runeCells(r rune) int {
	if r >= 0x1100 {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			return 2
		}
	}
	return 1
}

// pad fills s to n columns, and adds the gap between two columns.
func pad(s string, n int) string { return s + strings.Repeat(" ", max(0, n-cells(s))+2) }

// fit cuts s to what is left of a terminal's line after used columns.
func (o *output) fit(s string, used int) string {
	if o.columns == 0 {
		return s
	}
	s = text.Line(s)
	room := max(o.columns-used, 20)
	if cells(s) <= room {
		return s
	}
	for i, r := range s {
		if room -= runeCells(r); room < 1 {
			return s[:i] + "…"
		}
	}
	return s
}
