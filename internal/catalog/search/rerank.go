package search

import (
	"slices"
	"sync"

	"github.com/knack/knack/internal/catalog/search/words"
)

// A candidate is one of the best documents, with what its text says of the query.
type candidate struct {
	id    int
	pairs []pairCount // in order of first appearance
	name  []words.Term
}

// A pairCount is how often a candidate has one of the query's pairs, weighted by field.
type pairCount struct {
	index int // in the query
	count float64
}

// rerank rewards the best documents for having the query's words side by side,
// and for a name that the query spells out. Reading a hundred texts costs far
// less than an index of every pair. Scores only rise, so the other documents stay below.
func (r *ranking) rerank() error {
	best, _ := Best(r.scores, reranked)
	candidates, err := r.readCandidates(best)
	if err != nil {
		return err
	}

	weights := r.pairWeights(candidates)
	for _, c := range candidates {
		for _, p := range c.pairs {
			r.scores[c.id] += weights[p.index] * saturate(p.count, docSaturation)
		}

		covered, err := r.coverage(c.name)
		if err != nil {
			return err
		}
		r.scores[c.id] *= 1 + nameBoost*covered*covered
	}
	return nil
}

// pairWeights returns the weight of each of the query's pairs, which is higher the fewer candidates have it.
func (r *ranking) pairWeights(candidates []candidate) []float64 {
	docs := make([]int, len(r.pairCounts))
	for _, c := range candidates {
		for _, p := range c.pairs {
			docs[p.index]++
		}
	}

	weights := make([]float64, len(docs))
	for i, n := range docs {
		if n > 0 {
			weights[i] = pairWeight * r.rarity(n) * saturate(r.pairCounts[i], querySaturation)
		}
	}
	return weights
}

// A scratch is memory that one query after another uses to read candidates.
type scratch struct {
	numbers []uint32 // of one text
	inQuery []uint16 // for each term number, its index in the query, counted from 1
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// readCandidates reads the texts of the best documents, one segment after another.
func (r *ranking) readCandidates(best []Hit) ([]candidate, error) {
	s, _ := scratches.Get().(*scratch)
	defer scratches.Put(s)

	candidates := make([]candidate, 0, len(best))
	slots := make([]int, len(r.pairCounts))
	for _, p := range r.open {
		s.inQuery = slices.Grow(s.inQuery[:0], p.reader.terms)[:p.reader.terms]
		clear(s.inQuery)
		for _, known := range p.known {
			s.inQuery[known.number] = uint16(known.index + 1)
		}

		for _, h := range best {
			ref := r.refs[h.ID]
			if ref.segment != p.segment {
				continue
			}
			name, numbers, err := p.reader.text(ref.doc, s.numbers)
			if err != nil {
				return nil, err
			}
			s.numbers = numbers

			c := candidate{id: h.ID, name: name}
			r.countPairs(&c, numbers, s.inQuery, slots)
			candidates = append(candidates, c)
		}
	}
	return candidates, nil
}

// countPairs finds the query's pairs in a candidate's text. Meanwhile slots has each pair's place in the
// candidate's list, counted from 1; it must be all zeros before, and is so again afterwards.
func (r *ranking) countPairs(c *candidate, numbers []uint32, inQuery []uint16, slots []int) {
	ref := r.refs[c.id]
	for field, length := range ref.segment.lengths[ref.doc] {
		previous := 0
		for _, number := range numbers[:length] {
			current := int(inQuery[number])
			if previous*current != 0 { // one branch, and rarely taken
				if i, ok := r.pairs[pairOf(previous-1, current-1)]; ok {
					if slots[i] == 0 {
						c.pairs = append(c.pairs, pairCount{index: i})
						slots[i] = len(c.pairs)
					}
					c.pairs[slots[i]-1].count += float64(r.scale[c.id][field])
				}
			}
			previous = current
		}
		numbers = numbers[length:]
	}

	for _, p := range c.pairs {
		slots[p.index] = 0
	}
}

// coverage returns the share of a name that the query has, with rare words counting more.
func (r *ranking) coverage(name []words.Term) (float64, error) {
	isScored := func(term words.Term) bool {
		i, ok := r.index[term]
		return ok && r.terms[i].weight > 0
	}
	if !slices.ContainsFunc(name, isScored) {
		return 0, nil
	}

	var covered, whole float64
	for _, term := range name {
		docs, err := r.documentsWith(term)
		if err != nil {
			return 0, err
		}

		rarity := r.rarity(docs)
		whole += rarity
		if isScored(term) {
			covered += rarity
		}
	}
	return covered / whole, nil
}

// documentsWith returns how many of the corpus's documents have a term. The corpus remembers the answer.
func (r *ranking) documentsWith(term words.Term) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	docs, known := r.counts[term]
	if known {
		return docs, nil
	}

	for _, p := range r.open {
		e, err := p.reader.find(term)
		if err != nil {
			return 0, err
		}
		docs += p.countLive(e.postings)
	}
	r.counts[term] = docs
	return docs, nil
}
