package install

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// This file finds the skills whose source and content verify judges.

// A subject is a skill that is there or on record, whoever put it there.
type subject struct {
	shelf    *openShelf // in a project, that of the skill's package
	policies policy.Set

	name string
	path string
	dir  string // the folder of skills that holds it
	// entry is its path in that folder, or "" if it is only on record.
	entry string

	record  *origin.Record   // nil unless knack installed it
	foreign *importCandidate // nil unless another installer did
	// lacksLock says that the lock cannot be read, so the skill may have a record that is not known.
	lacksLock bool
}

// shelvesToVerify returns the manager's shelves. Unless one was chosen, it adds those of the project's other
// packages, above and below the working folder, whether or not they have a lock.
func (ms *Managers) shelvesToVerify(m *Manager) []Shelf {
	shelves := slices.Clone(m.Shelves)
	if m.ShelfChosen || m.firstShelf().Scope != Project {
		return shelves
	}

	add := func(pkg, below string) {
		s := ShelfAt(ms.Folders, stack.SkillsIn(pkg))
		s.Package = below
		isKnown := slices.ContainsFunc(shelves, func(other Shelf) bool { return other.Ref == s.Ref })
		if s.Scope == Project && !isKnown {
			shelves = append(shelves, s)
		}
	}
	for _, pkg := range ms.Folders.Packages() {
		add(pkg, "")
	}
	for _, below := range origin.FoldersWithSkills(ms.Folders.WorkDir) {
		add(filepath.Join(ms.Folders.WorkDir, filepath.FromSlash(below)), below)
	}
	return shelves
}

// subjectsOn returns the skills on a shelf, and in a project also those in each client's folder beside it.
// It returns as many as it can find, even with an error.
func (m *Manager) subjectsOn(ctx context.Context, s Shelf, policies policy.Set) ([]*subject, error) {
	d := m.forReading(s)
	var lockErr error
	d.lock, lockErr = d.reader.ReadLock()

	subjects, err := m.present(ctx, d)
	if err != nil {
		return nil, err
	}
	for _, name := range d.installed() {
		path := d.reader.Path(name)
		i := slices.IndexFunc(subjects, func(s *subject) bool { return s.path == path })
		if i < 0 {
			i = len(subjects)
			subjects = append(subjects, &subject{name: name, path: path, dir: d.Location()})
		}
		subjects[i].record = d.inForce(shelf.Origin{Receipt: d.reader.Receipt(name), Locked: d.lock[name]})
	}
	for _, found := range subjects {
		found.shelf = d
		found.policies = policies
		found.lacksLock = lockErr != nil
	}

	if lockErr != nil || len(policies) == 0 || s.Scope != Project {
		return subjects, lockErr
	}
	return subjects, m.traceForeign(ctx, d, subjects)
}

// present lists the skills that are there. A link to one that is listed already is left out. A skill that knack
// cannot read is among them, since a client may be less strict.
func (m *Manager) present(ctx context.Context, d *openShelf) ([]*subject, error) {
	dirs := []string{d.Location()}
	if d.Scope == Project {
		dirs = m.folders(d)
	}

	var subjects []*subject
	seen := map[string]bool{}
	for _, dir := range dirs {
		reader := m.Gate.Reader(m.Gate.Shelf(dir))
		listing, err := reader.List(ctx, false)
		if err != nil {
			return nil, err
		}

		add := func(name, entry string) {
			path := reader.Path(entry)
			if target := disk.RealPath(path); !seen[target] {
				seen[target] = true
				subjects = append(subjects, &subject{name: name, path: path, dir: dir, entry: entry})
			}
		}
		for _, entry := range listing.Entries {
			add(entry.Name, entry.Path)
		}
		for _, problem := range listing.Problems {
			if _, err := filepath.EvalSymlinks(reader.Path(problem.Path)); err == nil {
				add(skill.Slug(layout.Stem(filepath.Base(problem.Path), problem.Loose)), problem.Path)
			}
		}
	}
	return subjects, nil
}

// traceForeign notes which of the skills other installers have on record.
func (m *Manager) traceForeign(ctx context.Context, d *openShelf, subjects []*subject) error {
	candidates, err := m.besideShelf(ctx, d)
	byPath := map[string]*importCandidate{}
	for i, candidate := range slices.Backward(candidates) { // so that the first for a path wins
		byPath[disk.RealPath(candidate.path)] = &candidates[i]
	}

	for _, found := range subjects {
		if found.record == nil {
			found.foreign = byPath[disk.RealPath(found.path)]
		}
	}
	return err
}
