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
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
)

// An Entry is one operation in history.
type Entry struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Action  string    `json:"action"`
	Actor   string    `json:"actor"`
	Shelf   string    `json:"shelf"`
	Undoes  int64     `json:"undoes,omitempty"`
	Changes []Change  `json:"changes"`
}

// A Change is what an [Entry] did to one path.
type Change struct {
	Name   string `json:"name"`
	Path   string `json:"path"`   // in the shelf
	Before string `json:"before"` // an archive's ID, or "" for nothing
	After  string `json:"after"`
	Source string `json:"source,omitempty"`
	Commit string `json:"commit,omitempty"`
}

func entryOf(op store.Operation) Entry {
	entry := Entry{
		ID:      op.ID,
		Time:    op.Time,
		Action:  op.Action,
		Actor:   op.Actor,
		Shelf:   op.Shelf,
		Undoes:  op.Undoes,
		Changes: []Change{},
	}
	for _, stored := range op.Changes {
		change := Change{
			Name:   cmp.Or(stored.Skill, stored.Name, stored.Path),
			Path:   stored.Path,
			Before: stored.Old.Tree,
			After:  stored.New.Tree,
		}
		if receipt := gate.OriginOf(stored.New).Receipt; receipt != nil {
			change.Source = receipt.Source
			change.Commit = receipt.Commit
		}
		entry.Changes = append(entry.Changes, change)
	}
	return entry
}

// A HistoryInput chooses entries of history.
type HistoryInput struct {
	Scoped
	Paging
	Name string `query:"name"`
	All  bool   `query:"all" doc:"For an admin: include the history of every agent and project."`
}

// History lists the changes to the skills that the caller may write, the latest first.
var History = define(&Route[HistoryInput, []Entry]{
	ID:      "list-history",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/history",
	Role:    Owner,
	Summary: "List changes to skills, the latest first",
	Handle:  listHistory,
})

func listHistory(ctx context.Context, c *Call, in *HistoryInput) ([]Entry, error) {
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
}

// An EntryInput names one entry of history.
type EntryInput struct {
	Scoped
	ID   int64  `path:"entry"`
	Name string `query:"name" doc:"Return only the changes to this skill."`
}

// An EntryDiff is an entry, with what it changed in its first 20 skills.
type EntryDiff struct {
	Entry
	Patches []string `json:"patches" doc:"A patch for each of the first 20 changes, in order."`
}

// GetEntry returns an entry of history, with a diff made from the archives that history keeps.
var GetEntry = define(&Route[EntryInput, EntryDiff]{
	ID:      "get-entry",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/history/{entry}",
	Role:    Owner,
	Summary: "Get an entry of history, with its diff",
	Handle:  getEntry,
})

func getEntry(ctx context.Context, c *Call, in *EntryInput) (EntryDiff, error) {
	const mostPatches = 20

	m, err := c.manager(ctx)
	if err != nil {
		return EntryDiff{}, err
	}
	filter := store.Filter{ID: cmp.Or(in.ID, -1)} // a filter with the ID 0 would match every entry
	found, err := m.History(ctx, filter, c.Caller.Role == Admin)
	if err != nil {
		return EntryDiff{}, err
	}
	if len(found) == 0 {
		return EntryDiff{}, Errorf(http.StatusNotFound, "history has no entry %d", in.ID)
	}

	subject, err := m.Subject(ctx, in.Name)
	if err != nil {
		return EntryDiff{}, err
	}
	op := found[0]
	op.Changes = slices.DeleteFunc(op.Changes, func(change store.Change) bool {
		return in.Name != "" && !subject.Matches(op.Shelf, change)
	})

	diff := EntryDiff{Entry: entryOf(op), Patches: []string{}}
	for _, change := range diff.Changes[:min(len(diff.Changes), mostPatches)] {
		patch, err := c.patchOfChange(change)
		if errors.Is(err, blob.ErrLost) {
			patch = "Its archive is missing or damaged."
		} else if err != nil {
			return EntryDiff{}, err
		}
		diff.Patches = append(diff.Patches, patch)
	}
	return diff, nil
}

func (c *Call) patchOfChange(change Change) (string, error) {
	before, err := c.storedFiles(change.Before)
	if err != nil {
		return "", err
	}
	after, err := c.storedFiles(change.After)
	if err != nil {
		return "", err
	}
	return tree.Patch(before, after), nil
}

// storedFiles reads an archive of history. It returns nil for the empty ID, which stands for no skill.
func (c *Call) storedFiles(id string) (*tree.Tree, error) {
	if id == "" {
		return nil, nil
	}
	return c.App.Registry.Tree(id)
}
