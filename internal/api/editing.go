package api

import (
	"context"
	"fmt"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/blob"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
)

// A SaveInput creates or changes a skill.
type SaveInput struct {
	NameInput
	Body app.Save
}

// SaveSkill is 409 if the skill is no longer the version that was read.
var SaveSkill = &Route[SaveInput, *app.Saved]{"save-skill", "PUT", "/api/agents/{agentId}/library/{name}", Owner, "Create or change a skill, or only check that",
	func(ctx context.Context, c *Call, in *SaveInput) (*app.Saved, error) {
		view, err := c.view(ctx)
		if err != nil {
			return nil, err
		}
		saved, err := c.App.Save(ctx, c.editor(), view, in.Name, in.Body)
		if err == nil && saved.Blocked && !in.Body.DryRun {
			err = fmt.Errorf("nothing was saved, since the scan's verdict is %s; rewrite what it objects to, or have an admin accept it", saved.Scan.Verdict)
		} else if err == nil && saved.History != 0 {
			c.did("%s, as history's entry %d", saved.Path, saved.History)
		}
		return saved, err
	}}

// A VersionInput names a skill as it was read.
type VersionInput struct {
	NameInput
	Version string `query:"version" required:"true"`
}

// RemoveSkill leaves it in history.
var RemoveSkill = &Route[VersionInput, Written]{"remove-skill", "DELETE", "/api/agents/{agentId}/library/{name}", Owner, "Delete one of the agent's own skills",
	func(ctx context.Context, c *Call, in *VersionInput) (Written, error) {
		view, err := c.view(ctx)
		if err != nil {
			return Written{}, err
		}
		id, err := c.App.Delete(ctx, c.editor(), view, in.Name, in.Version)
		return c.written(in.Name, fleet.Written{History: id}, err)
	}}

// Publish is how a skill that was written for one agent reaches others.
var Publish = &Route[NameInput, Written]{"publish-skill", "POST", "/api/agents/{agentId}/library/{name}/register", Admin, "Copy one of an agent's skills into the registry",
	onFleet(func(ctx context.Context, c *Call, f *fleet.Fleet, in *NameInput) (Written, error) {
		_, s, files, err := c.read(ctx, in.Name)
		if err != nil {
			return Written{}, err
		} else if s.Trust() == catalog.Community {
			return Written{}, fmt.Errorf("a registered skill is trusted, and %s has not been reviewed; review it first", s.Name)
		}
		packed, err := blob.Pack(files.AsFolder())
		if err != nil {
			return Written{}, err
		}
		w, err := f.Register(ctx, fleet.Registration{ID: s.Name, Name: s.Name, Description: s.Description, Archive: packed})
		return c.written(s.Name, w, err)
	})}
