package console

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/format/tree"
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

	request := &api.UndoRequest{ID: entry.ID}
	in := api.UndoInput{Scoped: r.scope(), Body: request}
	undone, err := call(r, api.Undo, in)

	edited, isEdited := errors.AsType[*gate.EditedError](err)
	stale, isStale := errors.AsType[*gate.StaleError](err)
	deletesTurns := errors.Is(err, gate.ErrDeletesTurns)
	if isEdited || isStale || deletesTurns {
		q := askToUndoSettings(entry.ID, stale, deletesTurns)
		if isEdited {
			q = askToUndoEdited(entry.ID, edited.Skills)
		}
		if !r.agreed(q) {
			return r.ask(q)
		}
		request.Force = isEdited || isStale
		request.DeleteTurns = deletesTurns
		undone, err = call(r, api.Undo, in)
	}
	if err != nil {
		return outcome{}, err
	}
	return r.undoneOutcome(undone), nil
}

// askToUndoSettings asks before an undo that overwrites later values, unless stale is nil, or that deletes turns.
func askToUndoSettings(id int64, stale *gate.StaleError, deletesTurns bool) question {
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

// askToUndoEdited shows what an undo would do to the skills that have changed since.
func askToUndoEdited(id int64, skills []gate.EditedSkill) question {
	q := question{
		Title: fmt.Sprintf("Undo change %d?", id),
		Text: []string{"Nothing is undone yet, because what is listed below has changed since then. " +
			"If you undo anyway, the later changes go too, and history keeps them."},
		Button: "Undo anyway",
	}
	for _, s := range skills {
		q.Facts = append(q.Facts, fact{Label: s.Name, Value: "version " + shortDigest(s.Now.ID())})
		q.Patch += tree.Patch(s.Now, s.Restored)
	}
	return q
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
