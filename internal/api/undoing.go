package api

import (
	"context"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/storage/store"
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

	DeleteTurns bool `json:"deleteTurns,omitempty" doc:"Let the undo turn recording off, which deletes recorded turns."`
}

// An Undone is an entry that was reversed, and what became of each of its skills.
type Undone struct {
	Entry   Entry              `json:"entry"`
	Skills  []*install.Outcome `json:"skills"`
	History []int64            `json:"history,omitempty" doc:"The undo's own entry. Left out if all was so already."`
}

// Undo reverses a change. The reversal is a new entry of history, so it can be undone in turn.
var Undo = define(&Route[UndoInput, Undone]{
	ID:      "undo",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/undo",
	Role:    Owner,
	Summary: "Undo a change to skills, assignments or settings",
	Handle:  undo,
})

func undo(ctx context.Context, c *Call, in *UndoInput) (Undone, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return Undone{}, err
	}

	body := orZero(in.Body)
	op, report, err := m.Undo(ctx, body.ID, gate.UndoOptions{Force: body.Force, DeleteTurns: body.DeleteTurns})
	if err != nil {
		return Undone{}, err
	}
	c.addStanding(ctx, report.Skills)
	undone := Undone{Entry: entryOf(*op), Skills: report.Skills, History: report.History}
	if len(report.History) == 0 {
		return undone, nil
	}

	undone.Entry.UndoneBy = report.History[0]
	if len(switchKeys(op.Settings)) > 0 {
		return undone, c.syncUndoneSwitches(ctx, m.Store, report.History[0])
	}
	return undone, c.eraseUnrecordedTurns(ctx, op.Settings)
}

// eraseUnrecordedTurns deletes the turns of each agent for which an undo has turned recording off.
func (c *Call) eraseUnrecordedTurns(ctx context.Context, undone []store.SettingChange) error {
	for _, change := range undone {
		if !gate.UndoEndsUnrecorded(change) {
			continue
		}
		err := c.App.Agents.EraseTurns(ctx, change.Agent)
		if err != nil {
			return err
		}
	}
	return nil
}
