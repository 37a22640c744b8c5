package search

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/catalog/search/words"
)

const (
	minOverlap    = 0.7 // Jaccard
	minAlikeTerms = 3
)

// Alike groups the texts that use nearly the same words, as indexes in order.
// Each text of a group is like its first, so unlike ones are never chained.
func Alike(texts []string) [][]int { return AlikeFrom(minOverlap, texts) }

// AlikeFrom is Alike from another share of words.
func AlikeFrom(share float64, texts []string) [][]int {
	return group(termSets(texts), share, minAlikeTerms, func(_, _ int) bool { return true })
}

// Duplicates is Alike by protoAgent's rule: 60% of the tokens between spaces. Half of the
// words that carry meaning must be shared too, or a common phrase alone would do.
func Duplicates(texts []string) [][]int {
	const tokenShare, termShare = 0.6, 0.5
	tokens, terms := make([][]words.Term, len(texts)), make([][]words.Term, len(texts))
	numbers := map[string]words.Term{}
	for i, text := range texts {
		for token := range strings.FieldsSeq(strings.ToLower(text)) {
			if numbers[token] == 0 {
				numbers[token] = words.Term(len(numbers)+1) << 16
			}
			tokens[i] = append(tokens[i], numbers[token])
		}
	}
	splitter := words.NewSplitter()
	termsOf := func(i int) []words.Term {
		if terms[i] == nil {
			terms[i] = distinct(telling(splitter.Append(nil, texts[i])))
		}
		return terms[i]
	}
	return group(rarestFirst(tokens), tokenShare, 1, func(a, b int) bool { return overlap(termsOf(a), termsOf(b)) >= termShare })
}

// A lead is a group whose first set has a term, and how many terms it has from there on.
type lead struct{ group, rest, size int32 }

func group(sets [][]words.Term, share float64, least int, also func(a, b int) bool) [][]int {
	const slack = 1e-9
	var groups [][]int
	var seenBy []int32
	// Two sets that overlap enough must share one of their few rarest terms.
	byRareTerm := map[words.Term][]lead{}
	for i, set := range sets {
		if len(set) < least {
			continue
		}
		rare, match := set[:len(set)-int(math.Ceil(share*float64(len(set))-slack))+1], len(groups)
		for at, term := range rare {
			for _, p := range byRareTerm[term] {
				if seenBy[p.group] == int32(i) || int(p.group) >= match {
					continue
				}
				// This is the first term that they share, so only the rest of each can add to it.
				seenBy[p.group] = int32(i)
				most := min(len(set)-at, int(p.rest))
				if first := groups[p.group][0]; float64(most) >= share*float64(len(set)+int(p.size)-most)-slack && overlap(set, sets[first]) >= share && also(i, first) {
					match = int(p.group)
				}
			}
		}
		if match < len(groups) {
			groups[match] = append(groups[match], i)
			continue
		}
		for at, term := range rare {
			byRareTerm[term] = append(byRareTerm[term], lead{int32(len(groups)), int32(len(set) - at), int32(len(set))})
		}
		groups, seenBy = append(groups, []int{i}), append(seenBy, int32(i))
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
	sets := make([][]words.Term, len(texts))
	for i, text := range texts {
		sets[i] = telling(splitter.Append(nil, text))
	}
	return rarestFirst(sets)
}

var formula = sync.OnceValue(func() []words.Term {
	return words.NewSplitter().Append(nil, "use user asks wants needs requests mentions says whenever skill")
})

// telling drops the words of "use when the user asks", which any two descriptions may share.
func telling(terms []words.Term) []words.Term {
	return slices.DeleteFunc(terms, func(t words.Term) bool { return slices.Contains(formula(), t) })
}

func distinct(terms []words.Term) []words.Term {
	slices.Sort(terms)
	return slices.Compact(terms)
}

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
