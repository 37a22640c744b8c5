package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
)

// An Entry is one of history.
type Entry struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Action  string    `json:"action"`
	Actor   string    `json:"actor"`
	Shelf   string    `json:"shelf"`
	Undoes  int64     `json:"undoes,omitempty"`
	Changes []Change  `json:"changes"`
}

// A Change is one path of it.
type Change struct {
	Name   string `json:"name"`
	Path   string `json:"path"`   // in the shelf
	Before string `json:"before"` // an archive's ID, or "" for nothing
	After  string `json:"after"`
	Source string `json:"source,omitempty"`
	Commit string `json:"commit,omitempty"`
}

func entryOf(op store.Operation) Entry {
	row := Entry{op.ID, op.Time, op.Action, op.Actor, op.Shelf, op.Undoes, []Change{}}
	for _, c := range op.Changes {
		change := Change{Name: cmp.Or(c.Skill, c.Name, c.Path), Path: c.Path, Before: c.Old.Tree, After: c.New.Tree}
		if r := gate.OriginOf(c.New).Receipt; r != nil {
			change.Source, change.Commit = r.Source, r.Commit
		}
		row.Changes = append(row.Changes, change)
	}
	return row
}

// manager reaches the shelves that the caller may write.
func (c *Call) manager(ctx context.Context) (*install.Manager, error) {
	return c.App.Managers.For(ctx, c.Caller.Actor(), c.Agent)
}

// A HistoryInput chooses entries.
type HistoryInput struct {
	Scoped
	Paging
	Name string `query:"name"`
	All  bool   `query:"all" doc:"For an admin: of every agent and project."`
}

// History is the latest first.
var History = define(&Route[HistoryInput, []Entry]{
	ID:      "list-history",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/history",
	Role:    Owner,
	Summary: "List changes, the latest first",
	Handle: func(ctx context.Context, c *Call, in *HistoryInput) ([]Entry, error) {
		m, err := c.manager(ctx)
		if err != nil {
			return nil, err
		}

		everywhere := in.All && c.Caller.Role == Admin
		subject, err := m.Subject(ctx, in.Name)
		if err != nil {
			return nil, err
		}
		filter := store.Filter{Skill: subject}
		history, err := pageTable(c, in.Paging, table[store.Operation]{
			read: func(r store.Range) ([]store.Operation, error) {
				filter.Range = r
				return m.History(ctx, filter, everywhere)
			},
			count: func() (int, error) { return m.Store.CountHistory(ctx, m.InReach(filter, everywhere)) },
			id:    func(op store.Operation) int64 { return op.ID },
		})
		if err != nil {
			return nil, err
		}

		entries := make([]Entry, len(history))
		for i, op := range history {
			entries[i] = entryOf(op)
		}
		return entries, nil
	},
})

// An UndoInput names an entry.
type UndoInput struct {
	Scoped
	Body *UndoRequest
}

// An UndoRequest is its body.
type UndoRequest struct {
	ID    int64 `json:"id,omitempty" doc:"By default the latest change that has not been undone. Naming an undo redoes its change."`
	Force bool  `json:"force,omitempty"`
}

// An Undone is an entry that was reversed, and what that did.
type Undone struct {
	Entry   Entry              `json:"entry"`
	Skills  []*install.Outcome `json:"skills"`
	History []int64            `json:"history,omitempty"`
}

// Undo makes a new entry.
var Undo = define(&Route[UndoInput, Undone]{
	ID:      "undo",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/undo",
	Role:    Owner,
	Summary: "Reverse a change",
	Handle: func(ctx context.Context, c *Call, in *UndoInput) (Undone, error) {
		m, err := c.manager(ctx)
		if err != nil {
			return Undone{}, err
		}
		req := orZero(in.Body)
		op, report, err := m.Undo(ctx, req.ID, req.Force)
		if err != nil {
			return Undone{}, err
		}
		c.addStanding(ctx, report.Skills)
		return Undone{entryOf(*op), report.Skills, report.History}, nil
	},
})

// An EntryInput names one entry.
type EntryInput struct {
	Scoped
	ID   int64  `path:"entry"`
	Name string `query:"name" doc:"Only this skill's part of it."`
}

// An EntryDiff is an entry, with what it changed in its first 20 skills.
type EntryDiff struct {
	Entry
	Patches []string `json:"patches" doc:"For each change in turn."`
}

// GetEntry reads the archives that history keeps.
var GetEntry = define(&Route[EntryInput, EntryDiff]{
	ID:      "get-entry",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/history/{entry}",
	Role:    Owner,
	Summary: "Get a change, with its diff",
	Handle: func(ctx context.Context, c *Call, in *EntryInput) (d EntryDiff, err error) {
		m, err := c.manager(ctx)
		if err != nil {
			return d, err
		}
		found, err := m.History(ctx, store.Filter{ID: cmp.Or(in.ID, -1)}, c.Caller.Role == Admin)
		if len(found) == 0 {
			return d, cmp.Or(err, error(Errorf(http.StatusNotFound, "history has no entry %d", in.ID)))
		}
		subject, err := m.Subject(ctx, in.Name)
		if err != nil {
			return d, err
		}
		entry := found[0]
		entry.Changes = slices.DeleteFunc(entry.Changes, func(change store.Change) bool {
			return in.Name != "" && !subject.Matches(entry.Shelf, change)
		})

		d.Entry, d.Patches = entryOf(entry), []string{}
		for _, change := range d.Changes[:min(len(d.Changes), 20)] {
			var sides [2]*tree.Tree
			for i, id := range []string{change.Before, change.After} {
				if id != "" && err == nil {
					sides[i], err = c.App.Registry.Tree(id)
				}
			}
			if d.Patches = append(d.Patches, tree.Patch(sides[0], sides[1])); errors.Is(err, blob.ErrLost) {
				d.Patches[len(d.Patches)-1], err = "Its archive is missing or damaged.", nil
			}
		}
		return d, err
	},
})
