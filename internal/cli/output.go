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
	"time"

	"golang.org/x/term"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// An output is the one way out for text. It spells out the control characters in whatever
// goes through it, so that no skill can drive a terminal.
//
// Its methods return no errors of writing: those show at the next flush.
type output struct {
	stdout   *bufio.Writer
	stderr   *os.File
	json     bool
	columns  int // the terminal's width, or 0 if standard output is not a terminal
	colour   bool
	userHome string
	progress progress
	advised  atomic.Bool
}

func newOutput(stdout, stderr *os.File) *output {
	out := &output{stdout: bufio.NewWriterSize(stdout, 64<<10), stderr: stderr}
	if !isTerminal(stdout) {
		return out
	}

	columns, _, err := term.GetSize(int(stdout.Fd()))
	if err != nil || columns <= 0 {
		columns = 80
	}
	out.columns = columns
	out.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return out
}

func (o *output) flush() error {
	o.endProgress()
	if err := o.stdout.Flush(); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// A span is part of a line, in one style.
type span struct {
	style string // an ANSI graphic rendition, or "" for none
	text  string
}

func plain(s string) span  { return span{text: s} }
func bold(s string) span   { return span{style: "1", text: s} }
func dim(s string) span    { return span{style: "2", text: s} }
func red(s string) span    { return span{style: "31", text: s} }
func green(s string) span  { return span{style: "32", text: s} }
func yellow(s string) span { return span{style: "33", text: s} }

// line prints spans as one line.
func (o *output) line(spans ...span) {
	for _, s := range spans {
		o.writeStyled(s.style, text.Line(s.text))
	}
	o.stdout.WriteByte('\n')
}

func (o *output) linef(format string, args ...any) {
	o.line(plain(fmt.Sprintf(format, args...)))
}

// sourceLine prints a line of a file or a diff, and keeps its tabs.
func (o *output) sourceLine(s span) {
	o.writeStyled(s.style, strings.TrimSuffix(text.Printable(s.text), "\n"))
	o.stdout.WriteByte('\n')
}

func (o *output) writeStyled(style, escaped string) {
	if !o.colour || style == "" || escaped == "" {
		o.stdout.WriteString(escaped)
		return
	}
	o.stdout.WriteString("\x1b[" + style + "m" + escaped + "\x1b[0m")
}

// block prints text of many lines.
func (o *output) block(s string) {
	o.stdout.WriteString(text.Printable(text.Unix(s)))
}

// note tells a person, on standard error, something that is no part of the result.
func (o *output) note(message string) {
	o.endProgress()
	fmt.Fprintln(o.stderr, "knack: "+text.Line(message))
}

func (o *output) warn(message string) {
	o.note("warning: " + message)
}

func (o *output) warnAll(warnings []string) {
	for _, warning := range warnings {
		o.warn(warning)
	}
}

// report prints an error that does not end the command.
func (o *output) report(err error) {
	o.note(err.Error())
	o.advise(err)
}

// fail prints an error that may have several lines.
func (o *output) fail(err error) {
	o.endProgress()
	fmt.Fprintln(o.stderr, "knack: "+text.Printable(err.Error()))
	o.advise(err)
}

// advise prints the way out of an error of the file system, at most once in a run.
func (o *output) advise(err error) {
	// A refused connection or port can be a matter of permission too, but not of a path.
	if _, ofNetwork := errors.AsType[*net.OpError](err); ofNetwork {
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

// short writes the user's home folder as ~ in a message for a terminal.
func (o *output) short(s string) string {
	if o.columns == 0 || len(o.userHome) < 2 {
		return s
	}
	// A path starts the message or follows a space. The added space makes the two cases one.
	const separator = string(filepath.Separator)
	return strings.ReplaceAll(" "+s, " "+o.userHome+separator, " ~"+separator)[1:]
}

// localMinute formats a time for a list.
func localMinute(t time.Time) string {
	return t.Local().Format("2006-01-02 15:04")
}

// printUndoHint says how to reverse the history entry with this ID. An ID of 0 means that nothing changed.
func printUndoHint(out *output, entry int64) {
	if entry != 0 {
		out.line(dim(fmt.Sprintf("To go back: knack undo %d", entry)))
	}
}
