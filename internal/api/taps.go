package api

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// ListTaps is in the order that they are asked.
var ListTaps = define(&Route[Paging, []store.Tap]{
	ID:      "list-taps",
	Method:  "GET",
	Path:    "/api/admin/taps",
	Role:    Admin,
	Summary: "List the places where names are looked up",
	Handle:  listTaps,
})

func listTaps(ctx context.Context, c *Call, in *Paging) ([]store.Tap, error) {
	db, err := c.App.Store(ctx)
	if err != nil {
		return nil, err
	}
	taps, err := db.Taps(ctx)
	if err != nil {
		return nil, err
	}

	// A page is sorted by its key, and the order of taps matters.
	position := func(tap store.Tap) string { return fmt.Sprintf("%06d", slices.Index(taps, tap)) }
	return page(c, *in, slices.Clone(taps), position)
}

// An AddTapInput names a repository of skills, or a skills_registry.json.
type AddTapInput struct {
	Body AddTapRequest
}

// An AddTapRequest is its body.
type AddTapRequest struct {
	Source string `json:"source"`
	Name   string `json:"name,omitempty" doc:"By default, the last part of the source."`
}

// An AddedTap is a tap that has answered.
type AddedTap struct {
	store.Tap
	Skills int `json:"skills" doc:"How many it offers."`
}

// AddTap returns the tap that has this source, if there is one already.
var AddTap = define(&Route[AddTapInput, AddedTap]{
	ID:      "add-tap",
	Method:  "POST",
	Path:    "/api/admin/taps",
	Role:    Admin,
	Summary: "Add a tap after the others",
	Handle:  addTap,
})

func addTap(ctx context.Context, c *Call, in *AddTapInput) (AddedTap, error) {
	m, err := c.sourceManager(ctx, Placement{})
	if err != nil {
		return AddedTap{}, err
	}
	tap, count, err := m.AddTap(ctx, in.Body.Source, in.Body.Name)
	return AddedTap{Tap: tap, Skills: count}, err
}

// A RemoveTapInput names a tap.
type RemoveTapInput struct {
	Tap string `query:"tap" doc:"Its name, or its source."`
}

// RemoveTap leaves the skills that came from it.
var RemoveTap = define(&Route[RemoveTapInput, OK]{
	ID:      "remove-tap",
	Method:  "DELETE",
	Path:    "/api/admin/taps",
	Role:    Admin,
	Summary: "Forget a tap",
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
		return OK{}, fault.NotFoundf("there is no tap %.200q; 'knack tap list' shows them", given)
	}
	return OK{OK: true}, nil
}
