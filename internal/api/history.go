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
	Source  string    `json:"source,omitempty" doc:"What the registry was made to match."`
	Commit  string    `json:"commit,omitempty" doc:"The commit of that source."`
	Changes []Change  `json:"changes" doc:"Empty if only assignments or settings were changed."`

	Settings     []SettingChange `json:"settings,omitempty" doc:"In a list, only the first 20."`
	SettingCount int             `json:"settingCount,omitempty"`

	UndoneBy   int64  `json:"undoneBy,omitempty" doc:"The entry that undid this one, unless that was undone in turn."`
	CannotUndo string `json:"cannotUndo,omitempty" doc:"Why the caller cannot undo this entry."`
}

// A SettingChange is what an [Entry] did to one assignment or setting.
type SettingChange struct {
	Kind   string `json:"kind" doc:"assignment, skillLearning, authoring, recordTurns, tools, sandbox, groups, skillSwitch, profile or recall. More may be added."`
	Agent  string `json:"agentId" doc:"* for all agents, and @NAME for a group."`
	Item   string `json:"item,omitempty" doc:"For an assignment, the skill's ID."`
	Label  string `json:"label" doc:"The setting's name, for people."`
	Before string `json:"before" doc:"For people."`
	After  string `json:"after" doc:"For people."`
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

		SettingCount: op.SettingCount,
	}
	note, settings := op.CutApplied()
	entry.SettingCount -= len(op.Settings) - len(settings)
	if applied := store.DecodeSetting[store.Applied](note.New); applied != nil {
		entry.Source = applied.Source
		entry.Commit = applied.Commit
	}
	for _, stored := range settings {
		entry.Settings = append(entry.Settings, SettingChange{
			Kind:   string(stored.Kind),
			Agent:  stored.Agent,
			Item:   stored.Item,
			Label:  gate.SettingLabel(stored.SettingKey),
			Before: gate.DescribeSetting(stored.Kind, stored.Old),
			After:  gate.DescribeSetting(stored.Kind, stored.New),
		})
	}
	for _, stored := range op.Changes {
		change := Change{
			Name:   cmp.Or(stored.Skill, stored.Name, stored.Path),
			Path:   stored.Path,
			Before: stored.Old.Tree,
			After:  stored.New.Tree,
			Source: entry.Source,
			Commit: entry.Commit,
		}
		if receipt := gate.OriginOf(stored.New).Receipt; receipt != nil && entry.Source == "" {
			change.Source = receipt.Source
			change.Commit = receipt.Commit
		}
		entry.Changes = append(entry.Changes, change)
	}
	return entry
}

// entriesOf describes operations, which are the latest first, with whether the caller can undo each.
func (c *Call) entriesOf(ctx context.Context, db *store.Store, history []store.Operation) ([]Entry, error) {
	entries := make([]Entry, len(history))
	if len(history) == 0 {
		return entries, nil
	}
	undoneBy, err := db.UndoneBy(ctx, history[len(history)-1].ID)
	if err != nil {
		return nil, err
	}

	for i, op := range history {
		entries[i] = entryOf(op)
		entries[i].UndoneBy = undoneBy[op.ID]
		if reason := gate.Irreversible(c.Caller.Actor(), op); reason != nil {
			entries[i].CannotUndo = reason.Error()
		}
	}
	return entries, nil
}

// A HistoryInput chooses entries of history.
type HistoryInput struct {
	Scoped
	Paging
	Name  string `query:"name"`
	All   bool   `query:"all" doc:"For an admin: include the history of every agent and project."`
	Files bool   `query:"files" doc:"Leave out the entries that changed only assignments or settings."`
}

// History lists the changes to the skills that the caller may write and to the agent's settings, the latest first.
var History = define(&Route[HistoryInput, []Entry]{
	ID:      "list-history",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/history",
	Role:    Owner,
	Summary: "List changes to skills, assignments and settings, the latest first",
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
	filter := store.Filter{Skill: subject, OnlyShelves: in.Files}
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
	return c.entriesOf(ctx, m.Store, history)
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
	entries, err := c.entriesOf(ctx, m.Store, []store.Operation{narrow(found[0], subject)})
	if err != nil {
		return EntryDiff{}, err
	}

	diff := EntryDiff{Entry: entries[0], Patches: []string{}}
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

// narrow leaves out of an operation what it did to other skills than the subject, if there is one.
func narrow(op store.Operation, subject store.Subject) store.Operation {
	if subject.Name == "" {
		return op
	}
	op.Changes = slices.DeleteFunc(op.Changes, func(change store.Change) bool {
		return !subject.Matches(op.Shelf, change)
	})
	if note, _ := op.CutApplied(); op.Shelf == "" || note.Kind != "" {
		op.Settings = slices.DeleteFunc(op.Settings, func(change store.SettingChange) bool {
			return change != note && !subject.MatchesSetting(change.SettingKey)
		})
		op.SettingCount = len(op.Settings)
	}
	return op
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
