package shelf

import (
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// Unpack puts a skill's files in the cache, under its digest, and returns their folder. It returns "" if
// there is no cache or it cannot be written; the files can still be read through the skill.
func (o Options) Unpack(s *skill.Skill) string {
	if o.Cache == "" {
		return ""
	}
	listed, err := s.Tree()
	if err != nil {
		return ""
	}

	dir := filepath.Join(o.Cache, "unpacked", listed.Digest.Hex()[:16], s.Name)
	if o.isUnpacked(dir, listed.Digest) {
		return dir
	}

	t, err := treeOf(s)
	if err != nil {
		return ""
	}
	files := make([]disk.File, len(t.Files))
	for i, f := range t.Files {
		files[i] = disk.File{Path: f.Path, Content: f.Content, Mode: f.Mode}
	}

	if err := os.RemoveAll(dir); err != nil {
		return ""
	}
	// Another process may be unpacking the same skill, and may win.
	if err := disk.CreateDir(dir, files); err != nil && !o.isUnpacked(dir, listed.Digest) {
		return ""
	}
	return dir
}

// isUnpacked reports whether a folder holds exactly the skill with a digest.
func (o Options) isUnpacked(dir string, digest skill.Digest) bool {
	copied, err := skill.Open(disk.Dir(dir), ".", skill.WithLimits(o.Limits), skill.WithFolderName(filepath.Base(dir)))
	return err == nil && copied.Pin(digest) == nil
}
