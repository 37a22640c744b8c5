package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A FolderStamp changes whenever a skill's folder is added to a [Folder], or removed from it.
type FolderStamp struct {
	system, user int64 // when each of the two folders was last changed; 0 if it is not there
}

// Stamp returns the folder's present stamp, at the cost of two system calls.
func (f Folder) Stamp() FolderStamp {
	return FolderStamp{system: f.changedAt(System), user: f.changedAt(User)}
}

func (f Folder) changedAt(dir string) int64 {
	info, err := os.Lstat(filepath.Join(f.Home, f.Dir, dir))
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// IsSettled reports whether a later change is sure to give another stamp. File systems round their times.
func (s FolderStamp) IsSettled() bool {
	const coarsestClock = 2 * time.Second
	return time.Since(time.Unix(0, max(s.system, s.user))) > coarsestClock
}

// Missing returns those of some skills' paths at which there is no folder. It reads no file.
func (f Folder) Missing(paths []string) ([]string, error) {
	root, err := f.open(false)
	if errors.Is(err, fs.ErrNotExist) {
		return paths, nil
	}
	if err != nil {
		return nil, f.failure(err)
	}
	defer root.Close()

	present := map[string]bool{}
	for _, dir := range []string{System, User} {
		entries, err := entriesIn(root, dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, f.failure(err)
		}
		for _, entry := range entries {
			present[dir+"/"+entry.Name()] = entry.IsDir()
		}
	}

	var missing []string
	for _, p := range paths {
		if !present[p] {
			missing = append(missing, p)
		}
	}
	return missing, nil
}
