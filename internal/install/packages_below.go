package install

import (
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/shelf/origin"
)

// shelvesBelow returns the shelves of the project's packages below the working folder that have a lock.
func (ms *Managers) shelvesBelow() []Shelf {
	top := ms.Folders.WorkDir
	if ms.Folders.Root() == "" {
		return nil
	}

	var shelves []Shelf
	for _, below := range origin.FoldersWithLock(top) {
		pkg := filepath.Join(top, filepath.FromSlash(below))
		if ms.Folders.InProject(pkg) {
			s := ShelfAt(ms.Folders, stack.SkillsIn(pkg))
			s.Package = below
			shelves = append(shelves, s)
		}
	}
	return shelves
}

// IncludePackages makes a manager that works in a project cover every lock below the working folder too. That is
// for a command on all skills: a name means only what the catalog says, and the catalog does not look down.
func (m *Manager) IncludePackages() {
	if m.below == nil || m.ShelfChosen || len(m.Shelves) == 0 || m.Shelves[0].Scope != Project {
		return
	}
	for _, s := range m.below() {
		if !slices.Contains(m.Shelves, s) && m.Gate.Reaches(m.Actor, s.Ref) == nil {
			m.Shelves = append(m.Shelves, s)
		}
	}
	m.below = nil
}

// unopenedPackage reports a package whose lock or folder of skills cannot be read.
func unopenedPackage(s Shelf, err error) *Outcome {
	o := &Outcome{Name: origin.LockName, Path: s.LockFile(), Package: s.Package}
	o.fail(Failed, err)
	return o
}
