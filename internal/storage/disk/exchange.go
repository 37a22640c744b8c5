//go:build linux || darwin

package disk

import (
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// Exchange swaps two paths in one step, or fails with errors.ErrUnsupported.
func Exchange(a, b string) error { return renameAt(unix.AT_FDCWD, a, unix.AT_FDCWD, b, swapFlag) }

// ExchangeIn is Exchange for two paths in a root.
func ExchangeIn(root *os.Root, a, b string) error { return renameIn(root, a, b, swapFlag) }

func renameExclusive(from, to string) error {
	return renameAt(unix.AT_FDCWD, from, unix.AT_FDCWD, to, exclusiveFlag)
}

func renameExclusiveIn(root *os.Root, from, to string) error {
	return renameIn(root, from, to, exclusiveFlag)
}

func renameIn(root *os.Root, a, b string, flag uint32) error {
	dirA, err := root.OpenFile(path.Dir(a), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dirA.Close()

	dirB, err := root.OpenFile(path.Dir(b), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dirB.Close()

	return renameAt(int(dirA.Fd()), path.Base(a), int(dirB.Fd()), path.Base(b), flag)
}
