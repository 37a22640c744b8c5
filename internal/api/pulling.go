package api

import (
	"context"
	"time"

	"github.com/knack/knack/internal/fleet/delivery"
)

// An OrderInput asks what a sandbox should hold.
type OrderInput struct {
	Scoped
	After string `query:"after" doc:"The tag of the last order. The call then waits up to 20 seconds for a change."`
}

// A ParcelInput asks for some of an order's skills.
type ParcelInput struct {
	Scoped
	Body ParcelRequest
}

// ParcelRequest is the request body of [GetParcel].
type ParcelRequest struct {
	Sum   string   `json:"sum"`
	Paths []string `json:"paths,omitempty"`
}

// A Parcel holds the skills that a sandbox asked for.
type Parcel struct {
	Archive []byte `json:"archive" doc:"The skills, as a tar.gz."`
}

// A PullReport tells how a pull ended.
type PullReport struct {
	Scoped
	Body delivery.Report
}

// GetOrder is the first step of 'knack fleet pull'. It returns what the sandbox should hold.
var GetOrder = define(&Route[OrderInput, *delivery.Order]{
	ID:      "get-order",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/sandbox/order",
	Role:    Agent,
	Summary: "Start a pull: get the list of skills that the sandbox should hold",
	Handle:  getOrder,
})

func getOrder(ctx context.Context, c *Call, in *OrderInput) (*delivery.Order, error) {
	wait, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()

	// A gateway that is stopping answers at once.
	stop := context.AfterFunc(c.Life, cancel)
	defer stop()

	return c.App.Syncer.Order(ctx, wait, c.Agent, in.After)
}

// GetParcel is the second step of 'knack fleet pull'. It returns the skills that the sandbox lacks.
var GetParcel = define(&Route[ParcelInput, Parcel]{
	ID:      "get-parcel",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/sandbox/parcel",
	Role:    Agent,
	Summary: "Continue a pull: download the skills that the sandbox lacks",
	Handle:  getParcel,
})

func getParcel(ctx context.Context, c *Call, in *ParcelInput) (Parcel, error) {
	archive, err := c.App.Syncer.Parcel(ctx, c.Agent, in.Body.Sum, in.Body.Paths)
	return Parcel{Archive: archive}, err
}

// ReportPull is the last step of 'knack fleet pull'. It records how the pull ended.
var ReportPull = define(&Route[PullReport, OK]{
	ID:      "report-pull",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/sandbox/report",
	Role:    Agent,
	Summary: "Finish a pull: report its result",
	Handle:  reportPull,
})

func reportPull(ctx context.Context, c *Call, in *PullReport) (OK, error) {
	return okUnless(c.App.Syncer.Report(ctx, c.Agent, in.Body))
}
