package api

import (
	"context"

	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text/fault"
)

// A PatchSkillsInput names installed skills of a project.
type PatchSkillsInput struct {
	Scoped
	Body PatchSkillsRequest
}

// PatchSkillsRequest is the request body of [PatchSkills].
type PatchSkillsRequest struct {
	Dialogue
	Names  []string `json:"names"`
	Drop   bool     `json:"drop,omitempty" doc:"Remove the patches, and take their changes out of the skills."`
	Force  bool     `json:"force,omitempty" doc:"Accept danger and conflict markers. Answers no question."`
	DryRun bool     `json:"dryRun,omitempty"`
}

// PatchSkills records the edits of a project's skills in patch files beside its lock, or drops those patches.
// It may fetch sources, so it needs an admin.
var PatchSkills = define(&Route[PatchSkillsInput, Outcomes]{
	ID:      "patch-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/patch",
	Role:    Admin,
	Summary: "Make the edits of a project's skills the team's, or drop their patches",
	Handle:  patchSkills,
})

func patchSkills(ctx context.Context, c *Call, in *PatchSkillsInput) (Outcomes, error) {
	request := in.Body
	if len(request.Names) == 0 {
		return Outcomes{}, fault.Invalidf("name the skills to patch")
	}
	m, err := c.managerAt(ctx, Placement{})
	if err != nil {
		return Outcomes{}, err
	}

	change := m.Patch
	if request.Drop {
		change = m.DropPatch
	}
	questions := request.interview(m)
	names := m.WithMembers(request.Names)
	report, err := change(ctx, names, install.Options{Force: request.Force, DryRun: request.DryRun})
	return questions.conclude(c.outcomes(ctx, report, err, request.DryRun))
}
