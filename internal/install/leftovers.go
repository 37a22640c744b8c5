package install

import (
	"context"
	"path/filepath"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
)

// This file is what stays behind of a skill that is gone: its receipt and its links.

// hasLeft reports whether a pull has taken a skill's folder and its entry in the lock. The
// receipt is not in version control, and so is still there.
func (d *openShelf) hasLeft(s shelf.State) bool {
	return d.LockFile() != "" && s.Tree == nil && s.Locked == nil
}

// planForgetting takes away the receipt and the links of a skill that has left.
func (m *Manager) planForgetting(ctx context.Context, d *openShelf, o *Outcome) error {
	o.markLeft()
	return m.planRemoval(ctx, d, o.Name, o.Name, o)
}

// settle has the gate finish any change that a crash cut off, and then takes away the links of
// the skills that the change removed.
func (m *Manager) settle(ctx context.Context, shelves ...Shelf) error {
	for _, s := range shelves {
		intent, _ := m.Gate.Reader(s.Ref).Intent() // settling tells of a failure
		if err := m.Gate.Settle(ctx, s.Ref); err != nil {
			return err
		}
		if intent == nil {
			continue
		}

		for _, step := range intent.Steps {
			isRemoval := step.Name != "" && step.NewTree == ""
			if isRemoval && !disk.Exists(filepath.Join(s.Location(), step.Name)) {
				files, _ := m.Gate.Archived(step.OldTree) // without them, a copy stays
				m.relink(s, step.Name, shelf.State{Tree: files, Origin: step.Old}, shelf.State{})
			}
		}
	}
	return nil
}

// danglingLinks returns any client's links to a skill that is not on the shelf.
func (m *Manager) danglingLinks(s Shelf, name string) []Link {
	if name == "" || disk.Exists(filepath.Join(s.Location(), name)) {
		return nil
	}

	var links []Link
	for _, link := range m.destinations(s, name, m.linkedClients(s, name)) {
		if !hasLinkAt(links, link.Path) { // clients share folders
			links = append(links, link)
		}
	}
	return links
}

// removeDangling turns a name that no shelf has into a removal, if links to it are left.
func (m *Manager) removeDangling(o *Outcome) {
	for _, s := range m.Shelves {
		links := m.danglingLinks(s, o.Name)
		if links == nil {
			continue
		}

		for i := range links {
			unlink(&links[i])
		}
		*o = Outcome{Name: o.Name, Status: Removed, Path: filepath.Join(s.Location(), o.Name), Links: links}
		return
	}
}

// markLeft reports a skill that a pull has taken out of the project.
func (o *Outcome) markLeft() {
	o.Status = Removed
	o.Warnings = []string{"it has left the project: its folder is gone, and so is its entry in the lock"}
}
