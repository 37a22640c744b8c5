package api

import (
	"context"

	"github.com/knack/knack/internal/install/sbom"
)

// An Inventory is the skills that were verified, described for a bill of materials.
type Inventory struct {
	Contents sbom.Inventory `json:"contents"`
	Verified Outcomes       `json:"verified"`
}

// TakeInventory does what [VerifySkills] does, and also describes each skill.
var TakeInventory = define(&Route[NamesInput, Inventory]{
	ID:      "take-inventory",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/inventory",
	Role:    Admin,
	Summary: "Verify skills, and describe them for a bill of materials",
	Handle:  takeInventory,
})

func takeInventory(ctx context.Context, c *Call, in *NamesInput) (Inventory, error) {
	m, err := c.managerAt(ctx, in.Body.Placement)
	if err != nil {
		return Inventory{}, err
	}
	verified, err := verifySkills(ctx, c, in)
	if err != nil {
		return Inventory{}, err
	}
	return Inventory{Contents: c.App.Managers.Inventory(m, verified.Skills), Verified: verified}, nil
}
