//go:build !unix && !windows

package disk

import (
	"errors"
	"os"
)

// TryLock always succeeds, since this system cannot lock a folder.
func TryLock(*os.File) bool { return true }

func tryLockOpen(*os.File) (bool, error) { return false, errors.ErrUnsupported }

func unlockOpen(*os.File) error { return errors.ErrUnsupported }

func tryLockFolder(string) (unlock func()) { return func() {} }
