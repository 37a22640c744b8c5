// Package curator tidies the skills that agents wrote, and keeps the commons.
//
// A run surveys a shelf, plans, takes a snapshot, and makes all its changes as one entry
// of history. It deletes nothing: what it puts away is moved to the shelf's .archive.
package curator

import (
	"context"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
)

// A Curator looks after one shelf.
type Curator struct {
	Gate *gate.Gate
	// Store has the curator's own records. Every change to a skill goes through Gate.
	Store *store.Store
	// Actor is who has started the curator, for Agent.
	Actor   gate.Actor
	Agent   string
	Shelf   shelf.Ref
	Commons bool // the shelf is shared, so nothing on it ages
	// PinShelves are the shelves whose pins count here.
	PinShelves []shelf.Ref
	// StaleDays and ArchiveDays are how long a skill may be idle before it is marked, and put away.
	StaleDays   int
	ArchiveDays int
	// Usage returns an error if the record of loads cannot be read, which counts as losing the record.
	Usage func(context.Context) (Usage, error)
}

// operation returns the gate's operation for a kind of report. Runs act with the curator's own
// narrow powers, and a rollback with those of the person who asked for it.
func (c *Curator) operation(kind string) gate.Operation {
	if kind == KindRollback {
		return c.Gate.Begin(c.Actor, c.Shelf, actionOf(kind))
	}
	return c.Gate.Begin(c.Actor.Curator(c.Agent), c.Shelf, actionOf(kind))
}

// actionOf returns what history calls a kind of report.
func actionOf(kind string) gate.Action {
	switch kind {
	case KindRollback:
		return gate.CuratorRollback
	case KindCurate:
		return gate.Curate
	}
	return gate.CuratorRun
}

// The kinds of report.
const (
	KindRun      = "run"
	KindCurate   = "curate"
	KindRollback = "rollback"
)
