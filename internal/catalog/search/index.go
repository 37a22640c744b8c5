package search

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	segmentSuffix = ".seg"
	// minStored is the number of documents below which indexing again is as quick as reading a cache.
	minStored = 16
	// maxWorkers bounds memory, since each worker holds some 25 MiB.
	maxWorkers = 4
	// docsPerWorker is the number of documents for which another worker is worth starting.
	docsPerWorker = 64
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
	lock     chan struct{} // a lock that a cancelled caller need not wait for
	segments []*segment
}

// NewIndex returns the index kept in dir, or in memory if dir is "" or cannot
// be written. It touches no file yet.
func NewIndex(dir string) *Index {
	return &Index{dir: dir, lock: make(chan struct{}, 1)}
}

// A Source is the documents that an index should hold.
type Source struct {
	Keys []Key
	// Read gives the document of Keys[i], and is called from many goroutines.
	// A document that it cannot give is left out, and asked for again by the next Sync.
	Read func(i int) (Document, bool)
	// InMemory keeps new segments off the disk, for when it cannot be trusted.
	InMemory bool
}

// Sync brings the index up to date, reading only documents whose keys are new, and returns where
// each document is. If ctx ends first, what was built so far is kept.
func (x *Index) Sync(ctx context.Context, src Source) ([]Ref, error) {
	select {
	case x.lock <- struct{}{}:
		defer func() { <-x.lock }()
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

	x.segments = append(x.segments, u.built...)
	x.dropUnused(u.refs)
	return u.refs, ctx.Err()
}

// dropUnused forgets the segments that hold none of some documents, and deletes their files.
func (x *Index) dropUnused(refs []Ref) {
	used := map[*segment]bool{}
	for _, ref := range refs {
		used[ref.segment] = true
	}

	for _, s := range x.segments {
		if !used[s] && s.path != "" {
			os.Remove(s.path)
		}
	}
	x.segments = slices.DeleteFunc(x.segments, func(s *segment) bool { return !used[s] })
}

// refresh takes in the segments that other processes wrote, and forgets those that are gone or damaged.
// With inMemory it forgets all that are on disk.
func (x *Index) refresh(inMemory bool) {
	known := map[string]*segment{}
	for _, s := range x.segments {
		known[s.path] = s
	}
	x.segments = slices.DeleteFunc(x.segments, func(s *segment) bool { return s.path != "" })
	if x.dir == "" || inMemory {
		return
	}

	files, _ := os.ReadDir(x.dir) // without a folder there are no segments
	for _, file := range files {
		path := filepath.Join(x.dir, file.Name())
		if !strings.HasSuffix(path, segmentSuffix) {
			if isAbandoned(file) {
				os.Remove(path)
			}
			continue
		}

		s := known[path]
		if s == nil {
			s, _ = loadSegment(path, nil) // nil if damaged
		}
		if s == nil || s.damaged.Load() {
			os.Remove(path)
			continue
		}
		x.segments = append(x.segments, s)
	}
}

// isAbandoned reports whether a temporary file is so old that its writer must have been killed.
func isAbandoned(file fs.DirEntry) bool {
	info, err := file.Info()
	return err == nil && time.Since(info.ModTime()) > time.Hour
}
