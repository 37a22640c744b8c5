package shelf

import (
	"fmt"

	"github.com/knack/knack/internal/text/fault"
)

// A ChangedError says that a skill is no longer what was read.
type ChangedError struct{ Path string }

func (e *ChangedError) Error() string {
	return e.Path + " changed while knack was working on it, and was left alone; try again"
}

// FaultKind implements [fault.Error].
func (e *ChangedError) FaultKind() fault.Kind { return fault.Conflict }

// An UnsettledError says that an intent still stands, since its records cannot be written.
type UnsettledError struct {
	Dir  string
	Made bool // this process made all of the change, and only the records are missing
	Err  error
}

func (e *UnsettledError) Error() string {
	if e.Made {
		return fmt.Sprintf("the change was made, and only its record waits for the next command: %v", e.Err)
	}
	return fmt.Sprintf("%s takes no change until its last one is on record: %v", e.Dir, e.Err)
}

func (e *UnsettledError) Unwrap() error { return e.Err }
