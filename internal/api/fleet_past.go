package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
)

// A SkillList is the input of a list that is about one registered skill.
type SkillList struct {
	SkillInput
	Paging
}

// A PastVersion is one change to a registered skill.
type PastVersion struct {
	Entry   int64     `json:"entry" doc:"The entry of history, which a rollback can name."`
	Time    time.Time `json:"time"`
	Action  string    `json:"action"`
	Actor   string    `json:"actor"`
	Version string    `json:"version" doc:"The ID of the archive that the change left, or empty if it deleted the skill."`
	Patch   string    `json:"patch"`
}

// ListVersions lists the changes to a registered skill, the latest first.
var ListVersions = define(&Route[SkillList, []PastVersion]{
	ID:      "list-skill-versions",
	Method:  "GET",
	Path:    "/api/admin/fleet/skills/{id}/versions",
	Role:    Admin,
	Summary: "List a registered skill's versions with their diffs, the latest first",
	Handle:  listVersions,
})

func listVersions(ctx context.Context, c *Call, in *SkillList) ([]PastVersion, error) {
	if _, _, err := c.registered(ctx, in.ID); err != nil {
		return nil, err
	}
	db, err := c.App.Peek(ctx)
	if err != nil {
		return nil, err
	}

	filter := store.Filter{Shelves: []string{registry.System}, Path: in.ID}
	history, err := pageTable(c, in.Paging, table[store.Operation]{
		read: func(r store.Range) ([]store.Operation, error) {
			filter.Range = r
			return db.History(ctx, filter)
		},
		count: func() (int, error) { return db.CountHistory(ctx, filter) },
		id:    func(op store.Operation) int64 { return op.ID },
	})
	if err != nil {
		return nil, err
	}

	versions := make([]PastVersion, len(history))
	for i, op := range history {
		versions[i], err = c.pastVersion(entryOf(op), in.ID)
		if err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// pastVersion takes an entry that has changed the skill with an ID.
func (c *Call) pastVersion(entry Entry, id string) (PastVersion, error) {
	change := entry.Changes[slices.IndexFunc(entry.Changes, func(change Change) bool { return change.Path == id })]

	patch, err := c.patchOfChange(change)
	if errors.Is(err, blob.ErrLost) {
		patch = "Its archive is missing or damaged."
	} else if err != nil {
		return PastVersion{}, err
	}
	return PastVersion{
		Entry:   entry.ID,
		Time:    entry.Time,
		Action:  entry.Action,
		Actor:   entry.Actor,
		Version: change.After,
		Patch:   patch,
	}, nil
}

// A FleetUse is how often all agents have loaded a skill of some name, in the last 30 days.
type FleetUse struct {
	Daily  []int64    `json:"dailyLoads" doc:"The loads on each day, today last."`
	Agents []AgentUse `json:"agents" doc:"One page of the agents that loaded it, the most loads first."`
}

// An AgentUse is one agent's part of a [FleetUse].
type AgentUse struct {
	Agent    string    `json:"agentId"`
	Loads    int       `json:"loads"`
	LastUsed time.Time `json:"lastUsed"`
}

// GetFleetUse counts the loads of a registered skill. Loads are counted by name, so they include those of an
// agent's own skill of that name.
var GetFleetUse = define(&Route[SkillList, FleetUse]{
	ID:      "get-fleet-usage",
	Method:  "GET",
	Path:    "/api/admin/fleet/skills/{id}/usage",
	Role:    Admin,
	Summary: "Count each agent's loads of a registered skill's name in the last 30 days",
	Handle:  getFleetUse,
})

func getFleetUse(ctx context.Context, c *Call, in *SkillList) (FleetUse, error) {
	const days = 30

	_, row, err := c.registered(ctx, in.ID)
	if err != nil {
		return FleetUse{}, err
	}
	c.App.Usage.Flush()
	db, err := c.App.Loads.Peek(ctx)
	if err != nil {
		return FleetUse{}, err
	}

	today := store.Day(time.Now())
	daily, err := db.DailyLoads(ctx, "", row.Entry.Name, today, days)
	if err != nil {
		return FleetUse{}, err
	}
	loads, err := db.LoadsByAgent(ctx, row.Entry.Name, today-days+1, today)
	if err != nil {
		return FleetUse{}, err
	}
	loads, err = pageRanked(c, in.Paging, loads)
	if err != nil {
		return FleetUse{}, err
	}

	use := FleetUse{Daily: daily, Agents: make([]AgentUse, len(loads))}
	for i, load := range loads {
		use.Agents[i] = AgentUse{Agent: load.Agent, Loads: int(load.Times), LastUsed: load.Last}
	}
	return use, nil
}
