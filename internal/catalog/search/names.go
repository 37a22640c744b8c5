package search

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog/search/words"
	"github.com/knack/knack/skill"
)

// Names are the documents' names by id, for a query that is one or the start of one.
type Names struct{ exact, bare []string }

// NewNames takes slugs.
func NewNames(names []string) *Names {
	n := &Names{names, make([]string, len(names))}
	for id, name := range names {
		n.bare[id] = words.Unaccent(name)
	}
	return n
}

// With returns the names, and more after them.
func (n *Names) With(more []string) *Names {
	return &Names{slices.Concat(n.exact, more), slices.Concat(n.bare, NewNames(more).bare)}
}

// Favour puts the document that a query names first, and next those with a word
// in their name that it starts, as "kube" does in "deploy-kubernetes".
func (n *Names) Favour(query string, scores []float64) {
	const longestName, shortestStart = 1024, 3
	// A slug drops the signs that tell C++ from C.
	if query = strings.TrimSpace(query); len(query) > longestName || len(scores) == 0 || strings.HasSuffix(query, "+") || strings.HasSuffix(query, "#") {
		return
	}
	slug := skill.Slug(query)
	bare, best := words.Unaccent(slug), max(slices.Max(scores), 1)
	starts := len(bare) >= shortestStart && len(words.NewSplitter().Append(nil, query)) > 0
	laterWord := "-" + bare
	for id, name := range n.bare {
		switch {
		case len(name) < len(bare):
		case name == bare && n.exact[id] == slug:
			scores[id] = 2.2 * best
		case name == bare:
			scores[id] = 2.1 * best
		case starts && (strings.HasPrefix(name, bare) || strings.Contains(name, laterWord)):
			scores[id] += best
		}
	}
}
