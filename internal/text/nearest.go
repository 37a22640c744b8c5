package text

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns up to limit names that word may have been meant as, best
// first: slips of the keyboard, then names that contain it or lie within it.
func Nearest(word string, names iter.Seq[string], limit int) []string {
	const longest, shortestPart = 255, 3
	if word == "" || len(word) > longest {
		return nil
	}
	type match struct {
		name string
		cost int
	}
	slips := min(3, 1+len(word)/4)
	var matches []match
	for name := range names {
		gap := max(len(name)-len(word), len(word)-len(name))
		if gap <= slips {
			if d := levenshtein.ComputeDistance(word, name); d <= slips && d < len(word) {
				matches = append(matches, match{name, d})
				continue
			}
		}
		if min(len(word), len(name)) >= shortestPart && (strings.Contains(name, word) || strings.Contains(word, name)) {
			matches = append(matches, match{name, slips + gap})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.cost, b.cost), strings.Compare(a.name, b.name))
	})
	var nearest []string
	for _, m := range matches[:min(limit, len(matches))] {
		nearest = append(nearest, m.name)
	}
	return nearest
}

// Suggest words a list of near names as a question to append to an error.
func Suggest(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " (did you mean " + List(names, "or") + "?)"
}

// List joins items as prose does: "a, b and c".
func List(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
