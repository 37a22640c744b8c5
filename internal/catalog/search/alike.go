package search

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/catalog/search/words"
)

const (
	// minOverlap is the share of their words that alike texts have in common, as a Jaccard index.
	minOverlap = 0.7
	// minAlikeTerms is the fewest words from which a text's likeness can be told.
	minAlikeTerms = 3
)

// Alike groups the texts that use nearly the same words, and gives each group as indexes in order.
// Every text of a group is like the group's first, so unlike texts are never chained.
func Alike(texts []string) [][]int {
	return AlikeFrom(minOverlap, texts)
}

// AlikeFrom is [Alike] for texts that have at least some share of their words in common.
func AlikeFrom(share float64, texts []string) [][]int {
	return groupSets(termSets(texts), share, minAlikeTerms, nil)
}

// Duplicates is [Alike] by protoAgent's rule: texts share 60% of the tokens between spaces. They must also
// share half of the words that carry meaning, or a common phrase alone would do.
func Duplicates(texts []string) [][]int {
	const tokenShare, termShare = 0.6, 0.5

	// Few pairs pass the first test, so a text's terms are worked out only when they are needed.
	splitter := words.NewSplitter()
	terms := make([][]words.Term, len(texts))
	termsOf := func(i int) []words.Term {
		if terms[i] == nil {
			terms[i] = distinct(withoutBoilerplate(splitter.Append(nil, texts[i])))
		}
		return terms[i]
	}

	shareTerms := func(a, b int) bool { return overlap(termsOf(a), termsOf(b)) >= termShare }
	return groupSets(tokenSets(texts), tokenShare, 1, shareTerms)
}

// tokenSets returns each text's distinct tokens between spaces, numbered, and rarest first.
func tokenSets(texts []string) [][]words.Term {
	sets := make([][]words.Term, len(texts))
	numbers := map[string]words.Term{}
	for i, text := range texts {
		for token := range strings.FieldsSeq(strings.ToLower(text)) {
			if numbers[token] == 0 {
				numbers[token] = words.Term(len(numbers)+1) << 16 // rarestFirst drops the low 16 bits
			}
			sets[i] = append(sets[i], numbers[token])
		}
	}
	return rarestFirst(sets)
}

// Overlaps returns, for each of others, the share of words that it has in common with text.
// The share is 0 for texts that are too short to tell.
func Overlaps(text string, others []string) []float64 {
	sets := termSets(append([]string{text}, others...))
	shares := make([]float64, len(others))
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
	sets := make([][]words.Term, len(texts))
	for i, text := range texts {
		sets[i] = withoutBoilerplate(splitter.Append(nil, text))
	}
	return rarestFirst(sets)
}

var boilerplate = sync.OnceValue(func() []words.Term {
	return words.NewSplitter().Append(nil, "use user asks wants needs requests mentions says whenever skill")
})

// withoutBoilerplate drops the words of "use when the user asks", which any two descriptions may share.
func withoutBoilerplate(terms []words.Term) []words.Term {
	return slices.DeleteFunc(terms, func(t words.Term) bool { return slices.Contains(boilerplate(), t) })
}

func distinct(terms []words.Term) []words.Term {
	slices.Sort(terms)
	return slices.Compact(terms)
}

// rarestFirst makes each list a sorted set, whose terms are renumbered so that the rarest sort first.
func rarestFirst(sets [][]words.Term) [][]words.Term {
	counts := map[words.Term]int{}
	for i := range sets {
		sets[i] = distinct(sets[i])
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

// overlap returns the Jaccard index of two sorted sets.
func overlap(a, b []words.Term) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			i++
			j++
			shared++
		}
	}
	return float64(shared) / float64(len(a)+len(b)-shared)
}
