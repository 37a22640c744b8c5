package shelf

import (
	"context"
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
	// byContent is for a file system that need not date its files.
	byContent bool
}

// list reads the skills that are new or changed, and reuses the others.
func (s scan) list(ctx context.Context, places []layout.Place, problems []layout.Problem) (*Listing, error) {
	known := make(map[string]*Entry, len(s.known))
	for _, e := range s.known {
		known[e.Path] = e
	}
	entries, errs := make([]*Entry, len(places)), make([]error, len(places))
	parallel.Each(len(places), func(i int) {
		p := &places[i]
		e := &Entry{}
		if p.Path == "." {
			e.nested = layout.Below(places)
		}
		if old := known[p.Path]; old != nil && old.Settled && old.Place == *p && slices.Equal(old.nested, e.nested) {
			entries[i] = old
		} else if ctx.Err() == nil {
			entries[i], errs[i] = s.describe(e, p)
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
			listing.Problems = append(listing.Problems, Problem{places[i].Path, places[i].Loose(), err.Error()})
		}
	}
	listing.Entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e == nil })
	return listing, nil
}

func (s scan) describe(e *Entry, p *layout.Place) (*Entry, error) {
	e.Place, e.Settled = *p, s.isSettled(p.Doc) && s.isSettled(p.Policy)
	opened, err := s.read(e)
	if err != nil {
		return nil, err
	}
	if s.byContent {
		e.version = contentVersion(opened)
	} else if !e.Settled {
		e.version = rand.Uint64()
	}
	return e.Redescribe(opened), nil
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

// replace returns old if the new listing says the same, so that callers can
// compare pointers.
func replace(old, fresh *Listing) *Listing {
	if old != nil && slices.Equal(old.Entries, fresh.Entries) && slices.Equal(old.Problems, fresh.Problems) {
		return old
	}
	return fresh
}
