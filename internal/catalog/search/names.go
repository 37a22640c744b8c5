package search

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog/search/words"
	"github.com/knack/knack/skill"
)

const (
	maxNameQuery = 1024 // a longer query is no name
	minPrefix    = 3

	// A name that a query spells gets these multiples of the best score. A mere prefix gets at most 2.
	exactNameFactor      = 2.2
	unaccentedNameFactor = 2.1
)

// Names holds the documents' names by id, to serve a query that is a name or the start of one.
type Names struct {
	exact      []string
	unaccented []string
}

// NewNames returns the Names for some slugs.
func NewNames(names []string) *Names {
	unaccented := make([]string, len(names))
	for id, name := range names {
		unaccented[id] = words.Unaccent(name)
	}
	return &Names{exact: names, unaccented: unaccented}
}

// With returns a copy that has more names after the present ones.
func (n *Names) With(more []string) *Names {
	added := NewNames(more)
	return &Names{
		exact:      slices.Concat(n.exact, added.exact),
		unaccented: slices.Concat(n.unaccented, added.unaccented),
	}
}

// Favour changes scores so that the document which a query names comes first. Next come those whose name
// has a word that starts with the query, as "deploy-kubernetes" does for "kube".
func (n *Names) Favour(query string, scores []float64) {
	query = strings.TrimSpace(query)
	if len(query) > maxNameQuery || len(scores) == 0 {
		return
	}
	if strings.HasSuffix(query, "+") || strings.HasSuffix(query, "#") {
		return // a slug drops the signs that tell C++ from C
	}

	slug := skill.Slug(query)
	wanted := words.Unaccent(slug)
	asLaterWord := "-" + wanted
	mayBePrefix := len(wanted) >= minPrefix && len(words.NewSplitter().Append(nil, query)) > 0
	best := max(slices.Max(scores), 1)

	for id, name := range n.unaccented {
		if len(name) < len(wanted) {
			continue
		}
		switch {
		case name == wanted && n.exact[id] == slug:
			scores[id] = exactNameFactor * best
		case name == wanted:
			scores[id] = unaccentedNameFactor * best
		case mayBePrefix && (strings.HasPrefix(name, wanted) || strings.Contains(name, asLaterWord)):
			scores[id] += best
		}
	}
}
