package fault

import (
	"errors"
	"fmt"
	"strings"
)

// A Hinter is an error whose text ends with "; " and a hint, which names a command or a flag.
type Hinter interface {
	error
	Hint() string
}

type hinted struct {
	cause error
	hint  string
}

func (e *hinted) Error() string { return e.cause.Error() + "; " + e.hint }
func (e *hinted) Unwrap() error { return e.cause }
func (e *hinted) Hint() string  { return e.hint }

// Hintf adds to an error the command or the flag that is the way out. A surface that has no commands
// leaves the hint off with [WithoutHint].
func Hintf(cause error, format string, args ...any) error {
	return &hinted{cause: cause, hint: fmt.Sprintf(format, args...)}
}

type reworded struct {
	message string
	err     error
}

func (e *reworded) Error() string { return e.message }
func (e *reworded) Unwrap() error { return e.err }

// WithoutHint returns an error with the same chain, whose text lacks the hint of any [Hinter].
func WithoutHint(err error) error {
	found, ok := errors.AsType[Hinter](err)
	if !ok {
		return err
	}

	message := err.Error()
	for ok {
		message = strings.Replace(message, "; "+found.Hint(), "", 1)
		found, ok = errors.AsType[Hinter](errors.Unwrap(found))
	}
	return &reworded{message: message, err: err}
}
