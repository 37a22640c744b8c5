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

// triesOnDisk is how often a search tries the cache on disk before it builds an index in memory.
const triesOnDisk = 3

// A Match is a skill that a search found. Scores compare within one search only.
type Match struct {
	*Skill
	Score float64
	Other int // if Skill is nil, the match's index among the others that SearchWith was given
}

// A searchable is what one audience can find. A skill's id is its index in skills.
type searchable struct {
	skills []*Skill
	names  *search.Names
	refs   []search.Ref
	corpus *search.Corpus
}

// Search returns the best skills for any text, and how many match at all. The
// first search reads every skill, and holds no lock that listing or loading needs.
func (v *View) Search(
	ctx context.Context, query string, who Audience, limit int,
) (matches []Match, total int, err error) {
	return v.SearchWith(ctx, query, who, limit, nil)
}

// SearchWith is like [View.Search], and ranks some other documents together with the view's skills.
func (v *View) SearchWith(
	ctx context.Context, query string, who Audience, limit int, others []search.Document,
) (matches []Match, total int, err error) {
	s, scores, err := v.score(ctx, query, who, others)
	if err != nil {
		return nil, 0, err
	}
	s.names.Favour(query, scores)

	hits, total := search.Best(scores, limit)
	matches = make([]Match, len(hits))
	for i, hit := range hits {
		matches[i] = Match{Score: hit.Score, Other: hit.ID - len(s.skills)}
		if hit.ID < len(s.skills) {
			matches[i].Skill = s.skills[hit.ID]
		}
	}
	return matches, total, nil
}

// ForgetSearch frees what searching has built for this view alone. The next search builds it again.
func (v *View) ForgetSearch() {
	v.searched[Model].Store(nil)
	v.searched[Person].Store(nil)
}

// score returns the score of every document. It rebuilds a damaged cache, and in the end does without the disk.
func (v *View) score(
	ctx context.Context, query string, who Audience, others []search.Document,
) (*searchable, []float64, error) {
	for try := 0; ; try++ {
		isLastTry := try == triesOnDisk
		own := v.searched[who].Load()
		if own == nil || try > 0 {
			built, err := v.buildSearchable(ctx, who, isLastTry)
			if err != nil {
				return nil, nil, err
			}
			own = built
		}

		all, err := own.with(ctx, others)
		if err != nil {
			return nil, nil, err
		}
		scores, err := all.corpus.Score(query)
		if !errors.Is(err, search.ErrDamaged) || isLastTry {
			return all, scores, err
		}
	}
}

// with returns a searchable that has some more documents after the skills.
func (s *searchable) with(ctx context.Context, others []search.Document) (*searchable, error) {
	if len(others) == 0 {
		return s, nil
	}

	refs, err := indexInMemory(ctx, len(others), func(i int) (search.Document, bool) { return others[i], true })
	if err != nil {
		return nil, err
	}
	names := make([]string, len(others))
	for i, document := range others {
		names[i] = document.Name
	}
	return &searchable{
		skills: s.skills,
		names:  s.names.With(names),
		corpus: search.NewCorpus(slices.Concat(s.refs, refs)),
	}, nil
}

// buildSearchable indexes what an audience can see, and keeps the result for the view's next search.
func (v *View) buildSearchable(ctx context.Context, who Audience, inMemory bool) (*searchable, error) {
	skills := slices.DeleteFunc(slices.Collect(v.Visible(who)), (*Skill).IsDisabled)
	refs, err := v.indexSkills(ctx, skills, inMemory)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(skills))
	for id, s := range skills {
		names[id] = s.Name
	}

	built := &searchable{skills: skills, names: search.NewNames(names), refs: refs, corpus: search.NewCorpus(refs)}
	v.searched[who].Store(built)
	if notify := v.catalog.settings.Searched; notify != nil {
		notify(v)
	}
	return built, nil
}

// indexSkills returns where an index holds each skill. It brings the index of each of their shelves up to date.
func (v *View) indexSkills(ctx context.Context, skills []*Skill, inMemory bool) ([]search.Ref, error) {
	if v.catalog.pinned { // the shelves may have other content by now
		return indexInMemory(ctx, len(skills), func(i int) (search.Document, bool) {
			return searchText(skills[i].open())
		})
	}

	refs := make([]search.Ref, len(skills))
	byRank := make([][]search.Ref, len(v.parts))
	for id, s := range skills {
		if byRank[s.rank] == nil {
			onShelf, err := indexShelf(ctx, s.Shelf, v.parts[s.rank].listing.Entries, inMemory)
			if err != nil {
				return nil, err
			}
			byRank[s.rank] = onShelf
		}
		refs[id] = byRank[s.rank][s.slot]
	}
	return refs, nil
}

// indexShelf leaves out a skill that cannot be read. It fails in an outage, or a search would quietly miss skills.
func indexShelf(ctx context.Context, from shelf.Shelf, entries []*shelf.Entry, inMemory bool) ([]search.Ref, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	read := func(i int) (search.Document, bool) {
		opened, err := from.Open(entries[i])
		if outage.Is(err) {
			stop(err)
		}
		return searchText(opened, err)
	}
	source := search.Source{Keys: shelf.SearchKeys(entries), Read: read, InMemory: inMemory}
	refs, err := from.SearchIndex().Sync(ctx, source)
	if err != nil {
		return nil, context.Cause(ctx)
	}
	return refs, nil
}

func indexInMemory(ctx context.Context, count int, read func(int) (search.Document, bool)) ([]search.Ref, error) {
	keys := make([]search.Key, count)
	for i := range keys {
		keys[i] = search.Key(i)
	}
	return search.NewIndex("").Sync(ctx, search.Source{Keys: keys, Read: read})
}

// searchText turns the result of opening a skill into that of [search.Source.Read].
func searchText(s *skill.Skill, err error) (search.Document, bool) {
	if err != nil {
		return search.Document{}, false
	}
	return shelf.SearchText(s), true
}
