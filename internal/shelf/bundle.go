package shelf

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/layout"
	"github.com/knack/knack/internal/search"
	"github.com/knack/knack/skill"
)

// A Bundle is a shelf in a file system that has no paths on disk, such as the
// skills embedded in a program.
type Bundle struct {
	label string
	fsys  fs.FS
	fixed bool
	opts  Options
	index *search.Index

	mu      sync.Mutex
	listing *Listing
}

// NewBundle returns a shelf whose paths are shown as "label:path". If fixed is
// set, the files never change and are listed once.
func NewBundle(label string, fsys fs.FS, fixed bool, opts Options) *Bundle {
	return &Bundle{label: label, fsys: fsys, fixed: fixed, opts: opts, index: search.NewIndex("")}
}

// SearchIndex returns an index that is kept in memory.
func (b *Bundle) SearchIndex() *search.Index { return b.index }

// Path returns the label and the path.
func (b *Bundle) Path(rel string) string {
	if rel == "." {
		return b.label + ":"
	}
	return b.label + ":" + rel
}

// Open reads a skill.
func (b *Bundle) Open(e *Entry) (*skill.Skill, error) {
	return e.open(b.fsys, e.Path, layout.Stem(e.Path, e.Loose()), b.opts.Limits)
}

// Files returns the file system, less any skills nested in this one.
func (b *Bundle) Files(e *Entry) (fs.FS, string) { return layout.Without(b.fsys, e.nested), e.Path }

// List walks the file system.
func (b *Bundle) List(ctx context.Context) (*Listing, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.fixed && b.listing != nil {
		return b.listing, nil
	}
	s := scan{began: time.Now(), read: b.Open, byContent: true}
	places, problems := layout.Walk(layout.FS(b.fsys), nil)
	fresh, err := s.list(ctx, places, problems)
	if err != nil {
		return nil, err
	}
	for i, e := range fresh.Entries {
		e.Settled = b.fixed
		if b.listing != nil && i < len(b.listing.Entries) && sameRecord(e, b.listing.Entries[i]) {
			fresh.Entries[i] = b.listing.Entries[i]
		}
	}
	b.listing = replace(b.listing, fresh)
	return b.listing, nil
}

// Folder unpacks the skill into the cache, under its digest. It returns "" if
// there is no cache or it cannot be written; the files can still be read.
func (b *Bundle) Folder(_ *Entry, s *skill.Skill) string {
	if b.opts.Cache == "" {
		return ""
	}
	tree, err := s.Tree()
	if err != nil {
		return ""
	}
	dir := filepath.Join(b.opts.Cache, "unpacked", tree.Digest.Hex()[:16], s.Name)
	if !holds(dir, tree, b.opts.Limits) && !unpack(dir, s, tree, b.opts.Limits) {
		return ""
	}
	return dir
}

func holds(dir string, tree *skill.Tree, limits skill.Limits) bool {
	copied, err := skill.Open(disk.Dir(dir), ".", skill.WithLimits(limits), skill.WithFolderName(filepath.Base(dir)))
	return err == nil && copied.Pin(tree.Digest) == nil
}

func unpack(dir string, s *skill.Skill, tree *skill.Tree, limits skill.Limits) bool {
	files := make([]disk.File, len(tree.Files))
	for i, f := range tree.Files {
		content, err := s.ReadFile(f.Path)
		if err != nil {
			return false
		}
		files[i] = disk.File{Path: f.Path, Content: content, Mode: 0o644}
		if f.Executable || bytes.HasPrefix(content, []byte("#!")) { // embedding drops the mode
			files[i].Mode = 0o755
		}
	}
	// Another process may be unpacking the same skill, and may win.
	return os.RemoveAll(dir) == nil && (disk.CreateDir(dir, files) == nil || holds(dir, tree, limits))
}
