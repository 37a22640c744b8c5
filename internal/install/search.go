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

// Search ranks a view's skills together with the offers of names that the view lacks.
// It also returns how many matched in all.
func Search(
	ctx context.Context, view *catalog.View, offers []source.Offer, query string, who catalog.Audience, limit int,
) ([]Found, int, error) {
	isInstalled := func(o source.Offer) bool { return !o.IsPlugin && view.Has(o.Name) }
	offers = slices.DeleteFunc(slices.Clone(offers), isInstalled)
	documents := make([]search.Document, len(offers))
	for i, offer := range offers {
		documents[i] = search.Document{Name: offer.Name, Description: offer.Description}
	}

	matches, total, err := view.SearchWith(ctx, query, who, limit, documents)
	found := make([]Found, len(matches))
	for i, match := range matches {
		if match.Skill != nil {
			found[i] = Found{Name: match.Name, Description: match.Description, Score: match.Score, Skill: match.Skill}
			continue
		}
		offer := &offers[match.Other]
		found[i] = Found{Name: offer.Name, Description: offer.Description, Score: match.Score, Offer: offer}
	}
	return found, total, err
}
