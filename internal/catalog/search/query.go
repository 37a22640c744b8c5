package search

import (
	"math"

	"github.com/knack/knack/internal/catalog/search/words"
)

// Only so much of a query is read. Its start says most, and the rest only costs.
const (
	maxQueryBytes = 256 << 10
	maxQueryTerms = 4096 // different ones
)

// A query is a text as weighted terms and pairs of neighbouring terms.
type query struct {
	terms      []queryTerm        // in order of first appearance
	index      map[words.Term]int // each term's index in terms
	pairs      map[pair]int       // each pair's index in pairCounts
	pairCounts []float64          // weighted, as a term's count is
}

type queryTerm struct {
	term   words.Term
	count  float64 // of its occurrences, of which early ones count more
	weight float64 // 0 unless it is among those that are scored
}

// A pair is two indexes of a query's terms.
type pair uint32

func pairOf(first, second int) pair { return pair(first<<16 | second) }

func parseQuery(text string) *query {
	text = text[:min(len(text), maxQueryBytes)]
	terms := words.NewSplitter().Append(nil, text)
	q := &query{index: map[words.Term]int{}, pairs: map[pair]int{}}

	// A long task states its subject first, and then goes into detail.
	lead := leadBoost * (1 - math.Exp(-float64(len(terms))/longQuery))

	previous := -1
	for position, term := range terms {
		i, seen := q.index[term]
		if !seen {
			if len(q.terms) == maxQueryTerms {
				break
			}
			i = len(q.terms)
			q.index[term] = i
			q.terms = append(q.terms, queryTerm{term: term})
		}

		count := 1 + lead*math.Exp(-float64(position)/leadTerms)
		q.terms[i].count += count
		if previous >= 0 {
			q.addPair(pairOf(previous, i), count)
		}
		previous = i
	}
	return q
}

func (q *query) addPair(p pair, count float64) {
	i, seen := q.pairs[p]
	if !seen {
		i = len(q.pairCounts)
		q.pairs[p] = i
		q.pairCounts = append(q.pairCounts, 0)
	}
	q.pairCounts[i] += count
}
