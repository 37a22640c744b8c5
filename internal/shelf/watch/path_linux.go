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
	here, steps := "/", strings.Split(name, "/")
	for links := 0; len(steps) > 0 && links <= maxLinks && !s.blind; {
		step := steps[0]
		steps = steps[1:]
		next := path.Join(here, step)
		target := ""
		if step != "" && step != "." && step != ".." {
			target = s.step(here, step, next)
		}
		switch {
		case target == "":
			here = next
			continue
		case path.IsAbs(target):
			here = "/"
		}
		steps, links = append(strings.Split(target, "/"), steps...), links+1
	}
	// A file with a second name can be written without its folder knowing.
	s.add(here, allEvents, func(*interest) {})
	if isRemote(here) {
		s.blind = true
	}
}

// step watches one name in a folder, and returns its target if it is a link.
func (s *Set) step(dir, name, joined string) string {
	target, seen := s.steps[joined]
	if !seen {
		s.add(dir, nameEvents|unix.IN_ONLYDIR, func(in *interest) {
			if in.names == nil {
				in.names = map[string]bool{}
			}
			in.names[name] = true
		})
		target, _ = os.Readlink(joined) // fails for all but links
		s.steps[joined] = target
	}
	return target
}

// isRemote reports whether a path can change without this kernel's knowledge.
func isRemote(name string) bool {
	var st unix.Statfs_t
	if unix.Statfs(name, &st) != nil {
		return false
	}
	const vboxsf, lustre, dockerFakeOwner = 0x786f4256, 0x0bd00bd0, 0x6a656a63
	switch uint32(st.Type) {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
		unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC,
		vboxsf, lustre, dockerFakeOwner:
		return true
	}
	return false
}
