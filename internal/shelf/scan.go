package shelf

import (
	"context"
	"hash/fnv"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/skill"
)

// A scan turns the result of a walk into a listing.
type scan struct {
	began time.Time // before the walk
	known []*Entry  // from the last listing, or the cache
	read  func(*Entry) (*skill.Skill, error)
	// mayReadLink reports whether a document that is a link may still be read. It may be nil.
	mayReadLink func(*layout.Place) bool
	// byContent is for a file system that need not date its files.
	byContent bool
}

// list reads the skills that are new or changed, and reuses the others.
func (s scan) list(ctx context.Context, places []layout.Place, problems []layout.Problem) (*Listing, error) {
	known := make(map[string]*Entry, len(s.known))
	for _, e := range s.known {
		known[e.Path] = e
	}

	entries := make([]*Entry, len(places))
	errs := make([]error, len(places))
	parallel.Each(len(places), func(i int) {
		place := &places[i]
		var nested []string
		if place.Path == "." {
			nested = layout.Below(places)
		}

		old := known[place.Path]
		if old != nil && s.isCurrent(old, place, nested) {
			entries[i] = old
		} else if ctx.Err() == nil {
			entries[i], errs[i] = s.describe(place, nested)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	listing := &Listing{}
	for _, p := range problems {
		listing.Problems = append(listing.Problems, Problem{Path: p.Path, Reason: p.Err.Error()})
	}
	for i, err := range errs {
		if err != nil {
			problem := Problem{Path: places[i].Path, Loose: places[i].Loose(), Reason: err.Error()}
			listing.Problems = append(listing.Problems, problem)
		}
	}
	listing.Entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e == nil })
	return listing, nil
}

// isCurrent reports whether an earlier entry still describes the skill at a place.
func (s scan) isCurrent(old *Entry, place *layout.Place, nested []string) bool {
	if !old.Settled || old.Place != *place || !slices.Equal(old.nested, nested) {
		return false
	}
	return place.Doc.Type != fs.ModeSymlink || s.mayReadLink == nil || s.mayReadLink(place)
}

// describe reads the skill at a place, and returns its entry.
func (s scan) describe(place *layout.Place, nested []string) (*Entry, error) {
	e := &Entry{
		Place:   *place,
		Settled: s.isSettled(place.Doc) && s.isSettled(place.Policy),
		nested:  nested,
	}
	opened, err := s.read(e)
	if err != nil {
		return nil, err
	}

	if s.byContent {
		e.version = contentVersion(opened)
	} else if !e.Settled {
		e.version = rand.Uint64() // the stamp may stand for other content too
	}
	return e.Redescribe(opened), nil
}

// contentVersion returns a hash of a skill's document.
func contentVersion(s *skill.Skill) uint64 {
	document, _ := s.ReadFile(layout.Entry) // it is in memory
	h := fnv.New64a()
	h.Write(document)
	return h.Sum64()
}

// isSettled reports whether a file is older than its file system's clock tick.
// A newer one could change again, to the same size, and keep its stamp.
func (s scan) isSettled(stamp layout.Stamp) bool {
	tick := 50 * time.Millisecond
	if stamp.Ctime%int64(time.Second) <= 1 {
		tick = 2 * time.Second // FAT's, the coarsest
	}
	return stamp.Ctime < s.began.Add(-tick).UnixNano()
}

// reuseIfEqual returns old if the fresh listing says the same, so that callers can compare pointers.
func reuseIfEqual(old, fresh *Listing) *Listing {
	if old != nil && slices.Equal(old.Entries, fresh.Entries) && slices.Equal(old.Problems, fresh.Problems) {
		return old
	}
	return fresh
}
