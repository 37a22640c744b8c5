package api

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A PublishInput names a skill to register, and what it may replace.
type PublishInput struct {
	NameInput
	Version string `query:"version" doc:"The skill's version, as it was read. Any other gets 409."`
	Replace string `query:"replace" doc:"The version of the registered skill to replace, as a dry run gives it."`
	DryRun  bool   `query:"dryRun"`
}

// A Published is the result of copying a skill into the registry.
type Published struct {
	Written
	DryRun   bool      `json:"dryRun"`
	Replaces *Replaced `json:"replaces,omitempty"`
}

// A Replaced is a registered skill with the same ID and other content.
type Replaced struct {
	Version string   `json:"version"`
	BuiltIn bool     `json:"builtIn" doc:"The skill is bundled, and so its replacement will be."`
	Agents  []string `json:"agents" doc:"The agents that have the skill."`
	Patch   string   `json:"patch"`
}

// Publish copies a skill that was written for one agent into the registry, from where it can reach others. It
// answers 409 if it would replace a registered skill whose version the caller did not name.
var Publish = define(&Route[PublishInput, Published]{
	ID:      "publish-skill",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/library/{name}/register",
	Role:    Admin,
	Summary: "Copy one of an agent's skills into the registry",
	Handle:  publish,
})

func publish(ctx context.Context, c *Call, in *PublishInput) (Published, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return Published{}, err
	}
	view, err := c.view(ctx)
	if err != nil {
		return Published{}, err
	}
	s, files, err := readSkill(view, in.Name)
	if err != nil {
		return Published{}, err
	}
	g, err := c.App.Gate(ctx)
	if err != nil {
		return Published{}, err
	}
	err = curator.ExpectVersion(g, s.Name, in.Version, files)
	if err != nil {
		return Published{}, err
	}
	if s.Trust() == catalog.Community {
		return Published{}, fault.Invalidf("%s has not been reviewed, so no sandbox would get it; "+
			"review it first", s.Name)
	}

	old, err := c.replaced(ctx, s.Name, files)
	if err != nil {
		return Published{}, err
	}
	if in.DryRun {
		return Published{Written: Written{OK: true}, DryRun: true, Replaces: old}, nil
	}
	if old != nil && old.Version != in.Replace {
		const format = "that would replace another version of %s in the registry, for %s; " +
			"make a dry run to see it, and give its version as replace"
		agents := text.Count(len(old.Agents), "agent")
		return Published{Replaces: old}, Errorf(http.StatusConflict, format, s.Name, agents)
	}

	archive, err := blob.Pack(files.AsFolder())
	if err != nil {
		return Published{}, err
	}
	registration := fleet.Registration{ID: s.Name, Name: s.Name, Description: s.Description, Archive: archive}
	if s.IsThirdParty() {
		// A review that counts for every agent covers the registered copy too, and an owner's does not.
		registration.Trust = catalog.Community
	}
	result, err := f.Register(ctx, registration)
	return Published{Written: c.written(s.Name, result), Replaces: old}, err
}

// replaced returns the registered skill that files would replace, or nil if the ID is free or has the same files.
func (c *Call) replaced(ctx context.Context, id string, files *tree.Tree) (*Replaced, error) {
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	row := state.Row(registry.System, id)
	if row == nil {
		return nil, nil
	}

	// A skill whose archive is lost can still be replaced. Its patch then shows every file as new.
	old, err := c.App.Registry.Tree(row.Tree)
	lost := errors.Is(err, blob.ErrLost)
	if err != nil && !lost {
		return nil, err
	}
	if !lost && old.Revision() == files.AsFolder().Revision() {
		return nil, nil
	}

	agents := slices.DeleteFunc(fleet.AgentIDs(state), func(agent string) bool {
		return !state.Selection(agent, row.BuiltIn()).Has(id)
	})
	return &Replaced{Version: row.Tree, BuiltIn: row.BuiltIn(), Agents: agents, Patch: tree.Patch(old, files)}, nil
}
