package client

import (
	"os"
	"path/filepath"
)

// Places are the folders from which a client's own folders are found. Any of them may be "".
type Places struct {
	UserHome string
	WorkDir  string
	Project  string // the root of the project that WorkDir is in
}

// inHome returns a path below the user's home, or "" if the home is unknown.
func (p Places) inHome(elements ...string) string {
	if !filepath.IsAbs(p.UserHome) {
		return ""
	}
	return filepath.Join(p.UserHome, filepath.Join(elements...))
}

// inMovable returns a path below a folder of the user's home that an environment variable can move
// elsewhere. The result is "" if that folder is unknown, or is not absolute.
func (p Places) inMovable(variable, folder string, elements ...string) string {
	dir := os.Getenv(variable)
	if dir == "" {
		dir = p.inHome(folder)
	}
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, filepath.Join(elements...))
}

// skillsIn returns the "skills" folder within each of some folders of the user's home.
func (p Places) skillsIn(folders ...string) []string {
	dirs := make([]string, len(folders))
	for i, folder := range folders {
		dirs[i] = p.inHome(folder, "skills")
	}
	return dirs
}
