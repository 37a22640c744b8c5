package api

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
)

// A PromoteInput names one of an agent's own skills.
type PromoteInput struct {
	NameInput
	Force bool `query:"force" doc:"Promote the skill whatever the scan says."`
}

// Promote copies one of an agent's skills into the commons. All agents share the commons, so the route needs an
// admin.
var Promote = define(&Route[PromoteInput, *curator.Change]{
	ID:      "promote",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/commons/{name}",
	Role:    Admin,
	Summary: "Copy one of an agent's skills into the commons, replacing any skill of the same name",
	Handle:  promote,
})

func promote(ctx context.Context, c *Call, in *PromoteInput) (*curator.Change, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	return c.App.Curators.Promote(ctx, c.Caller.Actor(), c.Agent, view, in.Name, in.Force)
}

// Forget removes a skill from the commons. All agents share the commons, so the route needs an admin.
var Forget = define(&Route[NameInput, *curator.Change]{
	ID:      "forget",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/commons/{name}",
	Role:    Admin,
	Summary: "Remove a skill from the commons",
	Handle:  forget,
})

func forget(ctx context.Context, c *Call, in *NameInput) (*curator.Change, error) {
	cur, err := c.curator(ctx, string(catalog.Commons), false)
	if err != nil {
		return nil, err
	}
	return cur.Forget(ctx, in.Name)
}
