package recall

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/lru"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/skill"
)

// mostRemembered is how many skills' procedures, and how many archives' fingerprints, a set remembers.
const mostRemembered = 100_000

// A Set is the recalls that hold at one moment. What it says never changes, so its address identifies it.
// A nil Set has none. It is safe for concurrent use.
type Set struct {
	all         []*Recall
	byItem      map[string]*Recall
	byDigest    map[string]*Recall
	byProcedure map[string][]content

	procedures   *lru.Cache[*shelf.Entry, string]
	fingerprints *lru.Cache[string, Fingerprint] // by archive
}

// A content is one version that a recall covers.
type content struct {
	Fingerprint
	recall *Recall
}

// NewSet returns the set of some recalls, which is nil for none.
func NewSet(recalls []*Recall) *Set {
	if len(recalls) == 0 {
		return nil
	}

	s := &Set{
		all:          slices.Clone(recalls),
		byItem:       map[string]*Recall{},
		byDigest:     map[string]*Recall{},
		byProcedure:  map[string][]content{},
		procedures:   lru.New[*shelf.Entry, string](mostRemembered),
		fingerprints: lru.New[string, Fingerprint](mostRemembered),
	}
	slices.SortFunc(s.all, func(a, b *Recall) int { return strings.Compare(a.Item(), b.Item()) })
	for _, r := range s.all {
		s.byItem[r.Item()] = r
		for _, f := range r.Contents {
			s.byDigest[f.Digest] = r
			if f.Procedure != "" {
				s.byProcedure[f.Procedure] = append(s.byProcedure[f.Procedure], content{Fingerprint: f, recall: r})
			}
		}
	}
	return s
}

// All returns every recall, by skill. The caller must not modify them.
func (s *Set) All() []*Recall {
	if s == nil {
		return nil
	}
	return s.all
}

// OfSkill returns the recalls of a registered ID, that of the whole skill first.
func (s *Set) OfSkill(id string) []*Recall {
	return slices.DeleteFunc(slices.Clone(s.All()), func(r *Recall) bool { return r.Skill != id })
}

// OfVersion returns the recall that names a registered ID, or a digest, or nil. It reads nothing, and so
// finds no copy that differs at all.
func (s *Set) OfVersion(id, digest string) *Recall {
	if s == nil {
		return nil
	}
	if whole := s.byItem[id]; whole != nil {
		return whole
	}
	return s.byDigest[digest]
}

// HasDigest reports whether exactly this content is recalled.
func (s *Set) HasDigest(digest string) bool { return s != nil && s.byDigest[digest] != nil }

// A Candidate is a skill on a shelf, which a recall may cover.
type Candidate struct {
	Shelf  shelf.Shelf
	Entry  *shelf.Entry
	Limits skill.Limits
	// ID is the skill's ID in the registry, or "" for a skill on any other shelf.
	ID string
	// OnlyDocument says that the skill may have files which its shelf does not show.
	OnlyDocument bool
	// Reread says that a skill in a folder may have changed since it was listed.
	Reread bool
}

// Find returns the recall that covers a skill, or nil. It fails only in an outage: a skill that cannot be
// read for another reason cannot be loaded either.
func (s *Set) Find(c Candidate) (*Recall, error) {
	if s == nil {
		return nil, nil
	}
	if named := s.OfVersion(c.ID, c.Entry.Digest); named != nil {
		return named, nil
	}

	procedure, err := s.procedureOf(c)
	if outage.Is(err) {
		return nil, err
	}
	alike := s.byProcedure[procedure]
	if len(alike) == 0 {
		return nil, nil
	}
	if c.OnlyDocument {
		return alike[0].recall, nil
	}

	f, err := s.fingerprintOf(c)
	if outage.Is(err) {
		return nil, err
	}
	if f.Whole == "" { // nothing shows that its other files differ
		return alike[0].recall, nil
	}
	return s.OfContent(c.ID, f), nil
}

// OfContent returns the recall that covers some content, or nil. The ID is the one that it is registered under,
// if any.
//
// A copy has a recalled version's procedure, and changes none of its files, though it may lack or add some.
// Under the recalled ID any change at all makes another version, so that a fix can be registered.
func (s *Set) OfContent(id string, f Fingerprint) *Recall {
	if s == nil {
		return nil
	}
	for _, recalled := range s.byProcedure[f.Procedure] {
		isOtherVersion := id == recalled.recall.Skill || slices.Contains(recalled.recall.Spared, f.Whole)
		if f.Whole == recalled.Whole || !isOtherVersion && !f.changesFileOf(recalled.Fingerprint) {
			return recalled.recall
		}
	}
	return s.byDigest[f.Digest]
}

// OfFiles is [Set.OfContent] for files in memory. Files that are no skill are covered by no recall.
func (s *Set) OfFiles(id string, files *tree.Tree, limits skill.Limits) *Recall {
	if s == nil {
		return nil
	}
	f, err := FingerprintOf(files, limits)
	if err != nil {
		return nil
	}
	return s.OfContent(id, f)
}

func (s *Set) procedureOf(c Candidate) (string, error) {
	if c.Entry.Procedure != "" {
		return c.Entry.Procedure, nil
	}
	isArchive := c.Entry.Tree != ""
	if known, ok := s.procedures.Get(c.Entry); ok && (isArchive || !c.Reread) {
		return known, nil
	}

	var procedure string
	if isArchive { // its shelf would open it with the description that it was registered with
		f, err := s.fingerprintOf(c)
		if err != nil {
			return "", err
		}
		procedure = f.Procedure
	} else {
		opened, err := c.Shelf.Open(c.Entry)
		if err != nil {
			return "", err
		}
		procedure = ProcedureOf(opened)
	}
	s.procedures.Put(c.Entry, procedure, 1)
	return procedure, nil
}

func (s *Set) fingerprintOf(c Candidate) (Fingerprint, error) {
	if known, ok := s.fingerprints.Get(c.Entry.Tree); ok {
		return known, nil
	}

	files, err := c.Shelf.Tree(c.Entry)
	if err != nil {
		return Fingerprint{}, err
	}
	f, err := FingerprintOf(files, c.Limits)
	if err == nil && c.Entry.Tree != "" {
		s.fingerprints.Put(c.Entry.Tree, f, 1)
	}
	return f, err
}
