// Package outage marks the errors that mean a server is away, so that trying later may work.
package outage

import (
	"errors"
	"fmt"
)

// Err is wrapped by every error that reports an outage.
var Err = errors.New("is unavailable")

// Of returns the error for a service, such as "the database", that cannot be reached.
func Of(service string, cause error) error { return fmt.Errorf("%s %w: %w", service, Err, cause) }

// Is reports whether an error is an outage.
func Is(err error) bool { return errors.Is(err, Err) }
