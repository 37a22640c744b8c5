package api

import (
	"context"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// An ApplyInput says what the registry should hold.
type ApplyInput struct{ Body ApplyRequest }

// ApplyRequest is the request body of [PlanFleet] and [ApplyFleet]. It has a source or a fleet.
type ApplyRequest struct {
	Source string             `json:"source,omitempty" doc:"A repository, folder or other source for the gateway to fetch."`
	Fleet  *fleet.Declaration `json:"fleet,omitempty" doc:"What the caller has read from a source, or has exported."`
	fleet.ApplyOptions
	Expect string `json:"expect,omitempty" doc:"For apply: the checksum of the plan that was shown."`
}

// PlanFleet says what [ApplyFleet] would do, and changes nothing.
var PlanFleet = define(&Route[ApplyInput, fleet.ApplyPlan]{
	ID:      "plan-fleet",
	Method:  "POST",
	Path:    "/api/admin/fleet/plan",
	Role:    Admin,
	Summary: "Say what it takes to make the skills, groups and assignments match a source",
	Upload:  true,
	Handle:  planFleet,
})

func planFleet(ctx context.Context, c *Call, in *ApplyInput) (fleet.ApplyPlan, error) {
	return c.withDeclaration(ctx, in.Body, func(f *fleet.Fleet, d fleet.Declaration) (fleet.ApplyPlan, error) {
		return f.Plan(ctx, d, in.Body.ApplyOptions)
	})
}

// ApplyFleet makes the registry match a source, all or nothing, as one entry of history.
var ApplyFleet = define(&Route[ApplyInput, fleet.ApplyPlan]{
	ID:      "apply-fleet",
	Method:  "POST",
	Path:    "/api/admin/fleet/apply",
	Role:    Admin,
	Summary: "Make the skills, groups and assignments match a source",
	Upload:  true,
	Handle:  applyFleet,
})

func applyFleet(ctx context.Context, c *Call, in *ApplyInput) (fleet.ApplyPlan, error) {
	return c.withDeclaration(ctx, in.Body, func(f *fleet.Fleet, d fleet.Declaration) (fleet.ApplyPlan, error) {
		return f.Apply(ctx, d, in.Body.ApplyOptions, in.Body.Expect)
	})
}

// withDeclaration runs work on what a request declares, and adds the notes from reading that to the plan.
func (c *Call) withDeclaration(
	ctx context.Context, req ApplyRequest, work func(*fleet.Fleet, fleet.Declaration) (fleet.ApplyPlan, error),
) (fleet.ApplyPlan, error) {
	declared, notes, err := c.declaration(ctx, req)
	if err != nil {
		return fleet.ApplyPlan{}, err
	}
	f, err := c.fleet(ctx)
	if err != nil {
		return fleet.ApplyPlan{}, err
	}

	plan, err := work(f, declared)
	plan.Warnings = append(plan.Warnings, notes...)
	return plan, err
}

func (c *Call) declaration(ctx context.Context, req ApplyRequest) (fleet.Declaration, []string, error) {
	if (req.Source == "") == (req.Fleet == nil) {
		return fleet.Declaration{}, nil, fault.Invalidf("give either source or fleet")
	}
	if req.Fleet != nil {
		return *req.Fleet, nil, nil
	}

	reader, err := c.App.FleetReader()
	if err != nil {
		return fleet.Declaration{}, nil, err
	}
	return reader.Read(ctx, req.Source)
}

// ExportFleet returns the skills, groups and assignments in the form that [ApplyFleet] takes.
var ExportFleet = define(&Route[struct{}, fleet.Declaration]{
	ID:      "export-fleet",
	Method:  "GET",
	Path:    "/api/admin/fleet/export",
	Role:    Admin,
	Summary: "Get the skills, groups and assignments, in the form that apply takes",
	Handle:  exportFleet,
})

func exportFleet(ctx context.Context, c *Call, _ *struct{}) (fleet.Declaration, error) {
	const mostNamed = 10

	f, err := c.fleet(ctx)
	if err != nil {
		return fleet.Declaration{}, err
	}

	declared, recalled, err := f.Export(ctx)
	if len(recalled) > 0 {
		c.warn("the export leaves out what is recalled: %s", text.ShortList(recalled, mostNamed))
	}
	return declared, err
}
