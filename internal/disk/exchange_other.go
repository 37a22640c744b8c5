//go:build !linux && !darwin

package disk

import "errors"

// Exchange would swap two paths in one step, which this system cannot.
func Exchange(_, _ string) error { return errors.ErrUnsupported }
