package api

import (
	"cmp"
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/registry"
)

// A Status describes the gateway and the skills of the token's agent, in the form of protoAgent's API.
type Status struct {
	Version  string `json:"version"`
	Revision int64  `json:"revision"`
	Agent    string `json:"agentId"`
	Skills   struct {
		Enabled bool   `json:"enabled"`
		Count   int    `json:"count" doc:"The agent's skills, and for an admin also those only registered."`
		Path    string `json:"configured_path,omitempty" doc:"For an admin: the skills directory."`
		TopK    *int   `json:"top_k,omitempty"`
		Scope   string `json:"scope"`
	} `json:"skills"`
}

// GetStatus returns the version, and the number of skills of the token's agent. The route follows protoAgent's
// API.
var GetStatus = define(&Route[struct{}, Status]{
	ID:      "get-status",
	Method:  "GET",
	Path:    "/api/runtime/status",
	Role:    Agent,
	Summary: "Get knack's version, and the number of skills",
	Handle:  getStatus,
})

func getStatus(ctx context.Context, c *Call, _ *struct{}) (Status, error) {
	view, err := c.view(ctx)
	if err != nil {
		return Status{}, err
	}
	state := c.App.Registry.Last()
	settings := c.App.Config.Skills

	status := Status{Version: c.Version, Revision: state.Revision, Agent: c.Agent}
	status.Skills.Enabled = settings.Enabled
	status.Skills.Count = countSkills(c.Caller.Role, view, state)
	status.Skills.TopK = settings.TopK
	status.Skills.Scope = settings.Scope
	if c.Caller.Role == Admin {
		status.Skills.Path = cmp.Or(c.SkillsDir, settings.Dir)
	}
	return status, nil
}

// countSkills counts the skills that a role may know of. For an agent those are the skills that the model sees,
// and for an admin they include the registered skills that the agent lacks.
func countSkills(role Role, view *catalog.View, state *registry.State) int {
	if role == Agent {
		return len(slices.Collect(view.Visible(catalog.Model)))
	}

	count := len(view.Skills)
	if role == Admin {
		for _, row := range state.Rows(registry.System) {
			if !view.Has(row.Entry.Name) {
				count++
			}
		}
	}
	return count
}
