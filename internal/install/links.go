package install

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// The values of [Link.How].
const (
	howLink    = "link"
	howCopy    = "copy"
	howDirect  = "direct" // the client reads the shelf itself
	howRemoved = "removed"
)

// A Link is how one client reaches a skill.
type Link struct {
	Client string `json:"client"`
	Path   string `json:"path"`
	How    string `json:"how"` // link, copy, direct or removed
	Error  string `json:"error,omitempty"`
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// relink makes the clients' folders agree with a change. It touches only its own
// links, and copies that nobody has edited.
func (m *Manager) relink(s Shelf, name string, old, now shelf.State) []Link {
	target := filepath.Join(s.Location(), name)
	inProject := s.Root() != ""

	links := m.destinations(s, name, clientsOf(now))
	for i := range links {
		link := &links[i]
		if link.How == howDirect {
			continue
		}
		if err := m.link(link, target, inProject, old.Tree, now.Tree); err != nil {
			link.Error = disk.Cause(err).Error()
		}
	}

	// A skill's links outlast its folder, so the record is asked even if the files were gone.
	for _, link := range m.destinations(s, name, recordedClients(old.Origin)) {
		if link.How == howDirect || hasLinkAt(links, link.Path) {
			continue
		}
		if leadsTo(link.Path, target) || m.isCopy(link.Path, old.Tree) {
			unlink(&link)
			links = append(links, link)
		}
	}
	return links
}

func hasLinkAt(links []Link, path string) bool {
	return slices.ContainsFunc(links, func(link Link) bool { return link.Path == path })
}

func unlink(l *Link) {
	l.How = howRemoved
	if err := disk.RemoveAll(l.Path); err != nil {
		l.Error = disk.Cause(err).Error()
	}
}

// leadsTo reports whether a link points at target, even if target has just been removed.
func leadsTo(link, target string) bool {
	to, err := os.Readlink(link)
	if err != nil || filepath.Base(to) != filepath.Base(target) {
		return false
	}
	if !filepath.IsAbs(to) {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(link)); err == nil {
			to = filepath.Join(dir, to)
		}
	}
	return sameFile(filepath.Dir(to), filepath.Dir(target))
}

func (m *Manager) isCopy(path string, of *tree.Tree) bool {
	t, litter, err := tree.Read(path, m.Gate.Limits())
	return err == nil && t != nil && litter == nil && t.ID() == of.ID()
}

// symlink is a variable so that a test can be a system without links.
var symlink = os.Symlink

// link makes one client's link to a skill, or a copy where the system has no links.
func (m *Manager) link(l *Link, target string, relative bool, old, now *tree.Tree) error {
	switch {
	case leadsTo(l.Path, target):
		return nil
	case m.isCopy(l.Path, now):
		l.How = howCopy
		return nil
	case m.isCopy(l.Path, old):
		if err := disk.RemoveAll(l.Path); err != nil {
			return err
		}
	case disk.Exists(l.Path):
		return fault.Invalidf("something else is there, so %s will not see this skill; "+
			"move it away and install again", l.Client)
	}

	dir := filepath.Dir(l.Path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	to := target
	if relative {
		to = relativeTarget(dir, target)
	}
	err := symlink(to, l.Path)
	if err == nil || leadsTo(l.Path, target) {
		return nil
	}

	l.How = howCopy
	return writeCopy(l.Path, now)
}

// relativeTarget returns the way from a folder to target, or target itself if there is none.
// The way is between real paths, since either folder may itself be a link.
func relativeTarget(dir, target string) string {
	from, _ := filepath.EvalSymlinks(dir)
	shelfDir, _ := filepath.EvalSymlinks(filepath.Dir(target))
	way, err := filepath.Rel(from, shelfDir)
	if err != nil {
		return target
	}
	return filepath.Join(way, filepath.Base(target))
}

// writeCopy writes files beside path and renames them, so that a client never sees half a skill.
func writeCopy(path string, files *tree.Tree) error {
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".knack-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	staged := filepath.Join(scratch, "copy")
	if err := files.Write(staged); err != nil {
		return err
	}
	return os.Rename(staged, path)
}

// brokenLinks returns the destinations at which a client would not find the skill.
func (m *Manager) brokenLinks(s Shelf, name string, now shelf.State) []Link {
	target := filepath.Join(s.Location(), name)

	var broken []Link
	for _, link := range m.destinations(s, name, clientsOf(now)) {
		if link.How == howDirect || leadsTo(link.Path, target) || m.isCopy(link.Path, now.Tree) {
			continue
		}
		link.Error = "it does not lead to the skill; run: knack install " + name
		broken = append(broken, link)
	}
	return broken
}

// lacksLink reports whether linking a skill would bring it to a client that does not have it now.
func (m *Manager) lacksLink(s Shelf, name string, state shelf.State) bool {
	isNew := func(l Link) bool { return l.How != howDirect && !disk.Exists(l.Path) }
	return slices.ContainsFunc(m.destinations(s, name, clientsOf(state)), isNew)
}
