package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

const (
	swapFlag      = unix.RENAME_EXCHANGE
	exclusiveFlag = unix.RENAME_NOREPLACE
)

func renameAt(dirA int, a string, dirB int, b string, flag uint32) error {
	err := unix.Renameat2(dirA, a, dirB, b, uint(flag))
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}
