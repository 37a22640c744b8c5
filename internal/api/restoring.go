package api

import (
	"context"
	"net/http"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
)

// A RestoreInput names an archived skill.
type RestoreInput struct {
	NameInput
	Tier string `query:"tier" enum:"private,commons" doc:"By default, the agent's archive, then that of the commons."`
}

// Restore brings back a skill that the curator archived.
var Restore = define(&Route[RestoreInput, *curator.Change]{
	ID:      "restore",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/archive/{name}/restore",
	Role:    Owner,
	Summary: "Restore an archived skill",
	Handle:  restore,
})

func restore(ctx context.Context, c *Call, in *RestoreInput) (*curator.Change, error) {
	tiers := []string{in.Tier}
	if in.Tier == "" && c.Caller.Role == Admin {
		tiers = append(tiers, string(catalog.Commons))
	}

	for _, tier := range tiers {
		cur, err := c.curator(ctx, tier, false)
		if err != nil {
			return nil, err
		}
		archived, err := cur.FindArchived(ctx, in.Name)
		if err != nil {
			return nil, err
		}
		if archived != nil {
			return cur.Restore(ctx, archived)
		}
	}
	return nil, Errorf(http.StatusNotFound, "no skill named %.80q is archived; "+
		"'knack list --all' shows those that are, and 'knack history' those that were removed", in.Name)
}
