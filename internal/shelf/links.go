package shelf

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/linked"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// OwnFolders are the folders that only the user fills. There alone a skill's document may be a link that
// leaves its folder. The zero value has none.
type OwnFolders struct {
	UserHome string
	Dirs     []string
}

// Follow returns the folder around a document that the user has linked from elsewhere, with the links followed.
// It returns nil for any other document, which is then read through a root that it cannot leave.
func (o OwnFolders) Follow(document string) (*linked.Folder, error) {
	return o.follower().follow(document)
}

func (o OwnFolders) follower() *follower {
	return &follower{OwnFolders: o, installed: map[string]origin.ThirdPartyNames{}}
}

// A follower reads each folder's receipts once, and so serves for only one look at the disk.
type follower struct {
	OwnFolders

	mu        sync.Mutex
	installed map[string]origin.ThirdPartyNames // by the folder that the skills lie in
}

func (f *follower) follow(document string) (*linked.Folder, error) {
	if !linked.Leaves(document) || !f.isLinkedByUser(document) {
		return nil, nil
	}
	folder, err := linked.Open(document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(document), err)
	}
	return folder, nil
}

// isLinkedByUser reports whether a document lies in one of the user's folders, and neither
// a clone nor an installer can have put it there.
func (f *follower) isLinkedByUser(document string) bool {
	dir := filepath.Dir(document)
	realDir := disk.RealPath(dir)
	at := slices.IndexFunc(f.Dirs, func(own string) bool {
		return own != "" && (disk.IsWithin(own, dir) || disk.IsWithin(disk.RealPath(own), realDir))
	})
	if at < 0 || f.isInClone(realDir, disk.RealPath(f.Dirs[at])) {
		return false
	}

	if !layout.IsEntry(filepath.Base(document)) {
		return !f.isInstalled(strings.TrimSuffix(document, filepath.Ext(document)))
	}
	return !f.isInstalled(dir) && !f.isInstalled(realDir)
}

// isInClone reports whether a real folder lies in a repository or a project. One that is the home, or a dot-folder
// around the user's skills such as ~/.claude, is the user's own settings and does not count.
func (f *follower) isInClone(dir, own string) bool {
	home := disk.RealPath(f.UserHome)
	for ; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		isSettings := dir != own && disk.IsWithin(dir, own) && strings.HasPrefix(filepath.Base(dir), ".")
		isProject := disk.Exists(filepath.Join(dir, ".git")) || disk.Exists(filepath.Join(dir, origin.LockName))
		if isProject && !isSettings {
			return true
		}
	}
	return false
}

// isInstalled reports whether a receipt or a lock names the skill in a folder.
func (f *follower) isInstalled(folder string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()

	dir := filepath.Dir(folder)
	names, known := f.installed[dir]
	if !known {
		names = origin.ReadThirdPartyNames(origin.ProvenanceFiles(dir))
		f.installed[dir] = names
	}
	return names.Has(skill.Slug(filepath.Base(folder)))
}

// followed returns the files of a skill that the user has linked from elsewhere, or nil for any other skill.
func (f *Folder) followed(p *layout.Place, links *follower) (*linked.Folder, error) {
	if p.Doc.Type != fs.ModeSymlink {
		return nil, nil
	}
	return links.follow(f.Path(p.Document()))
}

// root returns the file system that a skill may read, and the skill's path there. With an error it
// returns the skill's own folder.
func (f *Folder) root(p *layout.Place, links *follower) (fs.FS, string, error) {
	fsys, name := layout.Within(f.dir, p)
	folder, err := f.followed(p, links)
	if folder == nil {
		return fsys, name, err
	}
	return folder, name, nil
}

// mayRead reports whether a skill that was read before may still be. Its stamp does not tell, since a
// cache is shared with those who follow other links, and a receipt may have appeared.
func (f *Folder) mayRead(p *layout.Place, links *follower) bool {
	document := f.Path(p.Document())
	return !linked.Leaves(document) || links.isLinkedByUser(document)
}
