package text

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns up to limit names that word may have been meant as, best
// first: typing mistakes, then names that contain the word or lie within it.
func Nearest(word string, names iter.Seq[string], limit int) []string {
	const longestWord = 255
	if word == "" || len(word) > longestWord {
		return nil
	}

	type match struct {
		name     string
		distance int
	}
	var matches []match
	for name := range names {
		if distance, isNear := distanceTo(word, name); isNear {
			matches = append(matches, match{name: name, distance: distance})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), strings.Compare(a.name, b.name))
	})

	var nearest []string
	for _, m := range matches[:min(limit, len(matches))] {
		nearest = append(nearest, m.name)
	}
	return nearest
}

// distanceTo ranks a name as a reading of word. The longer the word, the more typos it may have.
func distanceTo(word, name string) (distance int, isNear bool) {
	maxTypos := min(3, 1+len(word)/4)
	lengthGap := max(len(name)-len(word), len(word)-len(name))
	if lengthGap <= maxTypos {
		typos := levenshtein.ComputeDistance(word, name)
		if typos <= maxTypos && typos < len(word) {
			return typos, true
		}
	}

	const shortestPart = 3
	if min(len(word), len(name)) < shortestPart {
		return 0, false
	}
	return maxTypos + lengthGap, strings.Contains(name, word) || strings.Contains(word, name)
}

// Suggest words a list of near names as a question to append to an error.
func Suggest(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " (did you mean " + List(names, "or") + "?)"
}
