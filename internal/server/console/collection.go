package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text"
)

// shownDescription is how much of a description a list of skills to install shows.
const shownDescription = 400

// A collection is what one source has. It is kept, so that searching it fetches nothing.
type collection struct {
	Source  string
	Name    string  // that could mean each of Offered, or "" if those are all that the source offers
	Offered []offer // plugins first
	LeftOut []offer

	Warnings []string
}

// An offer is a row in a list of things to install.
type offer struct {
	Name        string
	Word        string // that chooses it, or "" if it cannot be installed
	Description string
	IsPlugin    bool
	Note        string // tells it from its namesakes, or says what it has
	Tap         string
}

func offerOf(a api.Available) offer {
	o := offer{
		Name:        a.Name,
		Word:        a.Word(),
		Description: text.Shorten(a.Description, shownDescription),
		IsPlugin:    a.Plugin,
		Tap:         a.Tap,
	}
	if a.Choice != "" {
		o.Note = "at " + a.Path
	}
	return o
}

func offersOf(skills []api.Available) []offer {
	offers := make([]offer, len(skills))
	for i, a := range skills {
		offers[i] = offerOf(a)
	}
	return offers
}

// collectionOf arranges a source's listing for the page. A plugin with nothing to install is among what is left out.
func collectionOf(given string, from api.Collection) collection {
	c := collection{Source: given, Warnings: from.Warnings}
	for _, p := range from.Plugins {
		row := offer{Name: p.Name, IsPlugin: true, Description: text.Shorten(p.Description, shownDescription)}
		switch {
		case p.Error != "":
			row.Description = sentence(p.Error)
			c.LeftOut = append(c.LeftOut, row)
		case !p.MayHaveSkills():
			row.Description = "It has no skills."
			c.LeftOut = append(c.LeftOut, row)
		case !slices.Equal(p.Skills, []string{p.Choice}): // or else the skill's own row stands for it
			row.Word = p.Choice
			row.Note = describePlugin(p)
			c.Offered = append(c.Offered, row)
		}
	}
	c.Offered = append(c.Offered, offersOf(from.Skills)...)

	for _, each := range from.LeftOut {
		c.LeftOut = append(c.LeftOut, offer{
			Name:        each.Name,
			Word:        each.Choice,
			Note:        "at " + each.Choice,
			Description: "It is " + each.Why + ".",
		})
	}
	return c
}

// namesakesOf lists the things that a name could mean.
func namesakesOf(wanted api.InstallRequest, ambiguous *source.AmbiguousError) collection {
	c := collection{Name: ambiguous.Name, Source: cmp.Or(wanted.Source, ambiguous.Source)}
	if wanted.Name == "" {
		c.Source = ambiguous.Source // the name was typed as the address
	}
	for _, choice := range ambiguous.Choices {
		c.Offered = append(c.Offered, offer{Name: choice.Word, Word: choice.Word, Note: choice.What})
	}
	return c
}

func describePlugin(p api.AvailablePlugin) string {
	const mostNamed = 5
	var facts []string
	if p.Elsewhere != "" {
		facts = append(facts, "from "+p.Elsewhere)
	}
	if len(p.Skills) > 0 {
		facts = append(facts, "has "+text.ShortList(p.Skills, mostNamed))
	}
	if len(p.Needs) > 0 {
		facts = append(facts, "brings "+text.ShortList(p.Needs, mostNamed))
	}
	return strings.Join(facts, "; ")
}

func showCollection(r *request) error {
	from, err := kept[collection](r)
	if err != nil {
		return err
	}

	p := installPage{Source: from.Source, Ambiguous: from.Name, Query: r.searchQuery(), Unreachable: from.Warnings}
	offered := matchingOffers(from.Offered, p.Query)
	leftOut := matchingOffers(from.LeftOut, p.Query)
	p.Offered = len(offered)
	p.LeftOut = len(leftOut)
	p.HasLeftOut = len(from.LeftOut) > 0
	p.ShowsLeftOut = r.param("show") == "left-out"
	if p.ShowsLeftOut {
		offered = leftOut
	}
	p.Skills, p.Pager = paginate(r, pageSize, offered)
	return show(r, installView, p)
}

// matchingOffers returns the rows that have every word of a query, first those that have them in their name.
func matchingOffers(all []offer, query string) []offer {
	words := strings.Fields(strings.ToLower(query))
	hasEveryWord := func(s string) bool {
		s = strings.ToLower(s)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(s, word) })
	}

	var byName, byDescription []offer
	for _, o := range all {
		if hasEveryWord(o.Name) {
			byName = append(byName, o)
		} else if hasEveryWord(o.Name + " " + o.Note + " " + o.Description) {
			byDescription = append(byDescription, o)
		}
	}
	return append(byName, byDescription...)
}
