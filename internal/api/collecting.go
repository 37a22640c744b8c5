package api

import (
	"context"
	"time"

	"github.com/knack/knack/internal/gate"
)

// MostKeepDays bounds how much history a collection can be told to keep.
const MostKeepDays = 100_000

// A CollectInput says how much history stays.
type CollectInput struct {
	Body CollectRequest
}

// CollectRequest is the request body of [Collect].
type CollectRequest struct {
	KeepDays int  `json:"keepDays" minimum:"0" maximum:"100000"`
	DryRun   bool `json:"dryRun,omitempty"`
}

// Collect deletes old history and frees its space. No other operation destroys anything.
var Collect = define(&Route[CollectInput, gate.Collected]{
	ID:      "gc",
	Method:  "POST",
	Path:    "/api/admin/gc",
	Role:    Admin,
	Summary: "Delete old history, and free its space",
	Handle:  collect,
})

func collect(ctx context.Context, c *Call, in *CollectInput) (gate.Collected, error) {
	m, err := c.managerAt(ctx, Placement{})
	if err != nil {
		return gate.Collected{}, err
	}

	before := time.Now().AddDate(0, 0, -in.Body.KeepDays)
	collected, err := m.Collect(ctx, before, in.Body.DryRun)
	if err != nil || in.Body.DryRun {
		return collected, err
	}
	c.App.SweepCache(before)
	return collected, c.App.Learning.ExpireTurns(ctx)
}
