package fault

import (
	"errors"
	"fmt"
	"strings"
)

type hinted struct {
	cause error
	hint  string
}

func (e *hinted) Error() string { return e.cause.Error() + "; " + e.hint }
func (e *hinted) Unwrap() error { return e.cause }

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

// WithoutHint returns an error with the same chain, whose text lacks the hints of [Hintf].
func WithoutHint(err error) error {
	found, ok := errors.AsType[*hinted](err)
	if !ok {
		return err
	}

	message := err.Error()
	for ok {
		message = strings.Replace(message, "; "+found.hint, "", 1)
		found, ok = errors.AsType[*hinted](found.cause)
	}
	return &reworded{message: message, err: err}
}
