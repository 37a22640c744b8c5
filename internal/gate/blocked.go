package gate

import (
	"errors"
	"fmt"
)

// ErrBlocked is every error that says the scan's verdict kept a change from being made.
var ErrBlocked = errors.New("the scan blocked it")

type blockedError struct{ error }

func (e blockedError) Unwrap() []error { return []error{e.error, ErrBlocked} }

// Blockedf returns an ErrBlocked in the caller's own words.
func Blockedf(format string, args ...any) error { return blockedError{fmt.Errorf(format, args...)} }
