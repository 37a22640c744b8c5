//go:build !linux

package disk

import "errors"

const canSyncAll = false

func syncAll(string) error { return errors.ErrUnsupported }
