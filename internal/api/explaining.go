package api

import (
	"context"

	"github.com/knack/knack/internal/author/doctor"
)

// An Explained says why an agent can or cannot use a skill.
type Explained struct {
	doctor.Explanation
	Agent string `json:"agentId"`
}

// Why explains why an agent can or cannot use a skill. It answers 200 even for a name that means no skill, since
// the reason is the answer.
var Why = define(&Route[NameInput, Explained]{
	ID:      "explain-skill",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library/{name}/why",
	Role:    Owner,
	Summary: "Explain why the agent can or cannot use a skill",
	Handle:  explainSkill,
})

func explainSkill(ctx context.Context, c *Call, in *NameInput) (Explained, error) {
	r, err := c.reading(ctx)
	if err != nil {
		return Explained{}, err
	}
	explanation, err := c.explain(ctx, r, in.Name)
	return Explained{Explanation: explanation, Agent: c.Agent}, err
}

func (c *Call) explain(ctx context.Context, r *reading, name string) (doctor.Explanation, error) {
	d := c.App.Doctor()
	d.AgentIsHere = c.checker(ctx, r).Here
	found, err := d.Why(ctx, c.Agent, r.catalog, name, c.Local.Client)
	if err != nil {
		return doctor.Explanation{}, r.publicError(err)
	}

	explanation := *found
	explanation.Checks = []doctor.Check{}
	for _, check := range found.Checks {
		if check.Topic == doctor.Elsewhere && c.Caller.Role != Admin {
			continue
		}
		check.Message = r.public(check.Message)
		check.Remedy = r.public(check.Remedy)
		check.ByHand = r.public(check.ByHand)
		explanation.Checks = append(explanation.Checks, check)
	}
	if !r.catalog.Pinned() {
		explanation.Checks = append(explanation.Checks, c.explainAssignments(explanation)...)
	}
	return explanation, nil
}
