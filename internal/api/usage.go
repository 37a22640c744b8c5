package api

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/store"
)

// A Use is how often an agent has loaded a skill.
type Use struct {
	Name     string       `json:"name"`
	Tier     string       `json:"tier,omitempty"` // none if the agent no longer has the skill
	Loads    int64        `json:"loads"`
	Agents   int          `json:"agents,omitempty" doc:"In the total of all agents, how many have loaded it."`
	LastUsed time.Time    `json:"lastUsed,omitzero"`
	Versions []VersionUse `json:"versions"` // the last used first
}

// A VersionUse is how often an agent has loaded one version of a skill.
type VersionUse struct {
	Digest   string    `json:"digest"`
	Loads    int64     `json:"loads"`
	LastUsed time.Time `json:"lastUsed"`
}

// GetUsage counts the loads of every skill that an agent has, and of those that it once loaded.
var GetUsage = define(&Route[ScopedList, []*Use]{
	ID:      "get-usage",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/usage",
	Role:    Owner,
	Summary: "List skills by how often the agent loads them",
	Handle:  getUsage,
})

func getUsage(ctx context.Context, c *Call, in *ScopedList) ([]*Use, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	loads, err := c.allLoads(ctx)
	if err != nil {
		return nil, err
	}
	return pageRanked(c, in.Paging, usesOf(view.Skills, loads))
}

// allLoads returns the agent's loads of each version of each skill, the last used first.
func (c *Call) allLoads(ctx context.Context) ([]store.Loads, error) {
	c.App.Usage.Flush()
	if !c.App.Loads.HasStore() {
		return nil, nil
	}
	db, err := c.App.Loads.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.Loads(ctx, c.Agent, 0, math.MaxInt64)
}

// usesOf adds up loads by the skill's name, and returns the most used skill first.
func usesOf(skills []*catalog.Skill, loads []store.Loads) []*Use {
	byName := make(map[string]*Use, len(skills))
	for _, s := range skills {
		byName[s.Name] = &Use{Name: s.Name, Tier: string(s.Tier), Versions: []VersionUse{}}
	}

	for _, load := range loads {
		use := byName[load.Name]
		if use == nil {
			use = &Use{Name: load.Name}
			byName[load.Name] = use
		}
		use.Versions = append(use.Versions, VersionUse{Digest: load.Digest, Loads: load.Times, LastUsed: load.Last})
		use.Loads += load.Times
		use.LastUsed = use.Versions[0].LastUsed
	}

	uses := slices.AppendSeq([]*Use{}, maps.Values(byName)) // never nil, so that JSON has a list
	slices.SortFunc(uses, func(a, b *Use) int {
		return cmp.Or(cmp.Compare(b.Loads, a.Loads), cmp.Compare(a.Name, b.Name))
	})
	return uses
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
