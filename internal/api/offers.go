package api

import (
	"context"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
)

// An OffersInput searches the taps.
type OffersInput struct {
	Scoped
	Query  string `query:"q" maxLength:"2000"`
	Offset int    `query:"offset" minimum:"0" doc:"How many skills to pass over."`
	Recent bool   `query:"recent" doc:"Use what taps answered in the last minute, and do not wait for a slow tap."`
}

// OffersPerPage is the most skills that [Offers] has.
const OffersPerPage = 50

// Offers are a page of the skills that the agent could install, and the taps that did not answer.
type Offers struct {
	Skills      []Available `json:"skills"`
	Unreachable []string    `json:"unreachable"`
	Total       int         `json:"total" doc:"How many skills there are on all pages."`
}

// ListOffers searches the bundled registry and each tap for skills that the agent lacks. A tap may be a path or an
// address that only the gateway reaches, so the route needs an admin.
var ListOffers = define(&Route[OffersInput, Offers]{
	ID:      "list-available",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/available",
	Role:    Admin,
	Summary: "Search the bundled registry and the taps",
	Handle:  listOffers,
})

func listOffers(ctx context.Context, c *Call, in *OffersInput) (Offers, error) {
	view, err := c.view(ctx)
	if err != nil {
		return Offers{}, err
	}
	m, err := c.manager(ctx)
	if err != nil {
		return Offers{}, err
	}
	var offers []source.Offer
	var unreachable []error
	if in.Recent {
		offers, unreachable = c.recentOffers.Offers(ctx, c.Life, m)
	} else {
		offers, unreachable = m.Offers(ctx)
	}
	if strings.TrimSpace(in.Query) != "" {
		offers, err = matchingOffers(ctx, view, offers, in.Query)
		if err != nil {
			return Offers{}, err
		}
	}

	out := Offers{Skills: []Available{}, Unreachable: []string{}}
	for _, offer := range offers {
		if !view.Has(offer.Name) || offer.IsPlugin {
			out.Skills = append(out.Skills,
				Available{Name: offer.Name, Description: offer.Description, Tap: offer.Tap, Plugin: offer.IsPlugin})
		}
	}
	out.Total = len(out.Skills)
	out.Skills, _ = Cut(Paging{Offset: in.Offset, Limit: OffersPerPage}, out.Skills)
	for _, failure := range unreachable {
		out.Unreachable = append(out.Unreachable, failure.Error())
	}
	return out, nil
}

// matchingOffers returns the offers that match a query, the best first.
func matchingOffers(ctx context.Context, view *catalog.View, all []source.Offer, query string) ([]source.Offer, error) {
	found, _, err := install.Search(ctx, view, all, query, catalog.Person, len(all)+len(view.Skills))
	if err != nil {
		return nil, err
	}

	var offers []source.Offer
	for _, match := range found {
		if match.Offer != nil {
			offers = append(offers, *match.Offer)
		}
	}
	return offers, nil
}
