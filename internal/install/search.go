package install

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/install/source"
)

// A Found is a skill that the agent has, or one that is on offer.
type Found struct {
	Name, Description string
	Score             float64
	Skill             *catalog.Skill
	Offer             *source.Offer
}

// Search ranks a view's skills together with the offers of names that it lacks.
func Search(ctx context.Context, view *catalog.View, offers []source.Offer, query string, who catalog.Audience, limit int) ([]Found, int, error) {
	offers = slices.DeleteFunc(slices.Clone(offers), func(o source.Offer) bool { return view.Has(o.Name) })
	documents := make([]search.Document, len(offers))
	for i, o := range offers {
		documents[i] = search.Document{Name: o.Name, Description: o.Description}
	}
	matches, total, err := view.SearchWith(ctx, query, who, limit, documents)
	found := make([]Found, len(matches))
	for i, m := range matches {
		if m.Skill != nil {
			found[i] = Found{m.Name, m.Description, m.Score, m.Skill, nil}
		} else {
			o := &offers[m.Other]
			found[i] = Found{o.Name, o.Description, m.Score, nil, o}
		}
	}
	return found, total, err
}
