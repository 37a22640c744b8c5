package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A Part is the rows of a shelf that one Shelf shows.
type Part int

// The parts. Each row is in one.
const (
	Live Part = iota
	Archived
	BuiltIn
)

type facet struct {
	name string
	part Part
}

// A Shelf is a shelf.Shelf, and its own catalog.TrustSource.
type Shelf struct {
	facet
	mirror *Mirror
	index  *search.Index
	view   atomic.Pointer[view]
	mu     sync.Mutex // for making a view
}

// A view is a Shelf at one state.
type view struct {
	rows     *rows
	grants   *grants
	listing  *shelf.Listing
	standing *catalog.TrustSnapshot
}

// Shelf returns the one Shelf for a part of a shelf.
func (m *Mirror) Shelf(name string, part Part) *Shelf {
	m.mu.Lock()
	defer m.mu.Unlock()
	f := facet{name, part}
	if m.shelves[f] == nil {
		m.shelves[f] = &Shelf{facet: f, mirror: m, index: shelf.NewSearchIndex(fmt.Sprint(f), m.Shelves)}
	}
	return m.shelves[f]
}

func (r *Row) part() Part {
	switch {
	case shelf.IsArchived(r.Path):
		return Archived
	case r.BuiltIn():
		return BuiltIn
	}
	return Live
}

// List reads no archive.
func (s *Shelf) List(ctx context.Context) (*shelf.Listing, error) {
	state, err := s.mirror.State(ctx)
	if err = cmp.Or(ctx.Err(), err); err == nil {
		return s.at(state).listing, nil
	} else if !s.mirror.Lenient || ctx.Err() != nil {
		return nil, err
	}
	return &shelf.Listing{Problems: []shelf.Problem{{Path: ".", Reason: err.Error()}}}, nil
}

// Snapshot names the skills that have a receipt.
func (s *Shelf) Snapshot(context.Context) *catalog.TrustSnapshot {
	return s.at(s.mirror.Last()).standing
}

func (s *Shelf) at(state *State) *view {
	rows := state.shelves[s.name]
	if v := s.view.Load(); v != nil && v.rows == rows && v.grants == state.grants {
		return v
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	v := &view{rows: rows, grants: state.grants, listing: &shelf.Listing{}}
	receipts := map[string]bool{}
	for _, r := range state.Rows(s.name) {
		if r.part() != s.part {
			continue
		}
		if err := s.checkEncoding(r.Entry); err != nil {
			problem := shelf.Problem{Path: r.Entry.Path, Loose: r.Entry.Loose(), Reason: err.Error()}
			v.listing.Problems = append(v.listing.Problems, problem)
			continue
		}
		v.listing.Entries = append(v.listing.Entries, r.Entry)
		if r.Records.Receipt != nil {
			receipts[r.Entry.Path] = true
		}
	}
	slices.SortStableFunc(v.listing.Entries, func(a, b *shelf.Entry) int { return a.Depth() - b.Depth() })
	if old := s.view.Load(); old != nil && slices.Equal(old.listing.Entries, v.listing.Entries) &&
		slices.Equal(old.listing.Problems, v.listing.Problems) {
		v.listing = old.listing
	}
	v.standing = &catalog.TrustSnapshot{Receipts: receipts, Grants: state.allGrants()}
	s.view.Store(v)
	return v
}

// checkEncoding finds a row that is not Unicode. No such skill can be stored now, but the first
// release stored it with a warning, and with a description that it had read in a guessed encoding.
func (s *Shelf) checkEncoding(e *shelf.Entry) error {
	if !slices.ContainsFunc(e.Warnings, func(f skill.Finding) bool { return f.Rule == "encoding" }) {
		return nil
	}

	_, err := s.Open(e)
	if errors.Is(err, text.ErrNotUnicode) {
		return err
	}
	return nil // any other failure is told when the skill is loaded
}

// Path names a row.
func (s *Shelf) Path(rel string) string { return path.Join(s.name, s.rowPath(rel)) }

func (s *Shelf) rowPath(rel string) string {
	if s.part == Archived {
		return path.Join(shelf.Archive, rel)
	}
	return rel
}

// Tree returns the version that was listed, though the row may have moved on.
func (s *Shelf) Tree(e *shelf.Entry) (*tree.Tree, error) { return s.mirror.Tree(e.Tree) }

// Open reads the skill from its archive.
func (s *Shelf) Open(e *shelf.Entry) (*skill.Skill, error) {
	t, err := s.Tree(e)
	if err != nil {
		return nil, err
	}
	opened, err := open(e.Path, t, nil, s.mirror.Shelves.Limits)
	if err == nil {
		opened.Name, opened.Description, opened.Slash, opened.Summarized = e.Name, e.Description, e.Slash, e.Summarized
	}
	return opened, err
}

// Files returns a file system that tells of any failure when it is read.
func (s *Shelf) Files(e *shelf.Entry) (fs.FS, string) {
	t, err := s.Tree(e)
	if err != nil {
		return broken{err}, "."
	}
	return t.AsFolder().FS(), "."
}

type broken struct{ err error }

func (b broken) Open(string) (fs.File, error) { return nil, b.err }

// Folder unpacks the skill.
func (s *Shelf) Folder(_ *shelf.Entry, opened *skill.Skill) string {
	return s.mirror.Shelves.Unpack(opened)
}

// SearchIndex returns an index that is kept in the cache.
func (s *Shelf) SearchIndex() *search.Index { return s.index }
