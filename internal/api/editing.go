package api

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A SaveInput creates or changes a skill.
type SaveInput struct {
	NameInput
	Body author.Save
}

// SaveSkill is 409 if the skill is no longer the version that was read.
var SaveSkill = define(&Route[SaveInput, *author.Saved]{
	ID:      "save-skill",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/library/{name}",
	Role:    Owner,
	Summary: "Create or change a skill, or only check that",
	Handle: func(ctx context.Context, c *Call, in *SaveInput) (*author.Saved, error) {
		editor, err := c.editor(ctx)
		if err != nil {
			return nil, err
		}
		saved, err := editor.Save(ctx, in.Name, in.Body)
		if err == nil && saved.Blocked && !in.Body.DryRun {
			err = fault.Blockedf("nothing was saved, since the scan's verdict is %s; "+
				"rewrite what it objects to, or have an admin accept it", saved.Scan.Verdict)
		}
		return saved, err
	},
})

// A VersionInput names a skill as it was read.
type VersionInput struct {
	NameInput
	Version string `query:"version" required:"true"`
}

// RemoveSkill leaves it in history.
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

// A PublishInput names a skill to register, and what it may replace.
type PublishInput struct {
	NameInput
	Replace string `query:"replace" doc:"The version of the registered skill that it may replace, as a dry run gives it."`
	DryRun  bool   `query:"dryRun"`
}

// A Published is a skill in the registry.
type Published struct {
	Written
	DryRun   bool      `json:"dryRun"`
	Replaces *Replaced `json:"replaces,omitempty"`
}

// A Replaced is a registered skill with the same ID and other content.
type Replaced struct {
	Version string   `json:"version"`
	BuiltIn bool     `json:"builtIn" doc:"What takes its place is in the bundled tier too."`
	Agents  []string `json:"agents" doc:"That have it."`
	Patch   string   `json:"patch"`
}

// Publish is how a skill that was written for one agent reaches others. It is 409 if it would replace one unasked.
var Publish = define(&Route[PublishInput, Published]{
	ID:      "publish-skill",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/library/{name}/register",
	Role:    Admin,
	Summary: "Copy one of an agent's skills into the registry",
	Handle:  onFleet(publish),
})

func publish(ctx context.Context, c *Call, f *fleet.Fleet, in *PublishInput) (out Published, err error) {
	_, s, files, err := c.read(ctx, in.Name)
	if err != nil {
		return out, err
	} else if s.Trust() == catalog.Community {
		return out, fault.Invalidf("%s has not been reviewed, so no sandbox would get it; review it first", s.Name)
	}
	if out.Replaces, err = c.replaced(ctx, s.Name, files); err != nil || in.DryRun {
		out.OK, out.DryRun = true, true
		return out, err
	} else if old := out.Replaces; old != nil && old.Version != in.Replace {
		return out, Errorf(http.StatusConflict, "that would replace another version of %s in the registry, for %s; make a dry run to see it, and give its version as replace",
			s.Name, text.Count(len(old.Agents), "agent"))
	}
	packed, err := blob.Pack(files.AsFolder())
	if err != nil {
		return out, err
	}
	registration := fleet.Registration{ID: s.Name, Name: s.Name, Description: s.Description, Archive: packed}
	if s.IsThirdParty() {
		// A review that counts for every agent covers the registered copy too, and an owner's does not.
		registration.Trust = catalog.Community
	}
	w, err := f.Register(ctx, registration)
	out.Written, err = c.written(s.Name, w, err)
	return out, err
}

func (c *Call) replaced(ctx context.Context, id string, files *tree.Tree) (*Replaced, error) {
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	row := state.Row(registry.System, id)
	if row == nil {
		return nil, nil
	}
	old, err := c.App.Registry.Tree(row.Tree)
	if err != nil && !errors.Is(err, blob.ErrLost) || err == nil && old.Revision() == files.AsFolder().Revision() {
		return nil, err
	}
	agents := slices.DeleteFunc(fleet.AgentIDs(state), func(agent string) bool { return !state.Selection(agent, row.BuiltIn()).Has(id) })
	return &Replaced{row.Tree, row.BuiltIn(), agents, tree.Patch(old, files)}, nil
}
