package search

import (
	"math"
	"slices"

	"github.com/knack/knack/internal/words"
)

const (
	minOverlap    = 0.7 // Jaccard
	minAlikeTerms = 3
)

// Alike groups the texts that use nearly the same words, as indexes in order.
// Each text of a group is like its first, so unlike ones are never chained.
func Alike(texts []string) [][]int {
	sets := termSets(texts)
	var groups [][]int
	// Two sets that overlap enough must share one of their few rarest terms.
	byRareTerm := map[words.Term][]int{}
	for i, set := range sets {
		if len(set) < minAlikeTerms {
			continue
		}
		rare := set[:len(set)-int(math.Ceil(minOverlap*float64(len(set))-1e-9))+1]
		var near []int
		for _, term := range rare {
			near = append(near, byRareTerm[term]...)
		}
		slices.Sort(near)
		near = slices.Compact(near)
		if at := slices.IndexFunc(near, func(g int) bool { return overlap(set, sets[groups[g][0]]) >= minOverlap }); at >= 0 {
			groups[near[at]] = append(groups[near[at]], i)
			continue
		}
		for _, term := range rare {
			byRareTerm[term] = append(byRareTerm[term], len(groups))
		}
		groups = append(groups, []int{i})
	}
	return slices.DeleteFunc(groups, func(g []int) bool { return len(g) < 2 })
}

// Overlaps returns, for each of others, the share of words that it has in common
// with text. It is 0 for texts too short to tell.
func Overlaps(text string, others []string) []float64 {
	sets, shares := termSets(append([]string{text}, others...)), make([]float64, len(others))
	for i, set := range sets[1:] {
		if min(len(set), len(sets[0])) >= minAlikeTerms {
			shares[i] = overlap(sets[0], set)
		}
	}
	return shares
}

// termSets returns each text's distinct terms, rarest first.
func termSets(texts []string) [][]words.Term {
	splitter := words.NewSplitter()
	sets, counts := make([][]words.Term, len(texts)), map[words.Term]int{}
	for i, text := range texts {
		terms := splitter.Append(nil, text)
		slices.Sort(terms)
		sets[i] = slices.Compact(terms)
		for _, term := range sets[i] {
			counts[term]++
		}
	}
	// The count replaces the hash's top bits, so plain order is rarest first.
	for _, set := range sets {
		for i, term := range set {
			set[i] = words.Term(min(counts[term], math.MaxUint16))<<48 | term>>16
		}
		slices.Sort(set)
	}
	return sets
}

func overlap(a, b []words.Term) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			i, j, shared = i+1, j+1, shared+1
		}
	}
	return float64(shared) / float64(len(a)+len(b)-shared)
}
