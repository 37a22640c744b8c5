// Package outage marks the errors that mean a server is away, so that trying later may work.
package outage

import (
	"errors"
	"fmt"
)

// Err is what every such error is.
var Err = errors.New("is unavailable")

// Of says that a service is away.
func Of(service string, cause error) error { return fmt.Errorf("%s %w: %w", service, Err, cause) }

// Is reports whether an error is one.
func Is(err error) bool { return errors.Is(err, Err) }
