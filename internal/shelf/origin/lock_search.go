package origin

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
)

// dependencyDir holds other people's packages, whose locks are not the project's.
const dependencyDir = "node_modules"

// FoldersWithLock returns the folders below top that have a lock, as sorted paths from top with slashes. It leaves
// out what git ignores, since that is where builds put copies.
func FoldersWithLock(top string) []string {
	listed, ok := tryGit(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", "*/"+LockName)
	locks := strings.Split(listed, "\x00")
	if !ok {
		locks = walkForLocks(top)
	}

	var folders []string
	for _, lock := range locks {
		folder := path.Dir(lock)
		isDependency := slices.Contains(strings.Split(folder, "/"), dependencyDir)
		if folder != "." && !isDependency && disk.Exists(filepath.Join(top, filepath.FromSlash(lock))) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders) // git lists a file with a conflict once for each side
}

// walkForLocks finds the locks of a project that git does not know.
func walkForLocks(top string) []string {
	var locks []string
	_ = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir // a folder that cannot be read has no lock to restore
		}
		if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == dependencyDir) {
			return fs.SkipDir
		}
		if entry.Name() == LockName {
			locks = append(locks, name)
		}
		return nil
	})
	return locks
}
