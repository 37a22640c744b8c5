package stack

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// This file finds the project around the working folder. A project has one root, and any folder in it may be a
// package, with skills and a lock of its own.

// Root returns the project's root, where knack.yaml lies. It is "" outside any project.
// A package's own lock does not move the root.
func (f *Folders) Root() string {
	isReplica := f.Serving && f.InDatabase // which has nothing of its own
	if isReplica {
		return ""
	}
	return RootOf(f.WorkDir, f.UserHome, f.Home)
}

// RootOf returns the root of the project that a folder is in, or "". That is the nearest folder at or above it that
// has .git, or without any the farthest that has knack.lock or knack.yaml.
// The search stops short of the user's home.
func RootOf(dir, userHome, knackHome string) string {
	if dir == "" {
		return ""
	}
	home, _ := os.Stat(userHome) // without one, the search goes up to the top

	farthest := ""
	for ; ; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err == nil && os.SameFile(info, home) {
			return farthest
		}
		// Anybody can put a marker in a folder such as /tmp, which must not take over a project below it.
		isShared := err == nil && info.Mode()&fs.ModeSticky != 0
		if isShared && farthest != "" {
			return farthest
		}

		if disk.Exists(filepath.Join(dir, ".git")) {
			return dir
		}
		if hasLock(dir) || !isShared && hasProjectPolicy(dir, knackHome) {
			farthest = dir
		}
		if dir == filepath.Dir(dir) {
			return farthest
		}
	}
}

// WorkDirOf returns the path from which to look for a project. A shell keeps the links by which it came to a folder,
// and the folders above that path may not be the project's. Then the real path counts, as it does for git.
func WorkDirOf(dir, userHome, knackHome string) string {
	target := disk.RealPath(dir)
	if target == dir {
		return dir
	}
	root := RootOf(dir, userHome, knackHome)
	realRoot := RootOf(target, userHome, knackHome)
	if realRoot == "" {
		return dir
	}

	isSameWay := root != "" && target == filepath.Join(disk.RealPath(root), strings.TrimPrefix(dir, root))
	if isSameWay {
		return dir
	}
	return target
}

func hasLock(dir string) bool { return disk.Exists(filepath.Join(dir, origin.LockName)) }

// hasProjectPolicy reports whether a folder has a knack.yaml that is not the one in knack's home.
func hasProjectPolicy(dir, knackHome string) bool {
	return disk.Exists(filepath.Join(dir, "knack.yaml")) && disk.RealPath(dir) != disk.RealPath(knackHome)
}

// CheckMayHaveLock fails if a lock in the working folder would not be read.
func (f *Folders) CheckMayHaveLock() error {
	if disk.RealPath(f.WorkDir) == disk.RealPath(f.UserHome) {
		return fault.Invalidf("your home is no project; run this in a project's folder")
	}
	if root := f.Root(); root != "" && isAmongSkills(root, f.WorkDir) {
		return fault.Invalidf("a folder among skills or in node_modules is no package; run this in a package's folder")
	}
	return nil
}

// Packages returns the folders from the working one up to the project's root, whose skills are all read.
// It returns nil outside any project.
func (f *Folders) Packages() []string {
	root := f.Root()
	if root == "" {
		return nil
	}

	var packages []string
	for dir := f.WorkDir; len(dir) > len(root); dir = filepath.Dir(dir) {
		if !isAmongSkills(root, dir) {
			packages = append(packages, dir)
		}
	}
	return append(packages, root)
}

// isAmongSkills reports whether a folder below a root is in a folder of skills or of dependencies. It is then no
// package, or what was installed could bring skills that pass for the team's own.
func isAmongSkills(root, dir string) bool {
	below := filepath.ToSlash(strings.TrimPrefix(dir, root))
	below = "/" + strings.Trim(below, "/") + "/"
	isIn := func(folder string) bool { return strings.Contains(below, "/"+folder+"/") }
	return isIn(".agents/skills") || isIn(".claude/skills") || isIn("node_modules")
}

// Project returns the folder that new skills go to: the nearest package that has a lock, or else the project's
// root. It is "" outside any project.
func (f *Folders) Project() string {
	packages := f.Packages()
	if len(packages) == 0 {
		return ""
	}
	if i := slices.IndexFunc(packages, hasLock); i >= 0 {
		return packages[i]
	}
	return packages[len(packages)-1]
}

// InProject reports whether a folder is the project's root or one of its packages, wherever in the project the
// working folder is. Another repository inside the project is neither.
func (f *Folders) InProject(dir string) bool {
	root := f.Root()
	if root == "" || !disk.IsWithin(root, dir) {
		return false
	}
	return !isAmongSkills(root, dir) && RootOf(dir, f.UserHome, f.Home) == root
}

// SkillsIn returns the folder in which a package's skills are installed.
func SkillsIn(pkg string) string { return disk.Under(pkg, ".agents", "skills") }

// projectDirs returns the project's folders of skills, the nearest first. Those that do not exist are among
// them, so that a server notices when one is made.
func (f *Folders) projectDirs() []string {
	var dirs []string
	for _, pkg := range f.Packages() {
		dirs = append(dirs, SkillsIn(pkg), filepath.Join(pkg, ".claude", "skills"))
	}
	return dirs
}

// IsIdlePackageDir reports whether a folder of skills is read only in case somebody makes it: it is a package's,
// does not exist, and is not where new skills go. Lists for people leave it out.
func (f *Folders) IsIdlePackageDir(dir string) bool {
	pkg := filepath.Dir(filepath.Dir(dir))
	return !disk.Exists(dir) && slices.Contains(f.projectDirs(), dir) && pkg != f.Root() && pkg != f.Project()
}
