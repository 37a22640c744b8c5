package shelf

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/watch"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// Options are what all shelves of one home share.
type Options struct {
	Limits  skill.Limits
	Cache   string         // a folder for disposable files; "" to write nothing
	Watcher *watch.Watcher // nil to look at the disk on every List
}

// A Folder is a shelf on disk. The files are the truth, and it need not exist.
type Folder struct {
	dir   string
	opts  Options
	watch *watch.Set
	cache *listCache
	index *search.Index

	mu      sync.Mutex
	listing *Listing
	failed  bool // the last scan did not finish
}

// NewFolder returns the shelf at an absolute path. It touches nothing yet.
func NewFolder(dir string, opts Options) *Folder {
	return &Folder{dir: dir, opts: opts, watch: opts.Watcher.NewSet(), cache: newListCache(dir, opts), index: NewSearchIndex(dir, opts)}
}

// SearchIndex returns an index that is kept in the cache.
func (f *Folder) SearchIndex() *search.Index { return f.index }

// Path returns the real path.
func (f *Folder) Path(rel string) string {
	if rel == "." {
		return f.dir
	}
	return f.dir + string(filepath.Separator) + filepath.FromSlash(rel)
}

// Folder returns the skill's own folder. A loose file has none.
func (f *Folder) Folder(e *Entry, _ *skill.Skill) string {
	if e.Loose() {
		return ""
	}
	return f.Path(e.Path)
}

// Open reads a skill through a root that nothing in it can leave.
func (f *Folder) Open(e *Entry) (*skill.Skill, error) {
	fsys, name := layout.Within(f.dir, &e.Place)
	return e.open(fsys, name, f.folderName(e), f.opts.Limits)
}

// Files returns a root that nothing in the skill can leave.
func (f *Folder) Files(e *Entry) (fs.FS, string) {
	fsys, name := layout.Within(f.dir, &e.Place)
	return layout.Without(fsys, e.nested), name
}

// Tree follows a link to the skill, and none in it.
func (f *Folder) Tree(e *Entry) (t *tree.Tree, err error) {
	path, err := filepath.EvalSymlinks(f.Path(e.Path))
	if err == nil {
		t, _, err = tree.Read(path, f.opts.Limits)
	}
	if err == nil && t == nil {
		err = &ChangedError{path}
	}
	return t, err
}

func (f *Folder) folderName(e *Entry) string {
	if e.Path == "." {
		return filepath.Base(f.dir)
	}
	return layout.Stem(e.Path, e.Loose())
}

// List stats every skill, unless a watch vouches that none has changed.
func (f *Folder) List(ctx context.Context) (*Listing, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.watch.Stale() && !f.failed {
		return f.listing, nil
	}
	var fresh *Listing
	var err error
	f.watch.Renew(func() { fresh, err = f.scan(ctx) })
	if f.failed = err != nil; f.failed {
		return nil, err
	}
	f.listing = replace(f.listing, fresh)
	return f.listing, nil
}

func (f *Folder) scan(ctx context.Context) (*Listing, error) {
	s := scan{began: time.Now()}
	f.watch.Path(f.dir)
	tree, err := layout.OpenDisk(f.dir)
	if os.IsNotExist(err) {
		return &Listing{}, nil
	} else if err != nil {
		return &Listing{Problems: []Problem{{Path: ".", Reason: fmt.Sprintf("cannot read the folder: %v", disk.Cause(err))}}}, nil
	}
	defer tree.Close()
	s.read = func(e *Entry) (*skill.Skill, error) { return f.peek(tree, e) }

	// Listing the top folder keeps one processor busy, so the other has time.
	var loading sync.WaitGroup
	if f.listing != nil {
		s.known = f.listing.Entries
	} else {
		loading.Go(func() { s.known = f.cache.load() })
	}
	var observer layout.Observer
	if f.watch != nil {
		observer = folderObserver{f}
	}
	places, problems := layout.Walk(tree, observer)
	loading.Wait()
	listing, err := s.list(ctx, places, problems)
	if err == nil {
		f.cache.save(s.known, listing.Entries)
	}
	return listing, err
}

// startSize holds the whole of nearly every real document.
const startSize = 64 << 10

var starts = sync.Pool{New: func() any { return new([startSize]byte) }}

// peek learns a skill's header without parsing its body. Anything out of the
// ordinary, such as a bad byte anywhere in the document, is left to Open.
func (f *Folder) peek(tree *layout.Disk, e *Entry) (*skill.Skill, error) {
	if !e.Doc.Type.IsRegular() || e.Policy != (layout.Stamp{}) || e.Doc.Size > min(f.opts.Limits.FileBytes, startSize) {
		return f.Open(e)
	}

	buf, _ := starts.Get().(*[startSize]byte)
	defer starts.Put(buf)
	n, err := tree.ReadStart(e.Document(), buf[:])
	if err != nil || int64(n) != e.Doc.Size || !text.IsPlainUTF8(buf[:n]) {
		return f.Open(e)
	}

	// Only the header is wanted, so the text after its fence is not copied.
	const fence = "\n---\n"
	end := bytes.Index(buf[:n], []byte(fence)) + len(fence)
	if end < len(fence) {
		end = bytes.LastIndexByte(buf[:n], '\n') + 1
	}
	s, err := skill.Parse(f.folderName(e), buf[:end], skill.WithLimits(f.opts.Limits))
	if err != nil || s.Summarized || len(s.Warnings) > 0 {
		return f.Open(e)
	}
	return s, nil
}

// folderObserver sets watches as a walk goes.
type folderObserver struct{ f *Folder }

func (o folderObserver) Link(name string) { o.f.watch.Path(o.f.Path(name)) }

func (o folderObserver) Folder(name string, listed bool) {
	if listed {
		o.f.watch.Folder(o.f.Path(name), func(name string) bool { return !layout.IsSkipped(name) })
	} else {
		o.f.watch.Folder(o.f.Path(name), isSkillDocument)
	}
}

func isSkillDocument(name string) bool {
	return layout.IsEntry(name) || name == path.Dir(layout.Policy) || name == path.Base(layout.Policy)
}
