package console

import (
	"fmt"

	"github.com/knack/knack/internal/api"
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
	All     bool // of every agent
	Pager   pager
}

func showHistory(r *request) error {
	all := r.Admin && r.param("all") != ""
	in := api.HistoryInput{Scoped: r.scope(), All: all, Paging: r.paging("page", pageSize)}
	entries, pager, err := callPage(r, api.History, in, in.Paging)
	if err != nil {
		return err
	}

	p := historyPage{Entries: entries, All: all, Pager: pager}
	return show(r, view{Template: "history", Title: "History", Section: sectionHistory}, p)
}

type entryPage struct {
	api.EntryDiff
	Pager pager // of the settings
}

func showEntry(r *request) error {
	entry, err := call(r, api.GetEntry, api.EntryInput{Scoped: r.scope(), ID: r.number("id")})
	if err != nil {
		return err
	}

	p := entryPage{EntryDiff: entry}
	p.Settings, p.Pager = paginate(r, pageSize, entry.Settings)
	return show(r, view{Template: "entry", Title: fmt.Sprintf("Change %d", entry.ID), Section: sectionHistory}, p)
}

// loadHistory reads the changes to one skill, each with its diff.
func (p *skillPage) loadHistory(r *request) error {
	const mostSettings = 10

	in := api.HistoryInput{Scoped: r.scope(), Name: p.Name, Paging: r.paging("page", changesPerPage)}
	entries, pager, err := callPage(r, api.History, in, in.Paging)
	if err != nil {
		return err
	}
	p.Pager = pager

	for _, whole := range entries {
		part, err := call(r, api.GetEntry, api.EntryInput{Scoped: r.scope(), ID: whole.ID, Name: p.Name})
		if err != nil {
			return err
		}

		// An undo takes back the whole entry, of which this page shows a part.
		hasOthers := len(part.Changes) < len(whole.Changes) || part.SettingCount < whole.SettingCount
		if hasOthers && part.CannotUndo == "" {
			part.CannotUndo = "this change covers other skills too; open it to see and undo all of it"
		}
		part.Settings = part.Settings[:min(len(part.Settings), mostSettings)]
		p.Entries = append(p.Entries, part)
	}
	return nil
}
