package disk

import "golang.org/x/sys/unix"

const (
	swapFlag      = unix.RENAME_SWAP
	exclusiveFlag = unix.RENAME_EXCL
)

func renameAt(dirA int, a string, dirB int, b string, flag uint32) error {
	return unix.RenameatxNp(dirA, a, dirB, b, flag)
}
