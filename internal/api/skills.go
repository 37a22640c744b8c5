package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A SkillInput names a registered skill.
type SkillInput struct {
	ID string `path:"id"`
}

// A ListInput chooses skills.
type ListInput struct {
	Paging
	Source string `query:"source" enum:"system,user" doc:"With user, the agents' own skills instead."`
}

// ListSkills is OpenHermit's.
var ListSkills = define(&Route[ListInput, []fleet.Skill]{
	ID:      "list-skills",
	Method:  "GET",
	Path:    "/api/admin/skills",
	Role:    Admin,
	Summary: "List registered skills, by name",
	Handle: func(ctx context.Context, c *Call, in *ListInput) ([]fleet.Skill, error) {
		state, err := c.App.Registry.State(ctx)
		var skills []fleet.Skill
		if err == nil && in.Source == "user" {
			skills, err = c.userSkills(ctx, state)
		} else if err == nil {
			for _, r := range state.Rows(registry.System) {
				skills = append(skills, fleet.SkillOf(r))
			}
		}
		if err != nil {
			return nil, err
		}
		return page(c, in.Paging, skills, func(s fleet.Skill) string { return s.Name + "\x00" + s.ID })
	},
})

func (c *Call) userSkills(ctx context.Context, state *registry.State) (skills []fleet.Skill, err error) {
	for _, agent := range fleet.AgentIDs(state) {
		own, err := c.App.Catalogs.Saved(ctx, agent)
		if err != nil {
			return nil, err
		}
		for _, s := range own {
			at := time.Unix(0, s.Doc.Mtime).UTC().Truncate(time.Millisecond)
			skills = append(skills, fleet.Skill{
				ID: "user:" + agent + ":" + s.Name, Slug: s.Name, Name: s.Name, Description: s.Description, Path: s.Location(),
				Source: "user", Owner: agent, Digest: s.Digest, Created: at, Updated: at,
			})
		}
	}
	return skills, nil
}

// ScanSkills is OpenHermit's.
var ScanSkills = define(&Route[struct{}, []fleet.Entry]{
	ID:      "scan-skills",
	Method:  "GET",
	Path:    "/api/admin/skills/scan",
	Role:    Admin,
	Summary: "Preview the server's skills directory",
	Handle: func(_ context.Context, c *Call, _ *struct{}) ([]fleet.Entry, error) {
		if c.SkillsDir == "" {
			return []fleet.Entry{}, nil
		}
		found, _, err := fleet.Scan(c.SkillsDir, c.App.Limits())
		return found, err
	},
})

// GetSkill is OpenHermit's.
var GetSkill = define(&Route[SkillInput, fleet.Skill]{
	ID:      "get-skill",
	Method:  "GET",
	Path:    "/api/admin/skills/{id}",
	Role:    Admin,
	Summary: "Get one registered skill",
	Handle: func(ctx context.Context, c *Call, in *SkillInput) (fleet.Skill, error) {
		state, err := c.App.Registry.State(ctx)
		if err != nil {
			return fleet.Skill{}, err
		}
		if r := state.Row(registry.System, in.ID); r != nil {
			return fleet.SkillOf(r), nil
		}
		return fleet.Skill{}, &fleet.UnknownError{ID: in.ID}
	},
})

// Written answers a change to a skill.
type Written struct {
	OK      bool         `json:"ok"`
	History int64        `json:"history,omitempty" doc:"Left out if it was so already."`
	Scan    *scan.Report `json:"scan,omitempty" doc:"Left out if it is clean."`
	Digest  string       `json:"digest,omitempty" doc:"Of the new version."`

	LeftBehind []private.Omission `json:"leftBehind,omitempty" doc:"The private files that were not taken."`
}

func (c *Call) written(id string, w fleet.Written, err error) (Written, error) {
	if w.Unreviewed {
		c.warn("%s came from a third party and has not been reviewed, so agents get it marked as untrusted "+
			"and sandboxes do not get it; read it with: knack review %[1]s", id)
	}
	if w.Scan != nil && w.Scan.Verdict == scan.Clean {
		w.Scan = nil
	}
	return Written{OK: true, History: w.History, Scan: w.Scan, Digest: w.Digest, LeftBehind: w.LeftBehind}, err
}

