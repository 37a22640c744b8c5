package backup

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
)

// The names in the home that need care.
const (
	settingsFile = "config.yaml"
	policyFile   = "knack.yaml"
	cacheDir     = "cache"
	// savedDir is where a restore saves what it replaces.
	savedDir = "backups"
)

// replicaFiles are all that matters in a replica's home.
var replicaFiles = []string{settingsFile, policyFile, "clients.txt", origin.ContentLogName}

// places say which files on this machine belong in a backup. They lie below roots, each of which is an entry of the
// home, skills.dir or commons.path. A root that is a link is followed, and any other link is kept as a link.
type places struct {
	in        Installation
	excluded  map[string]bool // by real path
	databases []string        // the real paths of SQLite files, beside which lie others that start alike
}

// newPlaces leaves out what a backup holds in another form, what is disposable, and some files that are backups.
func newPlaces(in Installation, backups ...string) places {
	p := places{in: in, excluded: map[string]bool{}}
	for _, name := range []string{cacheDir, archivesDir, savedDir} {
		p.excluded[realPath(filepath.Join(in.Home, name))] = true
	}
	for _, file := range backups {
		p.excluded[realPath(file)] = true
	}

	p.databases = []string{filepath.Join(realPath(in.Home), databaseName)}
	if file := in.Database.Path(); file != "" {
		asNamed := filepath.Join(realPath(filepath.Dir(file)), filepath.Base(file)) // which may be a link
		p.databases = append(p.databases, asNamed, realPath(file))
	}
	return p
}

// realPath follows the links in as much of a path as exists.
func realPath(name string) string {
	name, _ = filepath.Abs(name) // this fails only without a working folder, where no relative path opens
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	parent := filepath.Dir(name)
	if parent == name {
		return name
	}
	return filepath.Join(realPath(parent), filepath.Base(name))
}

func (p places) isExcluded(file string) bool {
	isOfDatabase := func(db string) bool {
		return file == db || strings.HasPrefix(file, db+"-") || strings.HasPrefix(file, db+".")
	}
	return p.excluded[file] || slices.ContainsFunc(p.databases, isOfDatabase)
}

// splitRoot splits the name of an entry, such as "home/agents/ops", into its root and the rest.
func splitRoot(name string) (root, rest string) {
	root, rest, _ = strings.Cut(name, "/")
	if root != homeDir {
		return root, rest
	}
	top, rest, _ := strings.Cut(rest, "/")
	return path.Join(homeDir, top), rest
}

// rootPath returns the real path of a root, or "" if this installation has no such root.
func (p places) rootPath(root string) string {
	name, isInHome := strings.CutPrefix(root, homeDir+"/")
	var file string
	switch {
	case p.in.kind() == Replicas && !slices.Contains(replicaFiles, name):
	case isInHome:
		file = filepath.Join(p.in.Home, name)
	case root == skillsDir:
		file = p.in.Skills
	case root == commonsDir:
		file = p.in.Commons
	}

	if file == "" || p.isExcluded(realPath(file)) {
		return ""
	}
	return realPath(file)
}

// A visitor is given an entry's name, and its path on this machine.
type visitor func(name, file string, info fs.FileInfo) error

// walk visits every file, link and folder once, and a folder before what is in it.
func (p places) walk(visit visitor) error {
	entries, err := os.ReadDir(p.in.Home)
	if err != nil && !disk.IsAbsent(err) {
		return err
	}
	names := []string{skillsDir, commonsDir}
	for _, entry := range entries {
		names = append(names, path.Join(homeDir, entry.Name()))
	}

	roots := map[string]string{} // by path
	for _, root := range names {
		if file := p.rootPath(root); file != "" && roots[file] == "" {
			roots[file] = root
		}
	}
	for _, file := range slices.Sorted(maps.Keys(roots)) {
		if err := p.walkRoot(file, roots, visit); err != nil {
			return err
		}
	}
	return nil
}

func (p places) walkRoot(top string, roots map[string]string, visit visitor) error {
	return filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if disk.IsAbsent(err) {
			return nil // such as another process's temporary file
		}
		if err != nil {
			return err
		}

		isOtherRoot := file != top && roots[file] != ""
		isSpecial := info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
		if isOtherRoot || isSpecial || p.isExcluded(file) {
			if info.IsDir() {
				return fs.SkipDir
			}
			return nil
		}

		rest := filepath.ToSlash(strings.TrimPrefix(file, top))
		return visit(path.Join(roots[top], rest), file, info)
	})
}
