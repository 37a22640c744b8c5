package watch

import (
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// Path watches everything that decides what an absolute path means: its name
// in each folder on the way, through every link, and the file that it ends at.
// It need not exist.
func (s *Set) Path(name string) {
	if s == nil {
		return
	}
	s.w.mu.Lock()
	defer s.w.mu.Unlock()

	const maxLinks = 40
	links := 0
	resolved := "/"
	remaining := strings.Split(name, "/")
	for len(remaining) > 0 && links <= maxLinks && !s.unwatchable {
		element := remaining[0]
		remaining = remaining[1:]

		target := s.watchElement(resolved, element)
		if target == "" {
			resolved = path.Join(resolved, element)
			continue
		}

		links++
		remaining = append(strings.Split(target, "/"), remaining...)
		if path.IsAbs(target) {
			resolved = "/"
		}
	}

	// A file with a second name can be written without its folder knowing.
	s.add(resolved, allEvents, func(*interest) {})
	if isRemote(resolved) {
		s.unwatchable = true
	}
}

// watchElement watches one name in a folder, and returns its target if it is a link, and otherwise "".
func (s *Set) watchElement(dir, name string) string {
	if name == "" || name == "." || name == ".." {
		return ""
	}
	joined := path.Join(dir, name)
	if target, seen := s.targets[joined]; seen {
		return target
	}

	s.add(dir, nameEvents|unix.IN_ONLYDIR, func(in *interest) {
		if in.names == nil {
			in.names = map[string]bool{}
		}
		in.names[name] = true
	})

	target, _ := os.Readlink(joined) // fails for all but links
	s.targets[joined] = target
	return target
}

// isRemote reports whether a path can change without this kernel's knowledge.
func isRemote(name string) bool {
	var st unix.Statfs_t
	if err := unix.Statfs(name, &st); err != nil {
		return false
	}

	// The file systems that package unix has no constant for.
	const (
		vboxsf          = 0x786f4256
		lustre          = 0x0bd00bd0
		dockerFakeOwner = 0x6a656a63
	)
	switch uint32(st.Type) {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
		unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC,
		vboxsf, lustre, dockerFakeOwner:
		return true
	}
	return false
}
