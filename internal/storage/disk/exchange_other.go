//go:build !linux && !darwin

package disk

import (
	"errors"
	"os"
)

// Exchange would swap two paths in one step, which this system cannot.
func Exchange(_, _ string) error { return errors.ErrUnsupported }

// ExchangeIn is Exchange for two paths in a root.
func ExchangeIn(_ *os.Root, _, _ string) error { return errors.ErrUnsupported }

func renameExclusive(_, _ string) error { return errors.ErrUnsupported }

func renameExclusiveIn(_ *os.Root, _, _ string) error { return errors.ErrUnsupported }
