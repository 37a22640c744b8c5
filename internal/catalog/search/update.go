package search

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/knack/knack/internal/catalog/search/words"
	"github.com/knack/knack/internal/storage/disk"
)

// An update is the work of one [Index.Sync]. It knows each document by its index in Keys.
type update struct {
	Source
	dir     string // where new segments go; "" to keep them in memory
	refs    []Ref
	missing []int        // the documents that have to be read
	claimed atomic.Int64 // how many of those the workers have taken

	mu    sync.Mutex
	built []*segment
}

// A usedSegment is a segment, and the documents that an update takes from it.
type usedSegment struct {
	segment *segment
	keys    []int // indexes of Keys
}

// locate finds the documents that segments already hold, and notes the others as missing.
// If two segments hold one key, every process prefers the same segment, so the other soon goes.
func (u *update) locate(segments []*segment) []usedSegment {
	slices.SortStableFunc(segments, func(a, b *segment) int {
		return cmp.Or(len(b.keys)-len(a.keys), strings.Compare(a.path, b.path))
	})
	wanted := make(map[Key]int, len(u.Keys))
	for i, key := range u.Keys {
		wanted[key] = i
	}

	var used []usedSegment
	for _, s := range segments {
		var taken []int
		for doc, key := range s.keys {
			i, ok := wanted[key]
			if ok && u.refs[i].segment == nil {
				u.refs[i] = Ref{segment: s, doc: doc}
				taken = append(taken, i)
			}
		}
		if len(taken) > 0 {
			used = append(used, usedSegment{segment: s, keys: taken})
		}
	}

	for i, ref := range u.refs {
		if ref.segment == nil {
			u.missing = append(u.missing, i)
		}
	}
	return used
}

// toMerge picks the segments to rewrite with the new documents: those that are mostly dead, and those
// not much larger than what is being written. So the number of segments, and how often a document
// is copied, grow only logarithmically.
func (u *update) toMerge(used []usedSegment) []usedSegment {
	slices.SortStableFunc(used, func(a, b usedSegment) int { return len(a.keys) - len(b.keys) })

	var merging []usedSegment
	writing := len(u.missing)
	for _, s := range used {
		live := len(s.keys)
		isMostlyDead := 2*live < len(s.segment.keys)
		isSmall := live <= 2*writing && live+writing <= maxDocs/2
		if isMostlyDead || isSmall {
			merging = append(merging, s)
			writing += live
		}
	}
	return merging
}

// run writes new segments with the missing documents, and with the live documents of the merging segments.
func (u *update) run(ctx context.Context, merging []usedSegment) {
	first := &worker{update: u}
	for _, s := range merging {
		first.copyFrom(s)
	}

	workers := min(runtime.GOMAXPROCS(0), maxWorkers, len(u.missing)/docsPerWorker)
	var others sync.WaitGroup
	for range workers - 1 {
		w := &worker{update: u}
		others.Go(func() { w.indexMissing(ctx) })
	}
	first.indexMissing(ctx)
	others.Wait()
}

// store turns a segment's bytes into a segment: in a file if that can be written, and else in memory.
func (u *update) store(data []byte) *segment {
	s, _ := loadSegment("", data) // it was just built, so it is not damaged
	path := filepath.Join(u.dir, rand.Text()+segmentSuffix)
	if u.dir != "" && disk.WriteCache(path, data) == nil {
		s.path = path
		s.data = nil
	} else {
		s.data = bytes.Clone(data) // the builder reuses its buffer
	}

	u.mu.Lock()
	defer u.mu.Unlock()
	u.built = append(u.built, s)
	return s
}

// A worker writes segments of its own, so a first build ends with no merge.
type worker struct {
	update  *update
	builder builder
	pending []int // the documents in the builder, as indexes of Keys
}

// copyFrom adds the live documents of an old segment. Those that a damaged segment cannot give become
// missing, so it must not run beside other workers.
func (w *worker) copyFrom(old usedSegment) {
	u := w.update
	docs := make([]int, len(old.keys))
	uncopied := map[int]int{} // the index in Keys, by the document's number in the old segment
	for n, i := range old.keys {
		docs[n] = u.refs[i].doc
		uncopied[docs[n]] = i
		u.refs[i] = Ref{}
	}

	_ = old.segment.eachDocument(docs, func(doc int, terms *documentTerms) {
		w.add(uncopied[doc], terms)
		delete(uncopied, doc)
	})
	for _, i := range uncopied {
		u.missing = append(u.missing, i)
	}
}

// indexMissing reads and adds missing documents until none is left or ctx ends.
func (w *worker) indexMissing(ctx context.Context) {
	u := w.update
	splitter := words.NewSplitter()
	var terms documentTerms

	for ctx.Err() == nil {
		n := int(u.claimed.Add(1)) - 1
		if n >= len(u.missing) {
			break
		}
		if document, ok := u.Read(u.missing[n]); ok {
			terms.split(splitter, document)
			w.add(u.missing[n], &terms)
		}
	}
	w.flush()
}

func (w *worker) add(i int, terms *documentTerms) {
	w.builder.add(w.update.Keys[i], terms)
	w.pending = append(w.pending, i)
	if w.builder.full() {
		w.flush()
	}
}

// flush ends the segment that is being built, and points its documents' refs at it.
func (w *worker) flush() {
	if len(w.pending) == 0 {
		return
	}

	s := w.update.store(w.builder.finish())
	for doc, i := range w.pending {
		w.update.refs[i] = Ref{segment: s, doc: doc}
	}
	w.pending = w.pending[:0]
}
