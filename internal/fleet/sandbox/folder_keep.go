package sandbox

import (
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/knack/knack/internal/storage/disk"
)

// A sorter takes apart a skill's old folder, which has been moved to the kept folder. It deletes what knack
// delivered, and moves what the agent added to the new skill. The rest stays, and so does anything
// that it fails to move or delete. apply.sh does the same in a hosted sandbox.
type sorter struct {
	root      *os.Root
	old, live string
	delivered *fileSet
}

// sortOut does one folder of the skill. isLive says that the new skill has this folder.
func (s sorter) sortOut(dir string, isLive bool) {
	old := path.Join(s.old, dir)
	info, err := s.root.Lstat(old)
	if err != nil || !info.IsDir() {
		return
	}
	if info.Mode()&0o200 == 0 {
		_ = s.root.Chmod(old, 0o755)
	}

	entries, _ := entriesIn(s.root, old)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && s.delivered.folders[name]:
			s.sortOut(name, isLive && s.makeLiveFolder(name))
		case s.delivered.hashes[name] != nil:
			s.deleteIfUnchanged(name, entry)
		case isLive:
			_ = disk.RenameNewIn(s.root, path.Join(s.old, name), path.Join(s.live, name))
		}
	}

	// Only an empty folder can be removed, and a delivered skill has none of its own.
	_ = s.root.Remove(old)
	if isLive {
		_ = s.root.Remove(path.Join(s.live, dir))
	}
}

func (s sorter) makeLiveFolder(dir string) bool {
	live := path.Join(s.live, dir)
	if makeDir(s.root, live, nil) != nil {
		return false
	}

	info, err := s.root.Lstat(live)
	return err == nil && info.IsDir()
}

func (s sorter) deleteIfUnchanged(name string, entry fs.DirEntry) {
	if !entry.Type().IsRegular() {
		return
	}

	old := path.Join(s.old, name)
	file, err := openIn(s.root, old)
	if err != nil {
		return
	}
	isOpen := disk.HasWriter(file)
	file.Close()

	budget := int64(MaxChange)
	sum, err := hashIn(s.root, s.old, name, &budget)
	if err == nil && !isOpen && slices.Contains(s.delivered.hashes[name], sum.Hex) {
		_ = s.root.Remove(old)
	}
}

// keptIn returns what lies in the folders that some changes have made in the kept folder.
func keptIn(root *os.Root, changes ...string) []string {
	var kept []string
	for _, change := range changes {
		for _, tier := range []string{System, User} {
			dir := path.Join(KeptDir, change, tier)
			skills, _ := entriesIn(root, dir) // what the agent has done to this folder fails no sync
			for _, entry := range skills {
				folder := path.Join(dir, entry.Name())
				if !entry.IsDir() {
					kept = append(kept, folder)
					continue
				}

				names, _ := namesIn(root, folder)
				for _, name := range names {
					kept = append(kept, path.Join(folder, name))
				}
			}
		}
	}
	return kept
}
