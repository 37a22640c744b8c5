package api

import (
	"context"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A SaveInput creates or changes a skill.
type SaveInput struct {
	NameInput
	Body author.Save
}

// SaveSkill creates or changes a skill. It answers 409 if the skill is no longer the version that was read.
var SaveSkill = define(&Route[SaveInput, *author.Saved]{
	ID:      "save-skill",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/library/{name}",
	Role:    Owner,
	Summary: "Create or change a skill, or preview the change",
	Handle:  saveSkill,
})

func saveSkill(ctx context.Context, c *Call, in *SaveInput) (*author.Saved, error) {
	editor, err := c.editor(ctx)
	if err != nil {
		return nil, err
	}
	saved, err := editor.Save(ctx, in.Name, in.Body)
	if err != nil {
		return saved, err
	}

	if saved.Blocked && !in.Body.DryRun {
		return saved, fault.Blockedf("nothing was saved, since the scan's verdict is %s; "+
			"rewrite what it objects to, or have an admin accept it", saved.Scan.Verdict)
	}
	return saved, nil
}

// A VersionInput names a skill, and the version of it that the caller has read.
type VersionInput struct {
	NameInput
	Version string `query:"version" required:"true"`
}

// RemoveSkill deletes one of an agent's own skills. History keeps the files, so the removal can be undone.
var RemoveSkill = define(&Route[VersionInput, Written]{
	ID:      "remove-skill",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/library/{name}",
	Role:    Owner,
	Summary: "Delete one of the agent's own skills",
	Handle:  removeSkill,
})

func removeSkill(ctx context.Context, c *Call, in *VersionInput) (Written, error) {
	editor, err := c.editor(ctx)
	if err != nil {
		return Written{}, err
	}
	name := skill.Slug(in.Name)
	found, err := editor.Find(name, in.Version)
	if err != nil {
		return Written{}, err
	}
	if found == nil {
		return Written{}, &catalog.NotFoundError{Name: in.Name}
	}

	to, err := editor.Locate(name, found)
	if err != nil {
		return Written{}, err
	}
	if to.Effect != author.Edits {
		return Written{}, fault.Invalidf("%.80s is not in a folder that knack writes; "+
			"a registered or bundled skill can be disabled instead", name)
	}

	m, err := c.manager(ctx)
	if err != nil {
		return Written{}, err
	}
	report, err := m.RemoveSkill(ctx, to.Shelf, found, in.Version)
	if err != nil {
		return Written{}, err
	}
	removed := report.Skills[0]
	return Written{OK: true, History: removed.History}, removed.Err()
}

func (c *Call) editor(ctx context.Context) (*author.Editor, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	g, err := c.App.Gate(ctx)
	if err != nil {
		return nil, err
	}
	return c.App.Editor(g, c.Caller.Actor(), c.Agent, view), nil
}
