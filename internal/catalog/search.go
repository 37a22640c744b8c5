package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/skill"
)

// A Match is a skill that a search found. Scores compare within one search only.
type Match struct {
	*Skill
	Score float64
	Other int // if Skill is nil, its index among the others that SearchWith was given
}

// searchable is what one audience can find. A skill's id is its place in skills.
type searchable struct {
	skills []*Skill
	names  *search.Names
	refs   []search.Ref
	corpus *search.Corpus
}

// Search returns the best skills for any text, and how many match at all. The
// first search reads every skill, and holds no lock that listing or loading needs.
func (v *View) Search(ctx context.Context, query string, who Audience, limit int) (matches []Match, total int, err error) {
	return v.SearchWith(ctx, query, who, limit, nil)
}

// SearchWith is Search among the view's skills and some others, which it does not have.
func (v *View) SearchWith(ctx context.Context, query string, who Audience, limit int, others []search.Document) (matches []Match, total int, err error) {
	s, scores, err := v.score(ctx, query, who, others)
	if err != nil {
		return nil, 0, err
	}
	s.names.Favour(query, scores)
	hits, total := search.Best(scores, limit)
	matches = make([]Match, len(hits))
	for i, h := range hits {
		if matches[i] = (Match{Score: h.Score, Other: h.ID - len(s.skills)}); h.ID < len(s.skills) {
			matches[i].Skill = s.skills[h.ID]
		}
	}
	return matches, total, nil
}

// ForgetSearch frees what searching has built for this view alone. The next search builds it again.
func (v *View) ForgetSearch() {
	v.searched[Model].Store(nil)
	v.searched[Person].Store(nil)
}

// score rebuilds what it finds damaged, and in the end does without the disk.
func (v *View) score(ctx context.Context, query string, who Audience, others []search.Document) (*searchable, []float64, error) {
	const triesOnDisk = 3
	s := v.searched[who].Load()
	for try := 0; ; try++ {
		if s == nil || try > 0 {
			var err error
			if s, err = v.prepare(ctx, who, try >= triesOnDisk); err != nil {
				return nil, nil, err
			}
			if v.searched[who].Store(s); v.catalog.settings.Searched != nil {
				v.catalog.settings.Searched(v)
			}
		}
		all, err := s.with(ctx, others)
		if err != nil {
			return nil, nil, err
		}
		scores, err := all.corpus.Score(query)
		if !errors.Is(err, search.ErrDamaged) || try >= triesOnDisk {
			return all, scores, err
		}
	}
}

// with adds documents after the skills.
func (s *searchable) with(ctx context.Context, others []search.Document) (*searchable, error) {
	if len(others) == 0 {
		return s, nil
	}
	refs, err := inMemory(ctx, len(others), func(i int) (search.Document, bool) { return others[i], true })
	names := make([]string, len(others))
	for i, d := range others {
		names[i] = d.Name
	}
	return &searchable{skills: s.skills, names: s.names.With(names), corpus: search.NewCorpus(slices.Concat(s.refs, refs))}, err
}

func (v *View) prepare(ctx context.Context, who Audience, offDisk bool) (*searchable, error) {
	s := &searchable{skills: slices.Collect(v.Visible(who))}
	names := make([]string, len(s.skills))
	for id, sk := range s.skills {
		names[id] = sk.Name
	}
	s.names = search.NewNames(names)
	var err error
	if v.catalog.pinned {
		// Apart from the shelves, whose content may have moved on.
		s.refs, err = inMemory(ctx, len(s.skills), func(i int) (search.Document, bool) { return searchText(s.skills[i].open()) })
	} else {
		s.refs, err = v.indexShelves(ctx, s.skills, offDisk)
	}
	s.corpus = search.NewCorpus(s.refs)
	return s, err
}

// indexShelves brings up to date the index of each shelf that skills are from.
func (v *View) indexShelves(ctx context.Context, skills []*Skill, offDisk bool) ([]search.Ref, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	refs, onShelf := make([]search.Ref, len(skills)), make([][]search.Ref, len(v.parts))
	for id, s := range skills {
		if onShelf[s.rank] == nil {
			entries := v.parts[s.rank].listing.Entries
			read := func(i int) (search.Document, bool) {
				opened, err := s.Shelf.Open(entries[i])
				if outage.Is(err) { // or the search would quietly miss it
					stop(err)
				}
				return searchText(opened, err)
			}
			var err error
			onShelf[s.rank], err = s.Shelf.SearchIndex().Sync(ctx, search.Source{Keys: shelf.SearchKeys(entries), Read: read, InMemory: offDisk})
			if err != nil {
				return nil, context.Cause(ctx)
			}
		}
		refs[id] = onShelf[s.rank][s.slot]
	}
	return refs, nil
}

func inMemory(ctx context.Context, count int, read func(int) (search.Document, bool)) ([]search.Ref, error) {
	keys := make([]search.Key, count)
	for i := range keys {
		keys[i] = search.Key(i)
	}
	return search.NewIndex("").Sync(ctx, search.Source{Keys: keys, Read: read})
}

func searchText(s *skill.Skill, err error) (search.Document, bool) {
	if err != nil {
		return search.Document{}, false
	}
	return shelf.SearchText(s), true
}
