package console

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
)

func historyRoutes() routes {
	return routes{
		pages: map[string]handler{
			"history":      showHistory,
			"history/{id}": showEntry,
		},
		forms: map[string]action{
			"undo": undo,
		},
	}
}

type historyPage struct {
	Entries []api.Entry
	Pager   pager
}

func showHistory(r *request) error {
	in := api.HistoryInput{Scoped: r.scope(), Paging: r.paging("page", pageSize)}
	entries, pager, err := callPage(r, api.History, in, in.Paging)
	if err != nil {
		return err
	}

	p := historyPage{Entries: entries, Pager: pager}
	return show(r, view{Template: "history", Title: "History", Section: sectionHistory}, p)
}

func showEntry(r *request) error {
	entry, err := call(r, api.GetEntry, api.EntryInput{Scoped: r.scope(), ID: r.number("id")})
	if err != nil {
		return err
	}
	return show(r, view{Template: "entry", Title: fmt.Sprintf("Change %d", entry.ID), Section: sectionHistory}, entry)
}

func undo(r *request) (outcome, error) {
	id := r.number("id")
	if id == 0 {
		id = -1 // the route would take 0 for whichever change is the latest
	}

	in := api.UndoInput{Scoped: r.scope(), Body: &api.UndoRequest{ID: id, Force: r.checked("force")}}
	undone, err := call(r, api.Undo, in)
	if _, edited := errors.AsType[*gate.EditedError](err); edited {
		return r.offerForcedUndo(id)
	}
	if err != nil {
		return outcome{}, err
	}

	// The page of a skill that the undo removed no longer exists.
	next := r.back()
	isRemoved := func(outcome *install.Outcome) bool { return outcome.Status == install.Removed }
	if strings.Contains(next, "/skills/") && slices.ContainsFunc(undone.Skills, isRemoved) {
		next = r.Base
	}

	message := fmt.Sprintf("Change %d is undone.", id)
	if len(undone.History) == 0 {
		return outcome{To: next, Notice: notice{Text: message}}, nil
	}
	redo := r.undoable(message, undone.History[0])
	redo.Button = "Redo"
	return outcome{To: next, Notice: redo}, nil
}

func (r *request) offerForcedUndo(id int64) (outcome, error) {
	const message = "The skill has changed since then, so nothing was undone. " +
		"If you undo anyway, history keeps the later change."

	offer := r.undoable(message, id)
	offer.Failed = true
	offer.Button = "Undo anyway"
	offer.Fields["force"] = "yes"
	return r.done(offer), nil
}

func (p *skillPage) loadHistory(r *request) error {
	in := api.HistoryInput{Scoped: r.scope(), Name: p.Name, Paging: r.paging("page", changesPerPage)}
	entries, pager, err := callPage(r, api.History, in, in.Paging)
	if err != nil {
		return err
	}
	p.Pager = pager

	for _, entry := range entries {
		diff, err := call(r, api.GetEntry, api.EntryInput{Scoped: r.scope(), ID: entry.ID, Name: p.Name})
		if err != nil {
			return err
		}
		p.Entries = append(p.Entries, diff)
	}
	return nil
}
