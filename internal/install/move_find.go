package install

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// homes are the folders that a skill can be moved from: the user's, the project's, and those of every client.
type homes struct {
	managers *Managers
	view     *catalog.View
	all      []*home
	links    map[string][]homeLink // by the real path that they lead to
}

// A home is one folder of skills.
type home struct {
	dir       string
	realDir   string
	inProject bool

	// These are read on first need.
	view  *catalog.View
	shelf *openShelf
}

// A homeLink is a link at the top of a home.
type homeLink struct {
	home *home
	name string
}

func (l homeLink) path() string { return filepath.Join(l.home.dir, l.name) }

// A movable is a skill, with the place that holds it and does not merely link to it.
type movable struct {
	*catalog.Skill
	home       *home
	from       *openShelf
	entry      shelf.Entry // with its path in the home
	inProject  bool
	isAccepted bool // the agent has it now
}

func (s *movable) location() string       { return s.from.reader.Path(s.entry.Path) }
func (s *movable) isOn(d *openShelf) bool { return s.from.Ref == d.Ref }

func (s *movable) hasVersion(version string) bool {
	if version == "" {
		return true
	}
	files, err := s.Shelf.Tree(s.Entry)
	return err == nil && files.ID() == version
}

func (ms *Managers) openHomes(ctx context.Context, m *Manager) (*homes, error) {
	view, err := m.Catalog.Rescan(ctx)
	if err != nil {
		return nil, err
	}
	h := &homes{managers: ms, view: view, links: map[string][]homeLink{}}

	for _, dir := range slices.Concat(ms.Folders.Private(m.Agent), ms.Folders.Own().Dirs) {
		h.add(dir, false)
	}
	for _, c := range m.Clients {
		h.add(c.SkillDir(m.Places, ""), false)
	}
	for _, dir := range client.AllSkillDirs(m.Places) {
		h.add(dir, true)
	}
	for _, c := range m.Clients {
		// A folder such as skills/ is more often where a repository keeps its source.
		dir := c.SkillDir(m.Places, m.Places.Project)
		below, err := filepath.Rel(m.Places.Project, dir)
		if err == nil && strings.HasPrefix(below, ".") {
			h.add(dir, true)
		}
	}
	return h, nil
}

// add notes a folder and its links, unless it is absent or known under another path.
func (h *homes) add(dir string, inProject bool) {
	realDir := disk.RealPath(dir)
	if slices.ContainsFunc(h.all, func(known *home) bool { return known.realDir == realDir }) {
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return
	}

	added := &home{dir: dir, realDir: realDir, inProject: inProject}
	h.all = append(h.all, added)
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			link := homeLink{home: added, name: entry.Name()}
			target := disk.RealPath(link.path())
			h.links[target] = append(h.links[target], link)
		}
	}
}

// holding returns the innermost home that a real path lies in, and the path from there, or nil.
func (h *homes) holding(realPath string) (found *home, path string) {
	for _, folder := range h.all {
		if disk.IsWithin(folder.realDir, realPath) && (found == nil || len(folder.realDir) > len(found.realDir)) {
			found = folder
			path, _ = filepath.Rel(folder.realDir, realPath) // it lies within
		}
	}
	return found, filepath.ToSlash(path)
}

// find returns the skill that a name or a full path means.
func (mv *mover) find(ctx context.Context, named string) (*movable, error) {
	s, err := mv.lookFor(ctx, named)
	if err != nil {
		return nil, err
	}
	found := &movable{Skill: s, entry: *s.Entry}
	for _, namesake := range mv.view.Namesakes(s.Name) {
		if !sameFile(namesake.Location(), s.Location()) {
			continue
		}
		if namesake.Danger != nil {
			return nil, &catalog.WithheldError{Name: s.Name, Finding: *namesake.Danger}
		}
		found.Skill = namesake
		found.isAccepted = true
	}

	found.home, found.entry.Path, err = mv.placeOf(s)
	if err != nil {
		return nil, err
	}
	found.inProject = found.home.inProject
	found.from, err = mv.shelfOf(ctx, found.home)
	return found, err
}

// lookFor takes the catalog's answer, and else searches the folders that only clients read.
func (mv *mover) lookFor(ctx context.Context, named string) (*catalog.Skill, error) {
	isPath := filepath.IsAbs(named)
	if namesakes := mv.view.Namesakes(named); !isPath && len(namesakes) > 0 {
		return namesakes[0], nil
	}

	for _, folder := range mv.all {
		if isPath && !disk.IsWithin(folder.realDir, disk.RealPath(filepath.Dir(named))) {
			continue
		}
		view, err := mv.viewOf(ctx, folder)
		if err != nil {
			return nil, err
		}
		if namesakes := view.Namesakes(named); !isPath && len(namesakes) > 0 {
			return namesakes[0], nil
		}
		if s := skillAt(view, named); isPath && s != nil {
			return s, nil
		}
	}
	missing := notFoundf("no folder of yours, of this project or of a coding agent has that skill")
	return nil, fault.Hintf(missing, "'knack why NAME' says where one is")
}

// skillAt returns the skill at a path, which most often has the name of its folder.
func skillAt(view *catalog.View, path string) *catalog.Skill {
	for _, candidates := range [][]*catalog.Skill{view.Namesakes(filepath.Base(path)), view.Skills} {
		at := slices.IndexFunc(candidates, func(s *catalog.Skill) bool { return sameFile(s.Location(), path) })
		if at >= 0 {
			return candidates[at]
		}
	}
	return nil
}

// placeOf returns where a skill's files lie. If that is in none of the homes, it is the user's link that moves.
func (h *homes) placeOf(s *catalog.Skill) (*home, string, error) {
	location := s.Location()
	if !filepath.IsAbs(location) {
		return nil, "", fault.Invalidf("it is a %s skill, which lies in no folder", s.Tier)
	}

	folder, path := h.holding(disk.RealPath(location))
	isLink := folder == nil
	if isLink {
		folder, path = h.holding(filepath.Join(disk.RealPath(filepath.Dir(location)), filepath.Base(location)))
	}
	switch {
	case folder == nil && s.Linked:
		return nil, "", fault.Invalidf("%s lies behind a link to a folder of skills, which knack does not write "+
			"through; move that link by hand", location)
	case folder == nil:
		return nil, "", fault.Invalidf("%s is in no folder of yours, of this project or of a coding agent", location)
	case path == ".":
		return nil, "", fault.Invalidf("%s is a whole folder of skills; put the skill in a folder of its own", location)
	case isLink && folder.inProject:
		return nil, "", fault.Invalidf("%s is the project's link to %s; install that folder instead",
			location, disk.RealPath(location))
	}
	return folder, path, nil
}

func (h *homes) viewOf(ctx context.Context, folder *home) (*catalog.View, error) {
	var err error
	if folder.view == nil {
		folder.view, err = h.managers.Catalogs.InFolder(ctx, folder.dir, registry.Live)
	}
	return folder.view, err
}

func (mv *mover) shelfOf(ctx context.Context, folder *home) (*openShelf, error) {
	if folder.shelf != nil {
		return folder.shelf, nil
	}
	s := ShelfAt(mv.managers.Folders, folder.dir)
	for _, own := range mv.Shelves {
		if sameFile(own.Location(), folder.dir) {
			s = own
		}
	}

	var err error
	folder.shelf, err = mv.open(ctx, s, gate.Move)
	if err != nil {
		folder.shelf = nil
	}
	return folder.shelf, err
}
