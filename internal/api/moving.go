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
	Tier string `query:"tier" enum:"private,commons" doc:"Whose archive to restore from; by default the agent's, and then the commons."`
}

// A PromoteInput names one of the agent's own.
type PromoteInput struct {
	NameInput
	Force bool `query:"force" doc:"Promote it whatever the scan says."`
}

// The routes that move one skill. The commons is every agent's, so it is an admin's to change.
var (
	Restore = define(&Route[RestoreInput, *curator.Change]{
		ID:      "restore",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/archive/{name}/restore",
		Role:    Owner,
		Summary: "Bring back an archived skill",
		Handle:  restore,
	})
	Promote = define(&Route[PromoteInput, *curator.Change]{
		ID:      "promote",
		Method:  "PUT",
		Path:    "/api/agents/{agentId}/commons/{name}",
		Role:    Admin,
		Summary: "Copy one of the agent's skills into the commons, in place of any namesake",
		Handle: func(ctx context.Context, c *Call, in *PromoteInput) (*curator.Change, error) {
			view, err := c.view(ctx)
			if err != nil {
				return nil, err
			}
			return c.App.Curators.Promote(ctx, c.Caller.Actor(), c.Agent, view, in.Name, in.Force)
		},
	})
	Forget = define(&Route[NameInput, *curator.Change]{
		ID:      "forget",
		Method:  "DELETE",
		Path:    "/api/agents/{agentId}/commons/{name}",
		Role:    Admin,
		Summary: "Remove a skill from the commons",
		Handle: func(ctx context.Context, c *Call, in *NameInput) (*curator.Change, error) {
			cur, err := c.curator(ctx, string(catalog.Commons), false)
			if err != nil {
				return nil, err
			}
			return cur.Forget(ctx, in.Name)
		},
	})
)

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
		if found, err := cur.FindArchived(ctx, in.Name); err != nil {
			return nil, err
		} else if found != nil {
			return cur.Restore(ctx, found)
		}
	}
	return nil, Errorf(http.StatusNotFound, "no skill named %.80q is archived; 'knack list --all' shows those that are, and 'knack history' those that were removed", in.Name)
}

// Pinned is a skill's pin.
type Pinned struct {
	Name   string `json:"name"`
	Pinned bool   `json:"pinned"`
}

// The routes of pins.
var (
	Pin = define(&Route[NameInput, Pinned]{
		ID:      "pin",
		Method:  "PUT",
		Path:    "/api/agents/{agentId}/pins/{name}",
		Role:    Owner,
		Summary: "Keep a skill from the curator, and first in the index",
		Handle:  pinning(true),
	})
	Unpin = define(&Route[NameInput, Pinned]{
		ID:      "unpin",
		Method:  "DELETE",
		Path:    "/api/agents/{agentId}/pins/{name}",
		Role:    Owner,
		Summary: "End that",
		Handle:  pinning(false),
	})
)

func pinning(pinned bool) func(context.Context, *Call, *NameInput) (Pinned, error) {
	return func(ctx context.Context, c *Call, in *NameInput) (Pinned, error) {
		name, err := c.App.Curators.Pin(ctx, c.Caller.Actor(), c.Agent, in.Name, pinned)
		return Pinned{name, pinned}, err
	}
}
