package console

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

func undo(r *request) (outcome, error) {
	// This also refuses the ID 0, which the route would take for whichever change is the latest.
	entry, err := call(r, api.GetEntry, api.EntryInput{Scoped: r.scope(), ID: r.number("id")})
	if err != nil {
		return outcome{}, err
	}
	if entry.UndoneBy != 0 {
		const format = "Nothing was changed: change %d had already been undone, by change %d."
		return r.done(notice{Text: fmt.Sprintf(format, entry.ID, entry.UndoneBy), Failed: true}), nil
	}

	request := &api.UndoRequest{ID: entry.ID, Force: r.checked("force")}
	in := api.UndoInput{Scoped: r.scope(), Body: request}
	undone, err := call(r, api.Undo, in)
	if _, edited := errors.AsType[*gate.EditedError](err); edited {
		return r.offerForcedUndo(entry.ID), nil
	}

	stale, isStale := errors.AsType[*gate.StaleError](err)
	deletesTurns := errors.Is(err, gate.ErrDeletesTurns)
	if isStale || deletesTurns {
		q := undoQuestion(entry.ID, stale, deletesTurns)
		if !r.agreed(q) {
			return r.ask(q)
		}
		request.Force = isStale
		request.DeleteTurns = deletesTurns
		undone, err = call(r, api.Undo, in)
	}
	if err != nil {
		return outcome{}, err
	}
	return r.undoneOutcome(undone), nil
}

// undoQuestion asks before an undo of settings that overwrites later changes, unless stale is nil, or deletes turns.
func undoQuestion(id int64, stale *gate.StaleError, deletesTurns bool) question {
	const mostListed = 20

	q := question{Title: fmt.Sprintf("Undo change %d?", id), Button: "Undo anyway"}
	if stale != nil {
		q.Text = append(q.Text, "Nothing is undone yet, because this has changed since then. "+
			"If you undo anyway, history keeps the later values.")
		for _, d := range stale.Differences[:min(len(stale.Differences), mostListed)] {
			q.Text = append(q.Text, fmt.Sprintf("%s was %s, and is now %s.", d.Label, d.Expected, d.Now))
		}
		if more := len(stale.Differences) - mostListed; more > 0 {
			q.Text = append(q.Text, "And "+text.Number(more)+" more.")
		}
	}
	if deletesTurns {
		q.Text = append(q.Text, "This turns recording off. "+turnsAreDeleted)
		q.Button = "Undo, and delete the turns"
	}
	return q
}

func (r *request) offerForcedUndo(id int64) outcome {
	const message = "The skill has changed since then, so nothing was undone. " +
		"If you undo anyway, history keeps the later change."

	offer := r.undoable(message, id)
	offer.Failed = true
	offer.Button = "Undo anyway"
	offer.Fields["force"] = "yes"
	return r.done(offer)
}

func (r *request) undoneOutcome(undone api.Undone) outcome {
	entry := undone.Entry
	if len(undone.History) == 0 {
		const format = "Nothing was changed: everything is already as it was before change %d."
		return r.done(notice{Text: fmt.Sprintf(format, entry.ID)})
	}

	// The page of a skill that the undo removed no longer exists.
	next := r.back()
	isRemoved := func(outcome *install.Outcome) bool { return outcome.Status == install.Removed }
	if strings.Contains(next, "/skills/") && slices.ContainsFunc(undone.Skills, isRemoved) {
		next = r.Base
	}

	if entry.Undoes != 0 {
		message := fmt.Sprintf("Change %d is undone, so change %d applies again.", entry.ID, entry.Undoes)
		return outcome{To: next, Notice: r.undoable(message, undone.History[0])}
	}
	redo := r.undoable(fmt.Sprintf("Change %d is undone.", entry.ID), undone.History[0])
	redo.Button = "Redo"
	return outcome{To: next, Notice: redo}
}
