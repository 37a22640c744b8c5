package shelf

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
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

// Tree makes a script executable, since embedding drops the mode.
func (b *Bundle) Tree(e *Entry) (*tree.Tree, error) {
	s, err := b.Open(e)
	if err != nil {
		return nil, err
	}
	return treeOf(s)
}

func treeOf(s *skill.Skill) (*tree.Tree, error) {
	listed, err := s.Files()
	files := make([]tree.File, len(listed))
	for i := 0; i < len(listed) && err == nil; i++ {
		var content []byte
		content, err = s.ReadFile(listed[i].Path)
		files[i] = tree.Plain(listed[i].Path, content, listed[i].Executable || bytes.HasPrefix(content, []byte("#!")))
	}
	if err != nil {
		return nil, err
	}
	return tree.New(files)
}

// Folder unpacks the skill.
func (b *Bundle) Folder(_ *Entry, s *skill.Skill) string { return b.opts.Unpack(s) }

// Unpack puts a skill's files in the cache, under its digest. It returns "" if there is no
// cache or it cannot be written; the files can still be read.
func (o Options) Unpack(s *skill.Skill) string {
	if o.Cache == "" {
		return ""
	}
	listed, err := s.Tree()
	if err != nil {
		return ""
	}
	dir := filepath.Join(o.Cache, "unpacked", listed.Digest.Hex()[:16], s.Name)
	holds := func() bool {
		copied, err := skill.Open(disk.Dir(dir), ".", skill.WithLimits(o.Limits), skill.WithFolderName(filepath.Base(dir)))
		return err == nil && copied.Pin(listed.Digest) == nil
	}
	if holds() {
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
	// Another process may be unpacking the same skill, and may win.
	if os.RemoveAll(dir) != nil || disk.CreateDir(dir, files) != nil && !holds() {
		return ""
	}
	return dir
}
