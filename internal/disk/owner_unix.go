//go:build unix

package disk

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner stops a run under sudo from taking a user's file away from them.
func keepOwner(f *os.File, old fs.FileInfo) {
	if st, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(st.Uid), int(st.Gid)) // only root may, and only root needs to
	}
}
