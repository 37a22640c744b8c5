package shelf

import (
	"bytes"
	"context"
	"io/fs"
	"sync"
	"time"

	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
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

// List walks the file system, unless the bundle is fixed and has been listed.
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

	// An unchanged skill keeps its entry, since callers compare pointers.
	for i, e := range fresh.Entries {
		e.Settled = b.fixed
		if b.listing != nil && i < len(b.listing.Entries) && sameRecord(e, b.listing.Entries[i]) {
			fresh.Entries[i] = b.listing.Entries[i]
		}
	}
	b.listing = reuseIfEqual(b.listing, fresh)
	return b.listing, nil
}

// Tree returns a skill's files, with its scripts made executable.
func (b *Bundle) Tree(e *Entry) (*tree.Tree, error) {
	s, err := b.Open(e)
	if err != nil {
		return nil, err
	}
	return treeOf(s)
}

// treeOf copies an open skill's files. A file that starts with #! is made executable, since embedding
// drops the mode.
func treeOf(s *skill.Skill) (*tree.Tree, error) {
	listed, err := s.Files()
	if err != nil {
		return nil, err
	}

	files := make([]tree.File, len(listed))
	for i, file := range listed {
		content, err := s.ReadFile(file.Path)
		if err != nil {
			return nil, err
		}
		executable := file.Executable || bytes.HasPrefix(content, []byte("#!"))
		files[i] = tree.Plain(file.Path, content, executable)
	}
	return tree.New(files)
}

// Folder unpacks the skill into the cache; see [Options.Unpack].
func (b *Bundle) Folder(_ *Entry, s *skill.Skill) string { return b.opts.Unpack(s) }
