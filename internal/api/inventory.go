package api

import (
	"context"

	"github.com/knack/knack/internal/install/sbom"
)

// A VerifiedInventory is the skills that were verified, described for a bill of materials.
type VerifiedInventory struct {
	Contents sbom.Inventory `json:"contents"`
	Verified Outcomes       `json:"verified"`
}

// TakeInventory does what [VerifySkills] does, and also describes each skill.
var TakeInventory = define(&Route[NamesInput, VerifiedInventory]{
	ID:      "take-inventory",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/inventory",
	Role:    Admin,
	Summary: "Verify skills, and describe them for a bill of materials",
	Handle:  takeInventory,
})

func takeInventory(ctx context.Context, c *Call, in *NamesInput) (VerifiedInventory, error) {
	m, err := c.managerAt(ctx, in.Body.Placement)
	if err != nil {
		return VerifiedInventory{}, err
	}
	verified, err := c.verifyWith(ctx, m, in)
	if err != nil {
		return VerifiedInventory{}, err
	}
	return VerifiedInventory{Contents: c.App.Managers.Inventory(m, verified.Skills), Verified: verified}, nil
}
