package install

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// noClients is given as a client to ask for no links.
const noClients = "none"

// A Link is how one client reaches a skill.
type Link struct {
	Client string `json:"client"`
	Path   string `json:"path"`
	How    string `json:"how"` // link, copy, direct or removed
	Error  string `json:"error,omitempty"`
}

// chooseClients returns those asked for, else those chosen before, else those on this machine.
func (m *Manager) chooseClients(s Shelf, asked []string, known *origin.Record) ([]string, error) {
	if asked == nil && known != nil {
		return known.Clients, nil
	}
	var chosen []string
	for _, id := range asked {
		if id == noClients {
			continue
		}
		c, err := client.FindFolders(m.Clients, id)
		if err == nil && c.SkillDir(m.Places, s.Root()) == "" {
			err = fault.Invalidf("%s reads skills only in a project", c.ID)
		}
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, c.ID)
	}
	for _, c := range m.Clients {
		// A client that reads the files sees no trust marker, so that is a person's choice.
		if asked == nil && s.Scope != Unseen && m.Actor.IsPerson() && c.SkillDir(m.Places, s.Root()) != "" && c.Detected(m.Places, s.Root()) {
			chosen = append(chosen, c.ID)
		}
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

func clientsOf(s shelf.State) []string {
	if r := s.Known(); r != nil && s.Tree != nil {
		return r.Clients
	}
	return nil
}

// destinations returns where some clients look for a skill.
func (m *Manager) destinations(s Shelf, name string, clients []string) (links []Link) {
	for _, id := range clients {
		if c, err := client.FindFolders(m.Clients, id); err == nil && c.SkillDir(m.Places, s.Root()) != "" {
			l := Link{Client: id, Path: filepath.Join(c.SkillDir(m.Places, s.Root()), name), How: "link"}
			if filepath.Dir(l.Path) == s.Location() || sameFile(filepath.Dir(l.Path), s.Location()) {
				l.How = "direct"
			}
			links = append(links, l)
		}
	}
	return links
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
	links := m.destinations(s, name, clientsOf(now))
	for i := range links {
		if l := &links[i]; l.How != "direct" {
			if err := m.link(l, target, s.Root() != "", old.Tree, now.Tree); err != nil {
				l.Error = disk.Cause(err).Error()
			}
		}
	}
	var had []string
	if r := old.Known(); r != nil { // its links outlast its folder
		had = r.Clients
	}
	for _, l := range m.destinations(s, name, had) {
		wanted := slices.ContainsFunc(links, func(kept Link) bool { return kept.Path == l.Path })
		if !wanted && l.How != "direct" && (leadsTo(l.Path, target) || m.isCopy(l.Path, old.Tree)) {
			unlink(&l)
			links = append(links, l)
		}
	}
	return links
}

func unlink(l *Link) {
	l.How = "removed"
	if err := disk.RemoveAll(l.Path); err != nil {
		l.Error = disk.Cause(err).Error()
	}
}

// leadsTo also knows a link whose target has just been removed.
func leadsTo(link, target string) bool {
	to, err := os.Readlink(link)
	if err != nil || filepath.Base(to) != filepath.Base(target) {
		return false
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(link)); err == nil && !filepath.IsAbs(to) {
		to = filepath.Join(dir, to)
	}
	return sameFile(filepath.Dir(to), filepath.Dir(target))
}

func (m *Manager) isCopy(path string, of *tree.Tree) bool {
	t, litter, err := tree.Read(path, m.Gate.Limits())
	return err == nil && t != nil && litter == nil && t.ID() == of.ID()
}

// symlink is a variable so that a test can be a system without links.
var symlink = os.Symlink

func (m *Manager) link(l *Link, target string, relative bool, old, now *tree.Tree) error {
	switch {
	case leadsTo(l.Path, target):
		return nil
	case m.isCopy(l.Path, now):
		l.How = "copy"
		return nil
	case m.isCopy(l.Path, old):
		if err := disk.RemoveAll(l.Path); err != nil {
			return err
		}
	case disk.Exists(l.Path):
		return fault.Invalidf("something else is there, so %s will not see this skill; move it away and install again", l.Client)
	}
	dir := filepath.Dir(l.Path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	to := target
	if relative { // between real paths, since either folder may itself be a link
		from, _ := filepath.EvalSymlinks(dir)
		shelfDir, _ := filepath.EvalSymlinks(filepath.Dir(target))
		if way, err := filepath.Rel(from, shelfDir); err == nil {
			to = filepath.Join(way, filepath.Base(target))
		}
	}
	if symlink(to, l.Path) == nil || leadsTo(l.Path, target) {
		return nil
	}
	l.How = "copy"
	scratch, err := os.MkdirTemp(dir, ".knack-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := now.Write(filepath.Join(scratch, "copy")); err != nil {
		return err
	}
	return os.Rename(filepath.Join(scratch, "copy"), l.Path)
}

// brokenLinks returns the destinations at which a client would not find the skill.
func (m *Manager) brokenLinks(s Shelf, name string, now shelf.State) (broken []Link) {
	for _, l := range m.destinations(s, name, clientsOf(now)) {
		if l.How != "direct" && !leadsTo(l.Path, filepath.Join(s.Location(), name)) && !m.isCopy(l.Path, now.Tree) {
			l.Error = "it does not lead to the skill; run: knack install " + name
			broken = append(broken, l)
		}
	}
	return broken
}

// lacksLink reports whether linking a skill would bring it to a client that does not have it now.
func (m *Manager) lacksLink(s Shelf, name string, state shelf.State) bool {
	isNew := func(l Link) bool { return l.How != "direct" && !disk.Exists(l.Path) }
	return slices.ContainsFunc(m.destinations(s, name, clientsOf(state)), isNew)
}
