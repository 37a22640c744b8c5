package api

import (
	"context"

	"github.com/knack/knack/internal/install"
)

// An UndoInput names the entry of history to reverse.
type UndoInput struct {
	Scoped
	Body *UndoRequest
}

// UndoRequest is the request body of [Undo].
type UndoRequest struct {
	ID    int64 `json:"id,omitempty" doc:"By default, the latest change not yet undone. An undo's ID redoes it."`
	Force bool  `json:"force,omitempty"`
}

// An Undone is an entry that was reversed, and what became of each of its skills.
type Undone struct {
	Entry   Entry              `json:"entry"`
	Skills  []*install.Outcome `json:"skills"`
	History []int64            `json:"history,omitempty"`
}

// Undo reverses a change. The reversal is a new entry of history, so it can be undone in turn.
var Undo = define(&Route[UndoInput, Undone]{
	ID:      "undo",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/undo",
	Role:    Owner,
	Summary: "Undo a change to skills",
	Handle:  undo,
})

func undo(ctx context.Context, c *Call, in *UndoInput) (Undone, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return Undone{}, err
	}

	body := orZero(in.Body)
	op, report, err := m.Undo(ctx, body.ID, body.Force)
	if err != nil {
		return Undone{}, err
	}
	c.addStanding(ctx, report.Skills)
	return Undone{Entry: entryOf(*op), Skills: report.Skills, History: report.History}, nil
}
