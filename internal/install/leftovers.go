package install

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
)

// This file is what stays behind of a skill that is gone: its receipt and its links.

// hasLeft reports whether a pull has taken a skill's folder and its entry in the lock. The
// receipt is not in version control, and so is still there.
func (d *desk) hasLeft(s shelf.State) bool {
	return d.LockFile() != "" && s.Tree == nil && s.Locked == nil
}

func (o *Outcome) left() {
	o.Status, o.Warnings = Removed, []string{"it has left the project: its folder is gone, and so is its entry in the lock"}
}

// planForgetting takes away the receipt and the links of a skill that has left.
func (m *Manager) planForgetting(ctx context.Context, d *desk, o *Outcome) error {
	o.left()
	return m.planRemoval(ctx, d, o.Name, o.Name, o)
}

// settle is the gate's, and then takes away the links of the skills whose removal was cut off.
func (m *Manager) settle(ctx context.Context, shelves ...Shelf) error {
	for _, s := range shelves {
		intent, _ := m.Gate.Reader(s.Ref).Intent() // settling tells of a failure
		if err := m.Gate.Settle(ctx, s.Ref); err != nil {
			return err
		} else if intent == nil {
			continue
		}
		for _, step := range intent.Steps {
			if step.Name != "" && step.NewTree == "" && !disk.Exists(filepath.Join(s.Location(), step.Name)) {
				files, _ := m.Gate.Archived(step.OldTree) // without them, a copy stays
				m.relink(s, step.Name, shelf.State{Tree: files, Origin: step.Old}, shelf.State{})
			}
		}
	}
	return nil
}

// danglingLinks returns any client's links to a skill that is not on the shelf.
func (m *Manager) danglingLinks(s Shelf, name string) (links []Link) {
	if name == "" || disk.Exists(filepath.Join(s.Location(), name)) {
		return nil
	}
	for _, l := range m.destinations(s, name, m.linkedClients(s, name)) {
		if !slices.ContainsFunc(links, func(other Link) bool { return other.Path == l.Path }) { // clients share folders
			links = append(links, l)
		}
	}
	return links
}

// removeDangling turns a name that no shelf has into a removal, if links to it are left.
func (m *Manager) removeDangling(o *Outcome) {
	for _, s := range m.Shelves {
		if links := m.danglingLinks(s, o.Name); links != nil {
			for i := range links {
				unlink(&links[i])
			}
			*o = Outcome{Name: o.Name, Status: Removed, Path: filepath.Join(s.Location(), o.Name), Links: links}
			return
		}
	}
}
