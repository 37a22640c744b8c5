package fleet

import (
	"cmp"
	"path/filepath"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
)

// An InstalledSource is where a skill was installed from before it is registered. It is held to the policy's sources.
// History records it if it has a commit.
type InstalledSource struct {
	Location string `json:"location" doc:"A URL, git's host:path, @handle/name or a full path."`
	Path     string `json:"path,omitempty" doc:"The skill's folder in the source."`
	Commit   string `json:"commit,omitempty" doc:"The commit that was fetched."`
}

// applied returns the source as history records it.
func (s InstalledSource) applied() store.Applied {
	return store.Applied{Source: source.Redact(s.Location), Commit: s.Commit}
}

// SourceOf returns where knack installed the skill at a path from, or the zero value if no record says.
func SourceOf(path string) InstalledSource {
	path, err := filepath.Abs(path)
	if err != nil {
		return InstalledSource{}
	}
	if layout.IsEntry(filepath.Base(path)) {
		path = filepath.Dir(path)
	}
	path = disk.RealPath(path)
	dir, name := filepath.Dir(path), filepath.Base(path)
	project := filepath.Dir(filepath.Dir(dir))

	// A record that cannot be read leaves the source unknown, which no allow list admits.
	record, _ := origin.ReadReceipt(dir, name)
	if dir == filepath.Join(project, ".agents", "skills") {
		lock, _ := origin.ReadLock(filepath.Join(project, origin.LockName))
		record = cmp.Or(lock[name], record)
	}
	if record == nil || record.Source == "" || !record.HasSource() {
		return InstalledSource{}
	}

	installed := InstalledSource{Location: record.Source, Path: record.Path}
	if record.Kind == "path" && !filepath.IsAbs(record.Source) {
		installed.Location = filepath.Join(project, filepath.FromSlash(record.Source))
	}
	return installed
}
