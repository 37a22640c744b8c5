package api

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/text/fault"
)

// HasBadSignature reports whether a yes to the skill, or to those that come along, overrules a signature.
func (f *Fetched) HasBadSignature() bool {
	return f.SignatureNeedsYes || slices.ContainsFunc(f.Along, func(c Companion) bool { return c.SignatureNeedsYes })
}

// A VerifySignersInput names installed skills, or with no name means all.
type VerifySignersInput struct {
	Scoped
	Body VerifySignersRequest
}

// VerifySignersRequest is the request body of [VerifySigners].
type VerifySignersRequest struct {
	Placement
	Names   []string `json:"names,omitempty"`
	Signers []string `json:"signers" doc:"Public keys or root certificates as PEM text, or signers as a lock has them."`
}

// VerifySigners says of installed skills whether one of some signers has signed them. It uses no network.
var VerifySigners = define(&Route[VerifySignersInput, Outcomes]{
	ID:      "verify-signers",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/verify-signers",
	Role:    Owner,
	Summary: "Check installed skills' signatures against keys or root certificates",
	Handle:  verifySigners,
})

func verifySigners(ctx context.Context, c *Call, in *VerifySignersInput) (Outcomes, error) {
	if len(in.Body.Signers) == 0 {
		return Outcomes{}, fault.Invalidf("give at least one signer")
	}
	var signers signature.Signers
	for i, given := range in.Body.Signers {
		if err := signers.Add([]byte(given)); err != nil {
			return Outcomes{}, fmt.Errorf("cannot use signer %d: %w", i+1, err)
		}
	}

	m, err := c.managerAt(ctx, in.Body.Placement)
	if err != nil {
		return Outcomes{}, err
	}
	report, err := m.VerifySigners(ctx, in.Body.Names, &signers)
	return c.outcomes(ctx, report, err, false)
}
