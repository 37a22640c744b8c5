package api

import (
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn/curator"
)

// A PromoteInput names one of an agent's own skills.
type PromoteInput struct {
	NameInput
	Force   bool   `query:"force" doc:"Promote the skill whatever the scan says."`
	DryRun  bool   `query:"dryRun"`
	Version string `query:"version" doc:"The skill's version, as it was read. Any other gets 409."`
	Replace string `query:"replace" doc:"What a dry run gave as replaces. If the commons has another, 409."`
}

// Promote copies one of an agent's skills into the commons. All agents share the commons, so the route needs an
// admin.
var Promote = define(&Route[PromoteInput, *curator.Change]{
	ID:      "promote",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/commons/{name}",
	Role:    Admin,
	Summary: "Copy one of an agent's skills into the commons, replacing any skill of the same name",
	Handle:  promote,
})

func promote(ctx context.Context, c *Call, in *PromoteInput) (*curator.Change, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	how := curator.Promotion{DryRun: in.DryRun, Force: in.Force, Version: in.Version, Replaces: in.Replace}
	return c.App.Curators.Promote(ctx, c.Caller.Actor(), c.Agent, view, in.Name, how)
}

// A ForgetInput names a skill in the commons.
type ForgetInput struct {
	NameInput
	Version string `query:"version" doc:"The skill's version, as it was read. Any other gets 409."`
}

// Forget removes a skill from the commons. All agents share the commons, so the route needs an admin.
var Forget = define(&Route[ForgetInput, *curator.Change]{
	ID:      "forget",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/commons/{name}",
	Role:    Admin,
	Summary: "Remove a skill from the commons",
	Handle:  forget,
})

func forget(ctx context.Context, c *Call, in *ForgetInput) (*curator.Change, error) {
	cur, err := c.curator(ctx, string(catalog.Commons), false)
	if err != nil {
		return nil, err
	}
	return cur.Forget(ctx, in.Name, in.Version)
}

// A CommonsInput chooses some of the skills in the commons.
type CommonsInput struct {
	Scoped
	Paging
}

// A Commons is a page of the skills that agents share, by name.
type Commons struct {
	Path   string        `json:"path"`
	Unread bool          `json:"unread" doc:"No agent of this installation reads the commons."`
	Skills []SharedSkill `json:"skills"`
}

// A SharedSkill is a skill in the commons.
type SharedSkill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Version     string `json:"version"`
}

// ListCommons lists the commons, whether or not agents read it.
var ListCommons = define(&Route[CommonsInput, Commons]{
	ID:      "list-commons",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/commons",
	Role:    Admin,
	Summary: "List the skills in the commons",
	Handle:  listCommons,
})

func listCommons(ctx context.Context, c *Call, in *CommonsInput) (Commons, error) {
	cur, err := c.curator(ctx, string(catalog.Commons), true)
	if err != nil {
		return Commons{}, err
	}
	const archived = false
	all, err := cur.Gate.List(ctx, cur.Shelf, archived)
	if err != nil {
		return Commons{}, err
	}
	slices.SortStableFunc(all, func(a, b *gate.Surveyed) int { return strings.Compare(a.Name, b.Name) })
	all, err = pageRanked(c, in.Paging, all)
	if err != nil {
		return Commons{}, err
	}

	listed := Commons{Path: cur.Shelf.Location(), Unread: !c.App.Curators.CommonsIsRead(), Skills: []SharedSkill{}}
	reader := cur.Gate.Reader(cur.Shelf)
	for _, found := range all {
		stat, _ := reader.Stat(found.At, found.Record) // a skill that cannot be read is listed with no version
		shared := SharedSkill{Name: found.Name, Description: found.Entry.Description, Version: stat.Tree}
		listed.Skills = append(listed.Skills, shared)
	}
	return listed, nil
}

// A SharedInput names a skill in the commons, and one of its files.
type SharedInput struct {
	NameInput
	File string `query:"file" doc:"A file whose text to return as well."`
}

// GetShared returns the commons' copy of a skill, even where the agent's own copy shadows it.
var GetShared = define(&Route[SharedInput, *StoredSkill]{
	ID:      "get-shared",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/commons/{name}",
	Role:    Admin,
	Summary: "Get the commons' copy of a skill",
	Handle:  getShared,
})

func getShared(ctx context.Context, c *Call, in *SharedInput) (*StoredSkill, error) {
	cur, err := c.curator(ctx, string(catalog.Commons), true)
	if err != nil {
		return nil, err
	}
	found, err := cur.FindShared(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	return readStored(cur, found, in.File)
}
