package api

import (
	"cmp"
	"context"
	"time"

	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/storage/store"
)

// ListSandboxes is knack fleet status.
var ListSandboxes = define(&Route[Paging, []delivery.Status]{
	ID:      "list-sandboxes",
	Method:  "GET",
	Path:    "/api/admin/sandboxes",
	Role:    Admin,
	Summary: "List sandboxes, and how far each is behind",
	Handle: func(ctx context.Context, c *Call, in *Paging) ([]delivery.Status, error) {
		all, err := c.App.Syncer.Statuses(ctx)
		if err != nil {
			return nil, err
		}
		return page(c, *in, all, func(s delivery.Status) string { return s.Agent })
	},
})

// shown keeps from an agent's token what may name hidden skills and the gateway's paths.
func (c *Call) shown(s delivery.Status, err error) (delivery.Status, error) {
	if c.Caller.Role == Agent {
		if s.Notes = []string{}; s.Error != "" {
			s.Error = "the last sync failed; an owner sees why with 'knack fleet status'"
		}
	}
	return s, err
}

// An EnsureInput is a host's word that a sandbox runs.
type EnsureInput struct {
	Scoped
	Body *Ensured
}

// An Ensured is its body.
type Ensured struct {
	Fresh bool   `json:"fresh,omitempty" doc:"Check its content, even if it has knack's manifest."`
	ID    string `json:"id,omitempty" doc:"The provider's ID of a new sandbox. Only an admin may change it."`
}

// The routes by which a host tells of a sandbox.
var (
	GetSandbox = define(&Route[Scoped, delivery.Status]{
		ID:      "get-sandbox",
		Method:  "GET",
		Path:    "/api/agents/{agentId}/sandbox",
		Role:    Agent,
		Summary: "Get how far the sandbox is behind",
		Handle: func(ctx context.Context, c *Call, _ *Scoped) (delivery.Status, error) {
			return c.shown(c.App.Syncer.Status(ctx, c.Agent))
		},
	})
	EnsureSandbox = define(&Route[EnsureInput, delivery.Status]{
		ID:      "ensure-sandbox",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/sandbox/ensure",
		Role:    Agent,
		Summary: "Say that it runs, and wait for its skills",
		Handle:  ensure,
	})
	PauseSandbox = define(&Route[Scoped, delivery.Status]{
		ID:      "pause-sandbox",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/sandbox/pause",
		Role:    Agent,
		Summary: "Say that it is about to be paused",
		Handle: func(ctx context.Context, c *Call, _ *Scoped) (delivery.Status, error) {
			return c.shown(c.App.Syncer.Pause(ctx, c.Agent))
		},
	})
)

func ensure(ctx context.Context, c *Call, in *EnsureInput) (delivery.Status, error) {
	told := orZero(in.Body)
	agent, _, err := c.App.Agents.Get(ctx, c.Agent)
	if err == nil && agent.Sandbox != nil && cmp.Or(told.ID, agent.Sandbox.ID) != agent.Sandbox.ID {
		if _, err = c.Caller.May(Admin, c.Agent); err == nil {
			_, err = c.changeAgent(ctx, "update", Settings{Sandbox: &store.Sandbox{ID: told.ID}})
		}
	}
	if err != nil {
		return delivery.Status{}, err
	}
	return c.shown(c.App.Syncer.Ensure(ctx, c.Agent, told.Fresh))
}

// An OrderInput asks what a sandbox should hold.
type OrderInput struct {
	Scoped
	After string `query:"after" doc:"The tag of the last order. The answer then waits up to 20 seconds for another."`
}

// A ParcelInput asks for some of an order's skills.
type ParcelInput struct {
	Scoped
	Body ParcelRequest
}

// A ParcelRequest is its body.
type ParcelRequest struct {
	Sum   string   `json:"sum"`
	Paths []string `json:"paths,omitempty"`
}

// A Parcel is the answer.
type Parcel struct {
	Archive []byte `json:"archive" doc:"A tar.gz."`
}

// A PullReport tells how a pull ended.
type PullReport struct {
	Scoped
	Body delivery.Report
}

// The routes of knack fleet pull.
var (
	GetOrder = define(&Route[OrderInput, *delivery.Order]{
		ID:      "get-order",
		Method:  "GET",
		Path:    "/api/agents/{agentId}/sandbox/order",
		Role:    Agent,
		Summary: "For a pull: get what the sandbox should hold",
		Handle: func(ctx context.Context, c *Call, in *OrderInput) (*delivery.Order, error) {
			wait, cancel := context.WithTimeout(ctx, 20*time.Second)
			defer cancel()
			defer context.AfterFunc(c.Life, cancel)()
			return c.App.Syncer.Order(ctx, wait, c.Agent, in.After)
		},
	})
	GetParcel = define(&Route[ParcelInput, Parcel]{
		ID:      "get-parcel",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/sandbox/parcel",
		Role:    Agent,
		Summary: "For a pull: get the skills that it lacks",
		Handle: func(ctx context.Context, c *Call, in *ParcelInput) (Parcel, error) {
			archive, err := c.App.Syncer.Parcel(ctx, c.Agent, in.Body.Sum, in.Body.Paths)
			return Parcel{archive}, err
		},
	})
	ReportPull = define(&Route[PullReport, OK]{
		ID:      "report-pull",
		Method:  "POST",
		Path:    "/api/agents/{agentId}/sandbox/report",
		Role:    Agent,
		Summary: "For a pull: say how it ended",
		Handle: func(ctx context.Context, c *Call, in *PullReport) (OK, error) {
			return OK{true}, c.App.Syncer.Report(ctx, c.Agent, in.Body)
		},
	})
)
