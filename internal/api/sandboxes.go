package api

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/storage/store"
)

// A SandboxesInput chooses sandboxes.
type SandboxesInput struct {
	Paging
	Only delivery.Health `query:"only" enum:"in-sync,pending,failing"`
}

// ListSandboxes lists sandboxes and how far each is behind, as 'knack fleet status' shows them.
var ListSandboxes = define(&Route[SandboxesInput, []delivery.Status]{
	ID:      "list-sandboxes",
	Method:  "GET",
	Path:    "/api/admin/sandboxes",
	Role:    Admin,
	Summary: "List sandboxes, and how far each is behind",
	Handle:  listSandboxes,
})

func listSandboxes(ctx context.Context, c *Call, in *SandboxesInput) ([]delivery.Status, error) {
	all, err := c.App.Syncer.Statuses(ctx)
	if err != nil {
		return nil, err
	}
	if in.Only != "" {
		all = slices.DeleteFunc(all, func(s delivery.Status) bool { return s.Health() != in.Only })
	}
	return page(c, in.Paging, all, func(s delivery.Status) string { return s.Agent })
}

// An EnsureInput is a host's report that a sandbox runs.
type EnsureInput struct {
	Scoped
	Body *Ensured
}

// Ensured is the request body of [EnsureSandbox].
type Ensured struct {
	Fresh bool   `json:"fresh,omitempty" doc:"Check the sandbox's files, even if it has knack's manifest."`
	ID    string `json:"id,omitempty" doc:"The provider's ID of a new sandbox. Only an admin may change it."`
}

// GetSandbox returns how far an agent's sandbox is behind.
var GetSandbox = define(&Route[Scoped, delivery.Status]{
	ID:      "get-sandbox",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/sandbox",
	Role:    Agent,
	Summary: "Get how far an agent's sandbox is behind",
	Handle:  getSandbox,
})

func getSandbox(ctx context.Context, c *Call, _ *Scoped) (delivery.Status, error) {
	status, err := c.App.Syncer.Status(ctx, c.Agent)
	return c.publicStatus(status), err
}

// EnsureSandbox lets a host report that a sandbox runs. It answers once the skills have been delivered.
var EnsureSandbox = define(&Route[EnsureInput, delivery.Status]{
	ID:      "ensure-sandbox",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/sandbox/ensure",
	Role:    Agent,
	Summary: "Report that an agent's sandbox is running, and wait until it has its skills",
	Handle:  ensureSandbox,
})

func ensureSandbox(ctx context.Context, c *Call, in *EnsureInput) (delivery.Status, error) {
	body := orZero(in.Body)
	if err := c.setSandboxID(ctx, body.ID); err != nil {
		return delivery.Status{}, err
	}

	status, err := c.App.Syncer.Ensure(ctx, c.Agent, body.Fresh)
	return c.publicStatus(status), err
}

// setSandboxID stores the provider's ID of the agent's sandbox, if it is new. The ID decides where skills are
// sent, so only an admin may change it.
func (c *Call) setSandboxID(ctx context.Context, id string) error {
	agent, _, err := c.App.Agents.Get(ctx, c.Agent)
	if err != nil {
		return err
	}
	if id == "" || agent.Sandbox == nil || id == agent.Sandbox.ID {
		return nil
	}

	if _, err := c.Caller.May(Admin, c.Agent); err != nil {
		return err
	}
	_, err = c.changeAgent(ctx, "update", Settings{Sandbox: &store.Sandbox{ID: id}})
	return err
}

// PauseSandbox lets a host report that it is about to pause a sandbox.
var PauseSandbox = define(&Route[Scoped, delivery.Status]{
	ID:      "pause-sandbox",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/sandbox/pause",
	Role:    Agent,
	Summary: "Report that an agent's sandbox is about to be paused",
	Handle:  pauseSandbox,
})

func pauseSandbox(ctx context.Context, c *Call, _ *Scoped) (delivery.Status, error) {
	status, err := c.App.Syncer.Pause(ctx, c.Agent)
	return c.publicStatus(status), err
}

// publicStatus keeps a sandbox's notes and error from an agent's token, since they may name hidden skills and
// the gateway's paths.
func (c *Call) publicStatus(status delivery.Status) delivery.Status {
	if c.Caller.Role != Agent {
		return status
	}
	status.Notes = []string{}
	if status.Error != "" {
		status.Error = "the last sync failed; an owner sees why with 'knack fleet status'"
	}
	return status
}
