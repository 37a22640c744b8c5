package api

import (
	"context"
)

// Pinned says whether a skill is pinned.
type Pinned struct {
	Name   string `json:"name"`
	Pinned bool   `json:"pinned"`
}

// Pin protects a skill from the curator, and puts the skill first in the index.
var Pin = define(&Route[NameInput, Pinned]{
	ID:      "pin",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/pins/{name}",
	Role:    Owner,
	Summary: "Pin a skill, so that the curator leaves it alone and the index lists it first",
	Handle:  pinSkill,
})

func pinSkill(ctx context.Context, c *Call, in *NameInput) (Pinned, error) {
	name, err := c.App.Curators.Pin(ctx, c.Caller.Actor(), c.Agent, in.Name, true)
	return Pinned{Name: name, Pinned: true}, err
}

// Unpin removes a skill's pin.
var Unpin = define(&Route[NameInput, Pinned]{
	ID:      "unpin",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/pins/{name}",
	Role:    Owner,
	Summary: "Unpin a skill",
	Handle:  unpinSkill,
})

func unpinSkill(ctx context.Context, c *Call, in *NameInput) (Pinned, error) {
	name, err := c.App.Curators.Pin(ctx, c.Caller.Actor(), c.Agent, in.Name, false)
	return Pinned{Name: name, Pinned: false}, err
}
