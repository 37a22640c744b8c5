package api

import (
	"context"
	"fmt"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/scan"
)

// A DiffInput names an installed skill.
type DiffInput struct {
	NameInput
	Local   bool `query:"local" doc:"Return only the local edits, and not what an update would change."`
	Global  bool `query:"global" doc:"Look only in the agent's own folder."`
	Library bool `query:"library" doc:"Look only in the folder that only knack reads."`
}

// A Patch is the difference between two versions of a skill.
type Patch struct {
	Changes []tree.Difference  `json:"changes"`
	Patch   string             `json:"patch"`
	Adds    *scan.Capabilities `json:"adds,omitempty"`
}

// A Diff is how an installed skill differs from what was installed, and from its source.
type Diff struct {
	Name   string         `json:"name"`
	Local  Patch          `json:"local"`
	Update Patch          `json:"update"`
	Status install.Status `json:"status,omitempty" doc:"The status that an update would have."`
}

// A DiffResult is a diff, and what went wrong in making it.
type DiffResult struct {
	Diff
	UpdateError string   `json:"updateError,omitempty" doc:"Why an update would not go through."`
	Warnings    []string `json:"warnings,omitempty"`
}

// GetDiff compares an installed skill with what was installed, and with its source. Like every route that may
// fetch a source, it needs an admin.
var GetDiff = define(&Route[DiffInput, DiffResult]{
	ID:      "get-diff",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library/{name}/diff",
	Role:    Admin,
	Summary: "Get the edits to an installed skill, and what an update would change",
	Handle:  getDiff,
})

func getDiff(ctx context.Context, c *Call, in *DiffInput) (DiffResult, error) {
	m, err := c.managerAt(ctx, Placement{Global: in.Global, Library: in.Library})
	if err != nil {
		return DiffResult{}, err
	}

	edits, err := m.LocalEdits(ctx, in.Name)
	if err != nil {
		return DiffResult{}, err
	}
	edited := edits.Skills[0]
	if edited.Err() != nil {
		return DiffResult{}, fmt.Errorf("%s: %w", edited.Name, edited.Err())
	}

	update := &install.Outcome{}
	if !in.Local {
		report, err := m.Update(ctx, []string{in.Name}, install.Options{DryRun: true})
		if err != nil {
			return DiffResult{}, err
		}
		update = report.Skills[0]
	}

	return DiffResult{
		Diff:        Diff{Name: edited.Name, Local: patchOf(edited), Update: patchOf(update), Status: update.Status},
		UpdateError: update.Error,
		Warnings:    append(edited.Warnings, update.Warnings...),
	}, nil
}

func patchOf(o *install.Outcome) Patch {
	return Patch{Changes: append([]tree.Difference{}, o.Changes...), Patch: o.Patch(), Adds: o.Adds}
}
