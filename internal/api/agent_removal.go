package api

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/text/fault"
)

// A Removal counts what would go with an agent, and what would stay.
type Removal struct {
	Tokens      int  `json:"tokens"`
	Assignments int  `json:"assignments"`
	Turns       int  `json:"recordedTurns"`
	OwnSkills   int  `json:"ownSkills" doc:"These are kept."`
	HasSandbox  bool `json:"hasSandbox" doc:"Its files are left as they are."`
}

// PreviewRemoval says what [DeleteAgent] would delete and keep.
var PreviewRemoval = define(&Route[Scoped, Removal]{
	ID:      "preview-agent-removal",
	Method:  "GET",
	Path:    "/api/admin/agents/{agentId}/removal",
	Role:    Admin,
	Summary: "Count what removing an agent would delete, and what it would keep",
	Handle:  previewRemoval,
})

func previewRemoval(ctx context.Context, c *Call, _ *Scoped) (Removal, error) {
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return Removal{}, err
	}
	if err := checkRemovable(state, c.Agent); err != nil {
		return Removal{}, err
	}

	own, err := c.App.Catalogs.Saved(ctx, c.Agent)
	if err != nil {
		return Removal{}, err
	}
	db, err := c.App.Peek(ctx)
	if err != nil {
		return Removal{}, err
	}
	turns, err := db.CountTurns(ctx, c.Agent)
	if err != nil {
		return Removal{}, err
	}

	removal := Removal{Turns: turns, OwnSkills: len(own), HasSandbox: state.Agents[c.Agent].Sandbox != nil}
	if choices := state.Selection(c.Agent, false).Own; choices != nil {
		removal.Assignments = len(choices.Enabled)
	}
	for _, token := range state.Tokens {
		if token.Agent == c.Agent {
			removal.Tokens++
		}
	}
	return removal, nil
}

func checkRemovable(state *registry.State, agent string) error {
	if agent == catalog.DefaultAgent {
		return fault.Invalidf("the agent %s always exists", agent)
	}
	if !slices.Contains(state.Known(), agent) {
		return fault.Hintf(fault.NotFoundf("there is no agent %s", agent), "'knack agent list' shows them")
	}
	return nil
}
