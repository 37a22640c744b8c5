package search

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/knack/knack/internal/catalog/search/words"
	"github.com/knack/knack/internal/storage/disk"
)

const (
	suffix = ".seg"
	// minStored is the size below which indexing is as quick as a cache.
	minStored = 16
	// A worker holds some 25 MiB, and is worth starting for so many documents.
	maxWorkers, perWorker = 4, 64
)

// A Key stands for one document with one content.
type Key uint64

// A Ref is where an index holds a document. The zero Ref is no document.
type Ref struct {
	segment *segment
	doc     int
}

// An Index is the searchable form of one shelf. It is safe for concurrent use.
type Index struct {
	dir      string
	turn     chan struct{} // a lock that a cancelled caller need not wait for
	segments []*segment
}

// NewIndex returns the index kept in dir, or in memory if dir is "" or cannot
// be written. It touches nothing yet.
func NewIndex(dir string) *Index { return &Index{dir: dir, turn: make(chan struct{}, 1)} }

// A Source is the documents that an index should hold.
type Source struct {
	Keys []Key
	// Read gives the document of Keys[i], and is called from many goroutines.
	// One that it cannot give is left out, and asked for again by the next Sync.
	Read func(i int) (Document, bool)
	// InMemory keeps new segments off the disk, for when it cannot be trusted.
	InMemory bool
}

// Sync brings the index up to date, reading only documents whose keys are new,
// and returns where each is. If ctx ends it, what was built so far is kept.
func (x *Index) Sync(ctx context.Context, src Source) ([]Ref, error) {
	select {
	case x.turn <- struct{}{}:
		defer func() { <-x.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	x.refresh(src.InMemory)
	u := update{Source: src, refs: make([]Ref, len(src.Keys))}
	if !src.InMemory && len(src.Keys) >= minStored {
		u.dir = x.dir
	}
	used := u.locate(x.segments)
	u.run(ctx, u.toMerge(used))

	live := map[*segment]bool{}
	for _, ref := range u.refs {
		live[ref.segment] = true
	}
	x.segments = slices.DeleteFunc(append(x.segments, u.built...), func(s *segment) bool {
		if !live[s] && s.path != "" {
			os.Remove(s.path)
		}
		return !live[s]
	})
	return u.refs, ctx.Err()
}

// refresh takes in what other processes wrote, and forgets what is unusable.
func (x *Index) refresh(inMemory bool) {
	known := map[string]*segment{}
	x.segments = slices.DeleteFunc(x.segments, func(s *segment) bool {
		known[s.path] = s
		return s.path != ""
	})
	if x.dir == "" || inMemory {
		return
	}
	files, _ := os.ReadDir(x.dir) // no folder, no segments
	for _, f := range files {
		path := filepath.Join(x.dir, f.Name())
		if !strings.HasSuffix(path, suffix) {
			if info, err := f.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
				os.Remove(path) // half written by a process that was killed
			}
			continue
		}
		s := known[path]
		if s == nil {
			s, _ = loadSegment(path, nil) // nil if damaged
		}
		if s == nil || s.damaged.Load() {
			os.Remove(path)
		} else {
			x.segments = append(x.segments, s)
		}
	}
}

// An update is one Sync's work.
type update struct {
	Source
	dir     string
	refs    []Ref
	missing []int // indexes of Keys

	mu    sync.Mutex
	built []*segment
}

// A use is a segment, and the keys that are taken from it.
type use struct {
	segment *segment
	keys    []int
}

// locate finds the keys that segments already hold. Of two that hold one key
// every process prefers the same, so the other soon goes.
func (u *update) locate(segments []*segment) []use {
	slices.SortStableFunc(segments, func(a, b *segment) int { return cmp.Or(len(b.keys)-len(a.keys), strings.Compare(a.path, b.path)) })
	wanted := make(map[Key]int, len(u.Keys))
	for i, key := range u.Keys {
		wanted[key] = i
	}
	used := make([]use, len(segments))
	for n, s := range segments {
		used[n].segment = s
		for doc, key := range s.keys {
			if i, ok := wanted[key]; ok && u.refs[i].segment == nil {
				u.refs[i], used[n].keys = Ref{s, doc}, append(used[n].keys, i)
			}
		}
	}
	for i, ref := range u.refs {
		if ref.segment == nil {
			u.missing = append(u.missing, i)
		}
	}
	return slices.DeleteFunc(used, func(s use) bool { return len(s.keys) == 0 })
}

// toMerge picks the segments to rewrite with the new documents: those that are
// mostly dead, and those not much larger than what is being written. So their
// number, and how often a document is copied, grow only logarithmically.
func (u *update) toMerge(used []use) []use {
	slices.SortStableFunc(used, func(a, b use) int { return len(a.keys) - len(b.keys) })
	writing := len(u.missing)
	return slices.DeleteFunc(used, func(s use) bool {
		live := len(s.keys)
		merge := 2*live < len(s.segment.keys) || live <= 2*writing && live+writing <= maxDocs/2
		if merge {
			writing += live
		}
		return !merge
	})
}

func (u *update) run(ctx context.Context, merging []use) {
	var first worker
	for _, s := range merging {
		docs, keyOf := make([]int, len(s.keys)), map[int]int{}
		for n, i := range s.keys {
			docs[n], keyOf[u.refs[i].doc] = u.refs[i].doc, i
			u.refs[i] = Ref{}
		}
		// What a damaged segment cannot give is read again.
		_ = s.segment.eachDocument(docs, func(doc int, a *analysed) {
			first.add(u, keyOf[doc], a)
			delete(keyOf, doc)
		})
		for _, i := range keyOf {
			u.missing = append(u.missing, i)
		}
	}
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(u.missing)/perWorker) - 1 {
		wg.Go(func() { new(worker).work(ctx, u, &next) })
	}
	first.work(ctx, u, &next)
	wg.Wait()
}

// A worker writes segments of its own, so a first build ends with no merge.
type worker struct {
	builder
	pending []int // indexes of Keys, in the builder's order
}

func (w *worker) work(ctx context.Context, u *update, next *atomic.Int64) {
	var a analysed
	splitter := words.NewSplitter()
	for n := next.Add(1); int(n) <= len(u.missing) && ctx.Err() == nil; n = next.Add(1) {
		if d, ok := u.Read(u.missing[n-1]); ok {
			a.split(splitter, d)
			w.add(u, u.missing[n-1], &a)
		}
	}
	w.flush(u)
}

func (w *worker) add(u *update, i int, a *analysed) {
	w.builder.add(u.Keys[i], a)
	if w.pending = append(w.pending, i); w.full() {
		w.flush(u)
	}
}

func (w *worker) flush(u *update) {
	if len(w.pending) == 0 {
		return
	}
	data := w.finish()
	s, _ := loadSegment("", data) // it was just built
	if path := filepath.Join(u.dir, rand.Text()+suffix); u.dir != "" && disk.WriteCache(path, data) == nil {
		s.path, s.data = path, nil
	} else {
		s.data = bytes.Clone(data)
	}
	for doc, i := range w.pending {
		u.refs[i] = Ref{s, doc}
	}
	w.pending = w.pending[:0]
	u.mu.Lock()
	defer u.mu.Unlock()
	u.built = append(u.built, s)
}
