package api

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text/fault"
)

// A MoveSkillsInput says which skills go to which folder.
type MoveSkillsInput struct {
	Scoped
	Body MoveSkillsRequest
}

// MoveSkillsRequest is the request body of [MoveSkills].
type MoveSkillsRequest struct {
	Placement
	Dialogue
	Names   []string `json:"names" doc:"Names, or full paths on the gateway."`
	Version string   `json:"version,omitempty" doc:"Move a skill only if it is still this version."`
	DryRun  bool     `json:"dryRun,omitempty"`
}

// MoveSkills moves skills to the user's own folder or to the library. It changes the folders of the coding agents
// on the machine, so it needs an admin.
var MoveSkills = define(&Route[MoveSkillsInput, Outcomes]{
	ID:      "move-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/installed/move",
	Role:    Admin,
	Summary: "Move skills to the library, or to the user's own folder",
	Handle:  moveSkills,
})

func moveSkills(ctx context.Context, c *Call, in *MoveSkillsInput) (Outcomes, error) {
	request := in.Body
	to, err := request.destination()
	if err != nil {
		return Outcomes{}, err
	}
	if to == stack.Nearest || len(request.Names) == 0 {
		return Outcomes{}, fault.Invalidf("name the skills to move, and give either global or library")
	}
	m, err := c.attendedManager(ctx)
	if err != nil {
		return Outcomes{}, err
	}

	questions := request.interview(m)
	report, err := c.App.Managers.Move(ctx, m, install.MoveRequest{
		Skills:  request.Names,
		To:      to,
		Version: request.Version,
		DryRun:  request.DryRun,
	})
	return questions.conclude(c.outcomes(ctx, report, err, request.DryRun))
}

// movesOf returns the folders that the caller could move a skill to.
func (c *Call) movesOf(s *catalog.Skill) Placement {
	isInFolder := s.Tier == catalog.Private || s.Tier == catalog.Project && s.Exposure != catalog.Sandboxed
	if c.Caller.Role != Admin || !c.App.Managers.CanMove(c.Agent) || !isInFolder || s.Path == "." {
		return Placement{}
	}
	dir := s.Shelf.Path(".")
	return Placement{Global: dir != c.App.Folders.UserSkills, Library: dir != c.App.Folders.Library()}
}
