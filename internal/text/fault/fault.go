// Package fault says what kind of failure an error is, so that a surface can answer without
// reading the error's text. Any package may import it.
//
// Mark an error where it is made, and only if the caller can do something about it. An error
// with no kind is knack's own failure: the gateway logs it and answers 500.
package fault

import (
	"errors"
	"fmt"
)

// A Kind is a class of failure.
type Kind int

// The kinds.
const (
	Unknown     Kind = iota // not marked
	Invalid                 // the request, or content that it names, is not acceptable
	NotFound                // the request names something that does not exist
	Conflict                // something has changed, or is in use; looking again may help
	Forbidden               // the caller is known, and may not do this
	Blocked                 // the security scan refused the content
	Unavailable             // a service that knack relies on did not do its part
)

// An Error knows its kind. A package's own error type joins in by having this method.
type Error interface {
	error
	FaultKind() Kind
}

// KindOf returns the outermost kind in an error's chain, so wrapping with %w keeps the kind.
func KindOf(err error) Kind {
	known, ok := errors.AsType[Error](err)
	if !ok {
		return Unknown
	}
	return known.FaultKind()
}

type marked struct {
	kind Kind
	err  error
}

func (e *marked) Error() string   { return e.err.Error() }
func (e *marked) Unwrap() error   { return e.err }
func (e *marked) FaultKind() Kind { return e.kind }

// Mark gives an error a kind, and keeps its text and its chain. It returns nil for nil.
func Mark(kind Kind, err error) error {
	if err == nil {
		return nil
	}
	return &marked{kind: kind, err: err}
}

// Invalidf is fmt.Errorf for an error of the kind Invalid.
func Invalidf(format string, args ...any) error {
	return Mark(Invalid, fmt.Errorf(format, args...))
}

// NotFoundf is fmt.Errorf for an error of the kind NotFound.
func NotFoundf(format string, args ...any) error {
	return Mark(NotFound, fmt.Errorf(format, args...))
}

// Conflictf is fmt.Errorf for an error of the kind Conflict.
func Conflictf(format string, args ...any) error {
	return Mark(Conflict, fmt.Errorf(format, args...))
}

// Forbiddenf is fmt.Errorf for an error of the kind Forbidden.
func Forbiddenf(format string, args ...any) error {
	return Mark(Forbidden, fmt.Errorf(format, args...))
}

// Blockedf is fmt.Errorf for an error of the kind Blocked.
func Blockedf(format string, args ...any) error {
	return Mark(Blocked, fmt.Errorf(format, args...))
}

// Unavailablef is fmt.Errorf for an error of the kind Unavailable.
func Unavailablef(format string, args ...any) error {
	return Mark(Unavailable, fmt.Errorf(format, args...))
}
