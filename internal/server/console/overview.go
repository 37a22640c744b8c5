package console

import (
	"net/url"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
)

// An overview is the cards at the top of the fleet's lists, each of which leads to some agents. Counting takes a
// look at every sandbox, so a list comes with the links alone, and its script fetches the numbers.
type overview struct {
	Cards     []overviewCard
	IsCounted bool
}

type overviewCard struct {
	Number  int
	Label   string
	Health  delivery.Health // "" for all agents
	URL     string
	Current bool
}

// overview returns the cards, with numbers unless counted is nil.
func (r *request) overview(counted *api.Overview) overview {
	var numbers api.Overview
	if counted != nil {
		numbers = *counted
	}

	sandboxes := numbers.Sandboxes
	cards := []overviewCard{
		{Number: numbers.Agents, Label: "Agents"},
		{Number: sandboxes.InSync, Label: "In sync", Health: delivery.InSync},
		{Number: sandboxes.Pending, Label: "Pending", Health: delivery.Pending},
		{Number: sandboxes.Failing, Label: "Failing", Health: delivery.Failing},
		{Number: numbers.Agents - sandboxes.Total(), Label: "No sandbox", Health: delivery.NoSandbox},
	}

	list := r.Base + "fleet/agents"
	for i := range cards {
		card := &cards[i]
		card.URL = list
		if card.Health != "" {
			card.URL += "?sandbox=" + url.QueryEscape(string(card.Health))
		}
		card.Current = r.req.URL.Path == list && r.param("sandbox") == string(card.Health)
	}
	return overview{Cards: cards, IsCounted: counted != nil}
}

type overviewPage struct{ Overview overview }

func showOverview(r *request) error {
	counted, err := call(r, api.GetOverview, struct{}{})
	if err != nil {
		return err
	}
	p := overviewPage{Overview: r.overview(&counted)}
	return show(r, view{Template: "overview", Title: "Sandboxes", Section: sectionFleet}, p)
}
