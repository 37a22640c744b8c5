package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/search"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/skill"
)

// A Match is a skill that a search found. Scores compare within one search only.
type Match struct {
	*Skill
	Score float64
}

// searchable is what one audience can find. A skill's id is its place in skills.
type searchable struct {
	skills []*Skill
	names  *search.Names
	corpus *search.Corpus
}

// Search returns the best skills for any text, and how many match at all. The
// first search reads every skill, and holds no lock that listing or loading needs.
func (v *View) Search(ctx context.Context, query string, who Audience, limit int) (matches []Match, total int, err error) {
	s, scores, err := v.score(ctx, query, who)
	if err != nil {
		return nil, 0, err
	}
	s.names.Favour(query, scores)
	hits, total := search.Best(scores, limit)
	matches = make([]Match, len(hits))
	for i, h := range hits {
		matches[i] = Match{s.skills[h.ID], h.Score}
	}
	return matches, total, nil
}

// score rebuilds what it finds damaged, and in the end does without the disk.
func (v *View) score(ctx context.Context, query string, who Audience) (*searchable, []float64, error) {
	const triesOnDisk = 3
	s := v.searched[who].Load()
	for try := 0; ; try++ {
		if s == nil || try > 0 {
			var err error
			if s, err = v.prepare(ctx, who, try >= triesOnDisk); err != nil {
				return nil, nil, err
			}
			v.searched[who].Store(s)
		}
		scores, err := s.corpus.Score(query)
		if !errors.Is(err, search.ErrDamaged) || try >= triesOnDisk {
			return s, scores, err
		}
	}
}

func (v *View) prepare(ctx context.Context, who Audience, inMemory bool) (*searchable, error) {
	s := &searchable{skills: slices.Collect(v.Visible(who))}
	names := make([]string, len(s.skills))
	for id, sk := range s.skills {
		names[id] = sk.Name
	}
	s.names = search.NewNames(names)
	var refs []search.Ref
	var err error
	if v.catalog.pinned {
		refs, err = indexPinned(ctx, s.skills)
	} else {
		refs, err = v.indexShelves(ctx, s.skills, inMemory)
	}
	s.corpus = search.NewCorpus(refs)
	return s, err
}

// indexShelves brings up to date the index of each shelf that skills are from.
func (v *View) indexShelves(ctx context.Context, skills []*Skill, inMemory bool) ([]search.Ref, error) {
	refs, onShelf := make([]search.Ref, len(skills)), make([][]search.Ref, len(v.listings))
	for id, s := range skills {
		if onShelf[s.rank] == nil {
			entries := v.listings[s.rank].Entries
			read := func(i int) (search.Document, bool) { return searchText(s.Shelf.Open(entries[i])) }
			var err error
			onShelf[s.rank], err = s.Shelf.SearchIndex().Sync(ctx, search.Source{Keys: shelf.SearchKeys(entries), Read: read, InMemory: inMemory})
			if err != nil {
				return nil, err
			}
		}
		refs[id] = onShelf[s.rank][s.slot]
	}
	return refs, nil
}

// indexPinned indexes apart from the shelves, whose content may have moved on.
func indexPinned(ctx context.Context, skills []*Skill) ([]search.Ref, error) {
	keys := make([]search.Key, len(skills))
	for i := range keys {
		keys[i] = search.Key(i)
	}
	read := func(i int) (search.Document, bool) { return searchText(skills[i].open()) }
	return search.NewIndex("").Sync(ctx, search.Source{Keys: keys, Read: read})
}

func searchText(s *skill.Skill, err error) (search.Document, bool) {
	if err != nil {
		return search.Document{}, false
	}
	return shelf.SearchText(s), true
}
