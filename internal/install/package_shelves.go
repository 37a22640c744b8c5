package install

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
)

// shelvesOf returns the shelves that an agent reads and knack writes. The first is where new skills go.
func (ms *Managers) shelvesOf(agent string) []Shelf {
	var all []Shelf
	for _, to := range []stack.Destination{stack.Nearest, stack.Private, stack.InLibrary} {
		s, err := ms.Shelf(agent, to)
		if err == nil {
			all = append(all, s)
		}
		if to == stack.Nearest && agent == catalog.DefaultAgent {
			all = append(all, ms.packageShelves()...)
		}
	}
	return all
}

// packageShelves returns the shelves in use from the working folder up to the project's root.
func (ms *Managers) packageShelves() []Shelf {
	var shelves []Shelf
	for _, pkg := range ms.Folders.Packages() {
		s := ShelfAt(ms.Folders, stack.SkillsIn(pkg))
		if disk.Exists(s.Location()) || disk.Exists(s.LockFile()) {
			shelves = append(shelves, s)
		}
	}
	return shelves
}

// changedPackages returns the project's shelves that have a history, so that an undo at the root reaches a
// change in a package.
func (ms *Managers) changedPackages(ctx context.Context, db *store.Store) ([]shelf.Ref, error) {
	known, err := db.Shelves(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the folders in history: %w", err)
	}

	var refs []shelf.Ref
	for _, pair := range known {
		location, lockFile := pair[0], pair[1]
		if lockFile != "" && ms.Folders.InProject(filepath.Dir(lockFile)) {
			refs = append(refs, ms.Folders.Locations().Recorded(location, lockFile))
		}
	}
	return refs, nil
}

// shelvesFor returns the manager's shelves in the order in which a name is looked for. The shelf of the skill
// that the name means leads, since a package without a lock outranks the shelf that new skills go to.
func (m *Manager) shelvesFor(r resolved) []Shelf {
	i := slices.IndexFunc(m.Shelves, func(s Shelf) bool {
		return s.Scope == Project && len(r.skills) > 0 && r.on(s) == r.skills[0]
	})
	if i <= 0 {
		return m.Shelves
	}
	return slices.Concat(m.Shelves[i:i+1], m.Shelves[:i], m.Shelves[i+1:])
}
