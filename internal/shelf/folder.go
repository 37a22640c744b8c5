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

// A Folder is a shelf on disk. Its files are the only record of its skills, and the folder need not exist.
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
	return &Folder{
		dir:   dir,
		opts:  opts,
		watch: opts.Watcher.NewSet(),
		cache: newListCache(dir, opts),
		index: NewSearchIndex(dir, opts),
	}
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

// Open reads a skill through a root that nothing in it can leave, but for the links of [OwnFolders].
func (f *Folder) Open(e *Entry) (*skill.Skill, error) { return f.open(e, f.opts.Own.follower()) }

func (f *Folder) open(e *Entry, links *follower) (*skill.Skill, error) {
	fsys, name, err := f.root(&e.Place, links)
	if err != nil {
		return nil, err
	}
	return e.open(fsys, name, f.folderName(e), f.opts.Limits)
}

// Files returns the root that Open reads through.
func (f *Folder) Files(e *Entry) (fs.FS, string) {
	fsys, name, _ := f.root(&e.Place, f.opts.Own.follower()) // a broken link fails when it is read
	return layout.Without(fsys, e.nested), name
}

// Tree reads a skill's files. It follows a link to the skill, and in the skill only those of [OwnFolders].
func (f *Folder) Tree(e *Entry) (*tree.Tree, error) {
	followed, err := f.followed(&e.Place, f.opts.Own.follower())
	if err != nil {
		return nil, err
	}
	if followed != nil {
		_, name := layout.Within(f.dir, &e.Place)
		return tree.ReadFS(layout.Without(followed, e.nested), name, f.opts.Limits)
	}

	dir, err := filepath.EvalSymlinks(f.Path(e.Path))
	if err != nil {
		return nil, err
	}

	t, _, err := tree.Read(dir, f.opts.Limits)
	if err != nil {
		return nil, err
	}
	if t == nil {
		return nil, &ChangedError{Path: dir}
	}
	return t, nil
}

func (f *Folder) folderName(e *Entry) string {
	if e.Path == "." {
		return filepath.Base(f.dir)
	}
	return layout.Stem(e.Path, e.Loose())
}

// List looks at every skill's stamp, unless the watcher knows that none has changed.
func (f *Folder) List(ctx context.Context) (*Listing, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.watch.Stale() && !f.failed {
		return f.listing, nil
	}

	var fresh *Listing
	var err error
	f.watch.Renew(func() { fresh, err = f.scan(ctx) })
	f.failed = err != nil
	if err != nil {
		return nil, err
	}

	f.listing = reuseIfEqual(f.listing, fresh)
	return f.listing, nil
}

// scan walks the folder, setting watches as it goes, and reads the skills that are new or changed.
func (f *Folder) scan(ctx context.Context) (*Listing, error) {
	s := scan{began: time.Now()}
	f.watch.Path(f.dir)

	root, err := layout.OpenDisk(f.dir)
	if os.IsNotExist(err) {
		return &Listing{}, nil
	}
	if err != nil {
		problem := Problem{Path: ".", Reason: fmt.Sprintf("cannot read the folder: %v", disk.Cause(err))}
		return &Listing{Problems: []Problem{problem}}, nil
	}
	defer root.Close()

	links := f.opts.Own.follower()
	s.read = func(e *Entry) (*skill.Skill, error) {
		if e.HasLinkedDocument() {
			return f.open(e, links)
		}
		return f.peek(root, e)
	}
	s.mayReadLink = func(p *layout.Place) bool { return f.mayRead(p, links) }

	// Listing the top folder keeps only one processor busy, so another can load the cache meanwhile.
	var loading sync.WaitGroup
	if f.listing != nil {
		s.known = f.listing.Entries
	} else {
		loading.Go(func() { s.known = f.cache.load() })
	}

	var observer layout.Observer
	if f.watch != nil {
		observer = folderObserver{folder: f}
	}
	places, problems := layout.Walk(root, observer)
	loading.Wait()

	listing, err := s.list(ctx, places, problems)
	if err != nil {
		return nil, err
	}
	f.cache.save(s.known, listing.Entries)
	return listing, nil
}

// peekSize holds the whole of nearly every real document.
const peekSize = 64 << 10

var peekBuffers = sync.Pool{New: func() any { return new([peekSize]byte) }}

// peek learns a skill's header without parsing its body. Anything out of the
// ordinary, such as a bad byte anywhere in the document, is left to Open.
func (f *Folder) peek(root *layout.Disk, e *Entry) (*skill.Skill, error) {
	hasPolicy := e.Policy != layout.Stamp{}
	if !e.Doc.Type.IsRegular() || hasPolicy || e.Doc.Size > min(f.opts.Limits.FileBytes, peekSize) {
		return f.Open(e)
	}

	buf, _ := peekBuffers.Get().(*[peekSize]byte)
	defer peekBuffers.Put(buf)
	n, err := root.ReadStart(e.Document(), buf[:])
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
type folderObserver struct {
	folder *Folder
}

func (o folderObserver) Link(name string) { o.folder.watch.Path(o.folder.Path(name)) }

func (o folderObserver) Folder(name string, listed bool) {
	filter := isSkillDocument
	if listed {
		filter = mayBeSkill
	}
	o.folder.watch.Folder(o.folder.Path(name), filter)
}

func mayBeSkill(name string) bool { return !layout.IsSkipped(name) }

// isSkillDocument reports whether a name in a skill's folder bears on the skill's entry.
func isSkillDocument(name string) bool {
	return layout.IsEntry(name) || name == path.Dir(layout.Policy) || name == path.Base(layout.Policy)
}
