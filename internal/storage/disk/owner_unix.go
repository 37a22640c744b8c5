//go:build unix

package disk

import (
	"io/fs"
	"os"
	"syscall"
)

// KeepOwner stops a run under sudo from taking a user's file away from them.
func KeepOwner(f *os.File, old fs.FileInfo) {
	if st, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(st.Uid), int(st.Gid)) // only root may, and only root needs to
	}
}

// MayEdit says why a file cannot be read and written, without opening it: closing
// it again would drop this process's SQLite locks.
func MayEdit(path string) error {
	const readWrite = 6
	return syscall.Access(path, readWrite)
}
