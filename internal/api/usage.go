package api

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/knack/knack/internal/storage/store"
)

// A Use is how often an agent has loaded a skill.
type Use struct {
	Name     string       `json:"name"`
	Tier     string       `json:"tier,omitempty"` // none if the agent no longer has the skill
	Loads    int64        `json:"loads"`
	LastUsed time.Time    `json:"lastUsed,omitzero"`
	Versions []VersionUse `json:"versions"` // the last used first
}

// A VersionUse is the same for one digest.
type VersionUse struct {
	Digest   string    `json:"digest"`
	Loads    int64     `json:"loads"`
	LastUsed time.Time `json:"lastUsed"`
}

// GetUsage has every skill of the agent's, and those that it once loaded.
var GetUsage = define(&Route[ScopedList, []*Use]{
	ID:      "get-usage",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/usage",
	Role:    Owner,
	Summary: "List skills by how often the agent loads them",
	Handle:  usageOf,
})

func usageOf(ctx context.Context, c *Call, in *ScopedList) ([]*Use, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	c.App.Usage.Flush()
	var loads []store.Loads
	if c.App.Loads.HasStore() {
		db, err := c.App.Loads.Store(ctx)
		if err != nil {
			return nil, err
		}
		if loads, err = db.Loads(ctx, c.Agent, 0, math.MaxInt64); err != nil {
			return nil, err
		}
	}
	rows := []*Use{}
	byName := map[string]*Use{}
	rowFor := func(name string) *Use {
		if byName[name] == nil {
			byName[name] = &Use{Name: name, Versions: []VersionUse{}}
			rows = append(rows, byName[name])
		}
		return byName[name]
	}
	for _, sk := range view.Skills {
		rowFor(sk.Name).Tier = string(sk.Tier)
	}
	for _, l := range loads {
		row := rowFor(l.Name)
		row.Versions = append(row.Versions, VersionUse{l.Digest, l.Times, l.Last})
		row.Loads, row.LastUsed = row.Loads+l.Times, row.Versions[0].LastUsed
	}
	slices.SortFunc(rows, func(a, b *Use) int { return cmp.Or(cmp.Compare(b.Loads, a.Loads), cmp.Compare(a.Name, b.Name)) })
	return pageRanked(c, in.Paging, rows)
}

func (c *Call) dailyLoads(ctx context.Context, name string) ([]int64, error) {
	const days = 30
	c.App.Usage.Flush()
	db, err := c.App.Loads.Peek(ctx)
	if err != nil {
		return nil, err
	}
	return db.DailyLoads(ctx, c.Agent, name, store.Day(time.Now()), days)
}