// onFleet adapts a handler that needs the fleet.
func onFleet[In, Out any](handle func(context.Context, *Call, *fleet.Fleet, *In) (Out, error)) func(context.Context, *Call, *In) (Out, error) {
	return func(ctx context.Context, c *Call, in *In) (out Out, err error) {
		f, err := c.App.Fleet(ctx, c.Caller.Actor())
		if err != nil {
			return out, err
		}
		return handle(ctx, c, f, in)
	}
}

// A RegisterInput adds or replaces a skill.
type RegisterInput struct{ Body fleet.Registration }

// Register is OpenHermit's.
var Register = define(&Route[RegisterInput, Written]{
	ID:      "register-skill",
	Method:  "POST",
	Path:    "/api/admin/skills",
	Role:    Admin,
	Summary: "Add or replace a skill",
	Status:  http.StatusCreated,
	Upload:  true,
	Handle: onFleet(func(ctx context.Context, c *Call, f *fleet.Fleet, in *RegisterInput) (Written, error) {
		w, err := f.Register(ctx, in.Body)
		name := skill.Slug(in.Body.Name)
		for _, r := range c.App.Registry.Last().Rows(registry.System) {
			if r.Entry.Name == name && r.Path != in.Body.ID && !r.BuiltIn() {
				c.warn("%s has the name %s too; an agent with both loads only the first by id", r.Path, name)
			}
		}
		return c.written(in.Body.ID, w, err)
	}),
})

// Deleted says whether there was anything to delete.
type Deleted struct {
	OK      bool `json:"ok"`
	Deleted bool `json:"deleted"`
}

// DeleteSkill is OpenHermit's.
var DeleteSkill = define(&Route[SkillInput, Deleted]{
	ID:      "delete-skill",
	Method:  "DELETE",
	Path:    "/api/admin/skills/{id}",
	Role:    Admin,
	Summary: "Delete a skill that no agent has enabled",
	Handle: onFleet(func(ctx context.Context, _ *Call, f *fleet.Fleet, in *SkillInput) (Deleted, error) {
		deleted, err := f.Delete(ctx, in.ID)
		return Deleted{true, deleted}, err
	}),
})

// A RollbackInput chooses a version.
type RollbackInput struct {
	SkillInput
	Body *SkillVersion
}

// A SkillVersion is one in history.
type SkillVersion struct {
	To int64 `json:"to,omitempty" doc:"The entry of history to return to; by default, the version before the present one."`
}

// RollbackSkill gives every agent an earlier version.
var RollbackSkill = define(&Route[RollbackInput, Written]{
	ID:      "rollback-skill",
	Method:  "POST",
	Path:    "/api/admin/skills/{id}/rollback",
	Role:    Admin,
	Summary: "Return a skill to an earlier version",
	Handle: onFleet(func(ctx context.Context, c *Call, f *fleet.Fleet, in *RollbackInput) (Written, error) {
		w, err := f.Rollback(ctx, in.ID, orZero(in.Body).To)
		return c.written(in.ID, w, err)
	}),
})

// orZero reads a body that may be left out.
func orZero[T any](body *T) T { return *cmp.Or(body, new(T)) }

// A MigrateInput is a dry run unless it says otherwise.
type MigrateInput struct{ Body *MigrateRequest }

// A MigrateRequest is its body.
type MigrateRequest struct {
	Apply bool `json:"apply,omitempty"`
}

// MigrateBlob is OpenHermit's.
var MigrateBlob = define(&Route[MigrateInput, *fleet.Migration]{
	ID:      "migrate-blob",
	Method:  "POST",
	Path:    "/api/admin/skills/migrate-blob",
	Role:    Admin,
	Summary: "Pack linked skills, and drop their links",
	Handle: onFleet(func(ctx context.Context, _ *Call, f *fleet.Fleet, in *MigrateInput) (*fleet.Migration, error) {
		m, err := f.Migrate(ctx, orZero(in.Body).Apply)
		return m, err
	}),
})
