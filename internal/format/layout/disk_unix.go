//go:build unix

package layout

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Disk is a real folder as a Tree. It resolves paths from the open folder,
// which spares the kernel the walk from the root for each of them.
type Disk struct {
	path string
	fd   int
}

// OpenDisk opens a folder for a walk.
func OpenDisk(path string) (*Disk, error) {
	fd, err := openAt(unix.AT_FDCWD, path, unix.O_DIRECTORY)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return &Disk{path: path, fd: fd}, nil
}

// Close releases the folder.
func (d *Disk) Close() error { return unix.Close(d.fd) }

// ReadDir lists a folder, in no order.
func (d *Disk) ReadDir(name string) ([]fs.DirEntry, error) {
	fd, err := openAt(d.fd, name, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), d.path+"/"+name)
	defer f.Close()
	return f.ReadDir(-1)
}

// Stat stamps a file, or the file that a link leads to.
func (d *Disk) Stat(name string) (Stamp, error) { return d.stat(name, 0) }

// Lstat stamps a file, or the link at that name.
func (d *Disk) Lstat(name string) (Stamp, error) { return d.stat(name, unix.AT_SYMLINK_NOFOLLOW) }

// ReadStart fills buf from the start of a file that is not a link.
func (d *Disk) ReadStart(name string, buf []byte) (int, error) {
	fd, err := openAt(d.fd, name, unix.O_NOFOLLOW|unix.O_NONBLOCK)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	return unix.Read(fd, buf)
}

//nolint:unconvert // the fields' types differ between systems
func (d *Disk) stat(name string, flags int) (Stamp, error) {
	var st unix.Stat_t
	err := unix.Fstatat(d.fd, name, &st, flags)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(d.fd, name, &st, flags)
	}
	if err != nil {
		return Stamp{}, err
	}

	s := Stamp{
		ID:    FileID{Device: uint64(st.Dev), Inode: uint64(st.Ino)},
		Size:  st.Size,
		Mtime: st.Mtim.Nano(),
		Ctime: st.Ctim.Nano(),
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.HardLinked = st.Nlink > 1
	case unix.S_IFDIR:
		s.Type = fs.ModeDir
	case unix.S_IFLNK:
		s.Type = fs.ModeSymlink
	default:
		s.Type = fs.ModeIrregular
	}
	return s, nil
}

// openAt opens a name in a folder for reading, and tries again if a signal interrupts it.
func openAt(dir int, name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(dir, name, flags|unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

//nolint:unconvert // the fields' types differ between systems
func fileID(info fs.FileInfo) FileID {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		return FileID{Device: uint64(st.Dev), Inode: uint64(st.Ino)}
	}
	return FileID{}
}
