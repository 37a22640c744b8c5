package api

import (
	"context"
	"math"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/registry"
)

// GetTotalUsage is [GetUsage] added up across all agents. It has every registered skill, and each other name
// that an agent has loaded.
var GetTotalUsage = define(&Route[Paging, []*Use]{
	ID:      "get-total-usage",
	Method:  "GET",
	Path:    "/api/admin/usage",
	Role:    Admin,
	Summary: "List skills by how often all agents together load them",
	Handle:  getTotalUsage,
})

func getTotalUsage(ctx context.Context, c *Call, in *Paging) ([]*Use, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return nil, err
	}
	c.App.Usage.Flush()
	db, err := c.App.Loads.Peek(ctx)
	if err != nil {
		return nil, err
	}
	loads, err := db.Loads(ctx, "", 0, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	agents, err := db.CountLoaders(ctx)
	if err != nil {
		return nil, err
	}

	var registered []*catalog.Skill
	for _, row := range state.Rows(registry.System) {
		layer := &catalog.Layer{Tier: catalog.Assigned}
		if row.BuiltIn() {
			layer.Tier = catalog.Bundled
		}
		registered = append(registered, &catalog.Skill{Entry: row.Entry, Layer: layer})
	}

	uses := usesOf(registered, loads)
	for _, use := range uses {
		use.Agents = agents[use.Name]
	}
	return pageRanked(c, *in, uses)
}
