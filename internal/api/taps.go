package api

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// ListTaps lists the taps in the order in which a name is looked up in them.
var ListTaps = define(&Route[Paging, []store.Tap]{
	ID:      "list-taps",
	Method:  "GET",
	Path:    "/api/admin/taps",
	Role:    Admin,
	Summary: "List the taps, which are the places where skill names are looked up",
	Handle:  listTaps,
})

func listTaps(ctx context.Context, c *Call, in *Paging) ([]store.Tap, error) {
	taps, err := c.taps(ctx)
	if err != nil {
		return nil, err
	}

	// A page is sorted by its key, and the order of taps matters.
	position := func(tap store.Tap) string { return fmt.Sprintf("%06d", slices.Index(taps, tap)) }
	return page(c, *in, slices.Clone(taps), position)
}

// taps returns the taps for the folder that new skills go to.
func (c *Call) taps(ctx context.Context) ([]store.Tap, error) {
	m, err := c.managerAt(ctx, Placement{})
	if err != nil {
		return nil, err
	}
	taps, err := m.Taps(ctx, m.Shelves[0])
	for i, tap := range taps {
		if tap.File != "" {
			taps[i].Source = source.Redact(tap.Source)
		}
	}
	return taps, err
}

// missingTap explains why a tap is not among those that can be removed.
func (c *Call) missingTap(ctx context.Context, given string) error {
	taps, _ := c.taps(ctx) // without them, the tap is simply not found
	for _, tap := range taps {
		if tap.Name == given || tap.Source == given {
			return fault.Invalidf("the tap %s is named in %s; remove it there", tap.Name, tap.File)
		}
	}
	return fault.Hintf(fault.NotFoundf("there is no tap %.200q", given), "'knack tap list' shows them")
}

// An AddTapInput names a repository of skills, or a skills_registry.json.
type AddTapInput struct {
	Body AddTapRequest
}

// AddTapRequest is the request body of [AddTap].
type AddTapRequest struct {
	Source string `json:"source"`
	Name   string `json:"name,omitempty" doc:"By default, the last part of the source."`
}

// An AddedTap is a tap that has answered.
type AddedTap struct {
	store.Tap
	Skills int `json:"skills" doc:"How many skills the tap offers."`

	Plugins int `json:"plugins,omitempty" doc:"How many plugins the tap offers as sets."`
}

// Offering says how much the tap offers, as in "3 skills and 1 plugin".
func (t AddedTap) Offering() string {
	if t.Plugins == 0 {
		return text.Count(t.Skills, "skill")
	}
	return text.Count(t.Skills, "skill") + " and " + text.Count(t.Plugins, "plugin")
}

// AddTap adds a tap at the end of the list. If a tap has the same source already, it returns that tap.
var AddTap = define(&Route[AddTapInput, AddedTap]{
	ID:      "add-tap",
	Method:  "POST",
	Path:    "/api/admin/taps",
	Role:    Admin,
	Summary: "Add a tap at the end of the list",
	Handle:  addTap,
})

func addTap(ctx context.Context, c *Call, in *AddTapInput) (AddedTap, error) {
	m, err := c.sourceManager(ctx, Placement{})
	if err != nil {
		return AddedTap{}, err
	}
	tap, offers, err := m.AddTap(ctx, in.Body.Source, in.Body.Name)

	added := AddedTap{Tap: tap}
	for _, offer := range offers {
		if offer.IsPlugin {
			added.Plugins++
		} else {
			added.Skills++
		}
	}
	return added, err
}

// A RemoveTapInput names a tap.
type RemoveTapInput struct {
	Tap string `query:"tap" doc:"The tap's name, or its source."`
}

// RemoveTap removes a tap. The skills that were installed from the tap stay.
var RemoveTap = define(&Route[RemoveTapInput, OK]{
	ID:      "remove-tap",
	Method:  "DELETE",
	Path:    "/api/admin/taps",
	Role:    Admin,
	Summary: "Remove a tap",
	Handle:  removeTap,
})

func removeTap(ctx context.Context, c *Call, in *RemoveTapInput) (OK, error) {
	g, err := c.App.Gate(ctx)
	if err != nil {
		return OK{}, err
	}

	given := source.Redact(in.Tap)
	removed, err := g.RemoveTap(ctx, c.Caller.Actor(), given)
	if err != nil {
		return OK{}, err
	}
	if !removed {
		return OK{}, c.missingTap(ctx, given)
	}
	return OK{OK: true}, nil
}
