package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
)

// Places say where one installation's policies are. They are read afresh each time, so that a running gateway
// follows an edit. The zero value has only the policies of projects.
type Places struct {
	Home     string // knack's home
	UserHome string // what "~" means
}

// For returns the policies that govern a project's folder: the home's, and then [Places.InProject].
// Outside any project the folder is "".
func (p Places) For(project string) (Set, error) {
	var dirs []string
	if p.Home != "" {
		dirs = append(dirs, p.Home)
	}
	return p.read(append(dirs, p.projectDirs(project)...))
}

// InProject returns the policies from the root of a project's repository down to the project's folder.
func (p Places) InProject(project string) (Set, error) { return p.read(p.projectDirs(project)) }

func (p Places) read(dirs []string) (Set, error) {
	var set Set
	for _, dir := range dirs {
		found, err := Read(dir, p.UserHome)
		if err != nil {
			return nil, err
		}
		if found != nil {
			set = append(set, found)
		}
	}
	return set, nil
}

// projectDirs returns the folders from the outermost root down to a project's. A package's own lock does not end
// the search, or adding one would be a way out of the root's policy.
func (p Places) projectDirs(project string) []string {
	if project == "" {
		return nil
	}
	home, _ := os.Stat(p.UserHome) // without one, the search goes up to the root

	var dirs []string
	keep := 1
	for dir := project; ; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if len(dirs) > 0 && err == nil && os.SameFile(info, home) {
			break
		}
		dirs = append(dirs, dir)

		isRepository := disk.Exists(filepath.Join(dir, ".git"))
		// Anybody can put a policy in a folder such as /tmp, and with it taps.
		isShared := err == nil && info.Mode()&fs.ModeSticky != 0
		hasPolicy := !isShared && dir != p.Home && disk.Exists(filepath.Join(dir, FileName))
		if isRepository || hasPolicy || disk.Exists(filepath.Join(dir, origin.LockName)) {
			keep = len(dirs)
		}
		if isRepository || dir == filepath.Dir(dir) {
			break
		}
	}

	dirs = dirs[:keep]
	slices.Reverse(dirs)
	return dirs
}
