package api

import (
	"context"
	"net/http"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// Written answers a change to a skill.
type Written struct {
	OK      bool         `json:"ok"`
	History int64        `json:"history,omitempty" doc:"The entry of history. Left out if nothing changed."`
	Scan    *scan.Report `json:"scan,omitempty" doc:"Left out if the scan is clean."`
	Digest  string       `json:"digest,omitempty" doc:"The digest of the new version."`

	LeftBehind []private.Omission `json:"leftBehind,omitempty" doc:"The private files that were not taken."`
}

// written turns the result of a change to the registry into an answer, and warns if the skill needs a review.
func (c *Call) written(id string, result fleet.Written) Written {
	if result.Unreviewed {
		c.warnWithHint(id+" came from a third party and has not been reviewed, so agents get it marked as untrusted "+
			"and sandboxes do not get it", "read it with: knack review "+id)
	}

	written := Written{OK: true, History: result.History, Digest: result.Digest, LeftBehind: result.LeftBehind}
	if result.Scan != nil && result.Scan.Verdict != scan.Clean {
		written.Scan = result.Scan
	}
	return written
}

// A RegisterInput is a skill to add to the registry, or to replace there.
type RegisterInput struct{ Body fleet.Registration }

// Register adds a skill to the registry, or replaces the skill with the same ID. The route follows OpenHermit's
// API.
var Register = define(&Route[RegisterInput, Written]{
	ID:      "register-skill",
	Method:  "POST",
	Path:    "/api/admin/skills",
	Role:    Admin,
	Summary: "Register a skill, or replace a registered skill",
	Status:  http.StatusCreated,
	Upload:  true,
	Handle:  registerSkill,
})

func registerSkill(ctx context.Context, c *Call, in *RegisterInput) (Written, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return Written{}, err
	}

	result, err := f.Register(ctx, in.Body)
	c.warnIfRecalled(ctx, in.Body.ID)
	c.warnOfSameName(in.Body.ID, skill.Slug(in.Body.Name))
	return c.written(in.Body.ID, result), err
}

// warnOfSameName warns of each registered skill that has a name under another ID.
func (c *Call) warnOfSameName(id, name string) {
	for _, row := range c.App.Registry.Last().Rows(registry.System) {
		if row.Entry.Name == name && row.Path != id && !row.BuiltIn() {
			c.warn("%s has the name %s too; an agent with both loads only the first by id", row.Path, name)
		}
	}
}

// Deleted says whether there was anything to delete.
type Deleted struct {
	OK      bool  `json:"ok"`
	Deleted bool  `json:"deleted"`
	History int64 `json:"history,omitempty" doc:"The entry of history. Left out if the skill was not there."`
}

// A DeleteSkillInput names a registered skill, and perhaps the version of it that was shown.
type DeleteSkillInput struct {
	SkillInput
	Version string `query:"version" doc:"Delete the skill only if it still has this version."`
}

// DeleteSkill deletes a registered skill that no agent has enabled. The route follows OpenHermit's API.
var DeleteSkill = define(&Route[DeleteSkillInput, Deleted]{
	ID:      "delete-skill",
	Method:  "DELETE",
	Path:    "/api/admin/skills/{id}",
	Role:    Admin,
	Summary: "Delete a registered skill that no agent has enabled",
	Handle:  deleteSkill,
})

func deleteSkill(ctx context.Context, c *Call, in *DeleteSkillInput) (Deleted, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return Deleted{}, err
	}
	history, err := f.Delete(ctx, in.ID, in.Version)
	return Deleted{OK: true, Deleted: history != 0, History: history}, err
}

// A RollbackInput names a registered skill, and the version to return to.
type RollbackInput struct {
	SkillInput
	Version string `query:"version" doc:"Roll the skill back only if it still has this version."`
	Body    *SkillVersion
}

// A SkillVersion names a version of a skill by its entry of history.
type SkillVersion struct {
	To int64 `json:"to,omitempty" doc:"The entry of history to return to. By default, the previous version."`
}

// RollbackSkill returns a registered skill to an earlier version, for every agent.
var RollbackSkill = define(&Route[RollbackInput, Written]{
	ID:      "rollback-skill",
	Method:  "POST",
	Path:    "/api/admin/skills/{id}/rollback",
	Role:    Admin,
	Summary: "Return a registered skill to an earlier version",
	Handle:  rollbackSkill,
})

func rollbackSkill(ctx context.Context, c *Call, in *RollbackInput) (Written, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return Written{}, err
	}
	result, err := f.Rollback(ctx, in.ID, orZero(in.Body).To, in.Version)
	return c.written(in.ID, result), err
}

// A MigrateInput asks for a migration, which is a dry run unless the body says otherwise.
type MigrateInput struct{ Body *MigrateRequest }

// MigrateRequest is the request body of [MigrateBlob].
type MigrateRequest struct {
	Apply bool `json:"apply,omitempty"`
}

// MigrateBlob stores the files of linked skills, and removes their links to folders. The route follows
// OpenHermit's API.
var MigrateBlob = define(&Route[MigrateInput, *fleet.Migration]{
	ID:      "migrate-blob",
	Method:  "POST",
	Path:    "/api/admin/skills/migrate-blob",
	Role:    Admin,
	Summary: "Store the files of linked skills, and remove their links to folders",
	Handle:  migrateBlob,
})

func migrateBlob(ctx context.Context, c *Call, in *MigrateInput) (*fleet.Migration, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return nil, err
	}
	return f.Migrate(ctx, orZero(in.Body).Apply)
}
