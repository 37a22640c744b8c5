package api

import (
	"context"
	"time"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/shelf/registry"
)

// A SkillInput names a registered skill.
type SkillInput struct {
	ID string `path:"id"`
}

// A ListInput chooses between the registered skills and the agents' own.
type ListInput struct {
	Paging
	Source string `query:"source" enum:"system,user" doc:"With user, list the agents' own skills instead."`
}

// ListSkills lists the registered skills by name. The route follows OpenHermit's API.
var ListSkills = define(&Route[ListInput, []fleet.Skill]{
	ID:      "list-skills",
	Method:  "GET",
	Path:    "/api/admin/skills",
	Role:    Admin,
	Summary: "List registered skills, by name",
	Handle:  listSkills,
})

func listSkills(ctx context.Context, c *Call, in *ListInput) ([]fleet.Skill, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return nil, err
	}

	var skills []fleet.Skill
	if in.Source == "user" {
		skills, err = c.userSkills(ctx, state)
		if err != nil {
			return nil, err
		}
	} else {
		for _, row := range state.Rows(registry.System) {
			skills = append(skills, fleet.SkillOf(row))
		}
	}
	return page(c, in.Paging, skills, func(s fleet.Skill) string { return s.Name + "\x00" + s.ID })
}

// userSkills returns every agent's own skills, in the form of registered skills.
func (c *Call) userSkills(ctx context.Context, state *registry.State) ([]fleet.Skill, error) {
	var skills []fleet.Skill
	for _, agent := range fleet.AgentIDs(state) {
		own, err := c.App.Catalogs.Saved(ctx, agent)
		if err != nil {
			return nil, err
		}

		for _, s := range own {
			modified := time.Unix(0, s.Doc.Mtime).UTC().Truncate(time.Millisecond)
			skills = append(skills, fleet.Skill{
				ID:          "user:" + agent + ":" + s.Name,
				Slug:        s.Name,
				Name:        s.Name,
				Description: s.Description,
				Path:        s.Location(),
				Source:      "user",
				Owner:       agent,
				Digest:      s.Digest,
				Created:     modified,
				Updated:     modified,
			})
		}
	}
	return skills, nil
}

// ScanSkills lists the skills in the gateway's skills directory, and registers none. The route follows
// OpenHermit's API.
var ScanSkills = define(&Route[struct{}, []fleet.Entry]{
	ID:      "scan-skills",
	Method:  "GET",
	Path:    "/api/admin/skills/scan",
	Role:    Admin,
	Summary: "List the skills in the gateway's skills directory",
	Handle:  scanSkills,
})

func scanSkills(_ context.Context, c *Call, _ *struct{}) ([]fleet.Entry, error) {
	if c.SkillsDir == "" {
		return []fleet.Entry{}, nil
	}
	found, _, err := fleet.Scan(c.SkillsDir, c.App.Limits())
	return found, err
}

// GetSkill returns one registered skill. The route follows OpenHermit's API.
var GetSkill = define(&Route[SkillInput, fleet.Skill]{
	ID:      "get-skill",
	Method:  "GET",
	Path:    "/api/admin/skills/{id}",
	Role:    Admin,
	Summary: "Get one registered skill",
	Handle:  getSkill,
})

func getSkill(ctx context.Context, c *Call, in *SkillInput) (fleet.Skill, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return fleet.Skill{}, err
	}
	row := state.Row(registry.System, in.ID)
	if row == nil {
		return fleet.Skill{}, &fleet.UnknownError{ID: in.ID}
	}
	return fleet.SkillOf(row), nil
}
