package search

import (
	"math"
	"slices"

	"github.com/knack/knack/internal/catalog/search/words"
)

// roundingSlack keeps a share that is met exactly from being missed through floating-point error.
const roundingSlack = 1e-9

// A grouper groups sets without comparing every pair. Two sets that overlap enough must share
// one of their few rarest terms, so it compares only those that do.
type grouper struct {
	sets    [][]words.Term // each sorted rarest first
	share   float64
	confirm func(a, b int) bool // a further test of two sets that overlap enough; may be nil

	groups     [][]int
	lastSeenBy []int32 // for each group, the last set that was compared with it
	byRareTerm map[words.Term][]groupRef
}

// A groupRef is a group whose first set has some term.
type groupRef struct {
	group int32
	rest  int32 // how many terms that set has from this term on
	size  int32 // how many it has in all
}

// groupSets puts each set of at least minSize terms into the first group whose first set overlaps it by share.
// It returns the groups that have several sets.
func groupSets(sets [][]words.Term, share float64, minSize int, confirm func(a, b int) bool) [][]int {
	g := grouper{sets: sets, share: share, confirm: confirm, byRareTerm: map[words.Term][]groupRef{}}
	for i, set := range sets {
		if len(set) < minSize {
			continue
		}
		if group, ok := g.find(i); ok {
			g.groups[group] = append(g.groups[group], i)
		} else {
			g.startGroup(i)
		}
	}
	return slices.DeleteFunc(g.groups, func(group []int) bool { return len(group) < 2 })
}

// rareTerms returns the start of a set, of which any set that overlaps it enough must have a term.
func (g *grouper) rareTerms(set []words.Term) []words.Term {
	mustShare := int(math.Ceil(g.share*float64(len(set)) - roundingSlack))
	return set[:len(set)-mustShare+1]
}

// find returns the first group that set i belongs in.
func (g *grouper) find(i int) (group int, ok bool) {
	set := g.sets[i]
	match := len(g.groups)
	for at, term := range g.rareTerms(set) {
		for _, ref := range g.byRareTerm[term] {
			if g.lastSeenBy[ref.group] == int32(i) || int(ref.group) >= match {
				continue
			}
			g.lastSeenBy[ref.group] = int32(i)

			// This is the first term that the two share, so only the rest of each can add to it.
			mostShared := min(len(set)-at, int(ref.rest))
			leastUnion := len(set) + int(ref.size) - mostShared
			mayMatch := float64(mostShared) >= g.share*float64(leastUnion)-roundingSlack
			if mayMatch && g.matches(i, g.groups[ref.group][0]) {
				match = int(ref.group)
			}
		}
	}
	return match, match < len(g.groups)
}

func (g *grouper) matches(a, b int) bool {
	return overlap(g.sets[a], g.sets[b]) >= g.share && (g.confirm == nil || g.confirm(a, b))
}

func (g *grouper) startGroup(i int) {
	set := g.sets[i]
	for at, term := range g.rareTerms(set) {
		ref := groupRef{group: int32(len(g.groups)), rest: int32(len(set) - at), size: int32(len(set))}
		g.byRareTerm[term] = append(g.byRareTerm[term], ref)
	}
	g.groups = append(g.groups, []int{i})
	g.lastSeenBy = append(g.lastSeenBy, int32(i))
}
