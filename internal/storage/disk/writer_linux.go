package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// HasWriter reports whether any process has a regular file open for writing. What such a process
// writes after the file is deleted is lost without an error. The file must be open for reading only.
//
// The answer is false where it cannot be told: for another user's file, and on a network file system.
func HasWriter(file *os.File) bool {
	// The kernel refuses a read lease on a file that is open for writing; see fcntl(2).
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing the file ends it too
	}
	return errors.Is(err, unix.EAGAIN) && !isOnNetwork(file)
}

// isOnNetwork finds the file systems that also refuse a lease when their server has granted none.
func isOnNetwork(file *os.File) bool {
	var info unix.Statfs_t
	err := unix.Fstatfs(int(file.Fd()), &info)
	kind := uint32(info.Type) //nolint:gosec // a magic number has 32 bits
	return err != nil || kind == unix.NFS_SUPER_MAGIC || kind == unix.CIFS_SUPER_MAGIC || kind == unix.SMB2_SUPER_MAGIC
}
