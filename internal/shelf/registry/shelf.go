package registry

import (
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

// A shelfKey names one part of one shelf.
type shelfKey struct {
	name string
	part Part
}

// A Shelf is one part of a shelf in the database, as a [shelf.Shelf]. It is also its own [catalog.TrustSource].
type Shelf struct {
	shelfKey
	mirror *Mirror
	index  *search.Index
	view   atomic.Pointer[view]
	mu     sync.Mutex // for making a view
}

// A view is a Shelf at one state.
type view struct {
	rows    *rows
	grants  *grants
	listing *shelf.Listing
	trust   *catalog.TrustSnapshot
}

// Shelf returns a part of a shelf. Every call with the same arguments returns the same Shelf.
func (m *Mirror) Shelf(name string, part Part) *Shelf {
	m.mu.Lock()
	defer m.mu.Unlock()

	key := shelfKey{name: name, part: part}
	if m.shelves[key] == nil {
		index := shelf.NewSearchIndex(fmt.Sprint(key), m.Shelves)
		m.shelves[key] = &Shelf{shelfKey: key, mirror: m, index: index}
	}
	return m.shelves[key]
}

// List returns the shelf's skills from the mirror, without reading any archive.
func (s *Shelf) List(ctx context.Context) (*shelf.Listing, error) {
	state, err := s.mirror.State(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && s.mirror.Lenient:
		return &shelf.Listing{Problems: []shelf.Problem{{Path: ".", Reason: err.Error()}}}, nil
	case err != nil:
		return nil, err
	}
	return s.viewAt(state).listing, nil
}

// Snapshot returns the skills that have a receipt, and the grants, as the mirror last read them.
func (s *Shelf) Snapshot(context.Context) *catalog.TrustSnapshot {
	return s.viewAt(s.mirror.Last()).trust
}

// viewAt returns the shelf as it is in a state. The view is made anew only if the rows or grants have changed.
func (s *Shelf) viewAt(state *State) *view {
	rows := state.shelves[s.name]
	if v := s.view.Load(); v != nil && v.rows == rows && v.grants == state.grants {
		return v
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	listing, receipts := s.listRows(state.allRows(s.name))

	// Callers compare pointers, so a listing that says the same is kept.
	old := s.view.Load()
	if old != nil && slices.Equal(old.listing.Entries, listing.Entries) &&
		slices.Equal(old.listing.Problems, listing.Problems) {
		listing = old.listing
	}

	v := &view{
		rows:    rows,
		grants:  state.grants,
		listing: listing,
		trust:   &catalog.TrustSnapshot{Receipts: receipts, Grants: state.allGrants()},
	}
	s.view.Store(v)
	return v
}

// listRows returns a listing of the rows in this shelf's part, and the paths of those with a receipt.
func (s *Shelf) listRows(all []*Row) (listing *shelf.Listing, receipts map[string]bool) {
	listing = &shelf.Listing{}
	receipts = map[string]bool{}
	for _, r := range all {
		if r.part() != s.part {
			continue
		}
		if err := s.checkEncoding(r.Entry); err != nil {
			problem := shelf.Problem{Path: r.Entry.Path, Loose: r.Entry.Loose(), Reason: err.Error()}
			listing.Problems = append(listing.Problems, problem)
			continue
		}

		listing.Entries = append(listing.Entries, r.Entry)
		if r.Records.Receipt != nil && r.Entry.Candidate == nil {
			receipts[r.Entry.Path] = true
		}
	}

	slices.SortStableFunc(listing.Entries, func(a, b *shelf.Entry) int { return a.Depth() - b.Depth() })
	return listing, receipts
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

// Path names a row for people, by its shelf and path.
func (s *Shelf) Path(rel string) string { return path.Join(s.name, s.rowPath(rel)) }

func (s *Shelf) rowPath(rel string) string {
	if s.part == Archived {
		return path.Join(shelf.Archive, rel)
	}
	return rel
}

// Tree returns the version that was listed, though the row may have moved on.
func (s *Shelf) Tree(e *shelf.Entry) (*tree.Tree, error) { return s.mirror.Tree(e.Tree) }

// Open reads a skill from its archive, under the name and description that it is listed with.
func (s *Shelf) Open(e *shelf.Entry) (*skill.Skill, error) {
	t, err := s.Tree(e)
	if err != nil {
		return nil, err
	}
	opened, err := open(e.Path, t, nil, s.mirror.Shelves.Limits)
	if err != nil {
		return nil, err
	}

	opened.Name = e.Name
	opened.Description = e.Description
	opened.Slash = e.Slash
	opened.Summarized = e.Summarized
	return opened, nil
}

// Files returns a skill's files. If the archive cannot be read, every read of the file system says why.
func (s *Shelf) Files(e *shelf.Entry) (fs.FS, string) {
	t, err := s.Tree(e)
	if err != nil {
		return failingFS{err: err}, "."
	}
	return t.AsFolder().FS(), "."
}

// A failingFS answers every Open with one error.
type failingFS struct {
	err error
}

func (f failingFS) Open(string) (fs.File, error) { return nil, f.err }

// Folder unpacks the skill into the cache; see [shelf.Options.Unpack].
func (s *Shelf) Folder(_ *shelf.Entry, opened *skill.Skill) string {
	return s.mirror.Shelves.Unpack(opened)
}

// SearchIndex returns an index that is kept in the cache.
func (s *Shelf) SearchIndex() *search.Index { return s.index }
