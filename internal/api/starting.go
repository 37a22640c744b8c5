package api

import (
	"context"
	"path/filepath"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
)

// A NewSkillInput describes a skill to start.
type NewSkillInput struct {
	Scoped
	Body NewSkillRequest
}

// NewSkillRequest is the request body of [NewSkill].
type NewSkillRequest struct {
	Placement
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	UserOnly    bool   `json:"userOnly,omitempty" doc:"Hide the skill from the model."`

	// Dir is an absolute path. It does not travel, so only a command on this machine can give one.
	Dir string `json:"-"`
}

// A Started is a skill that was made from the template.
type Started struct {
	Name    string `json:"name"`
	Path    string `json:"path"`
	History int64  `json:"history"`
}

// NewSkill starts one of an agent's own skills from a template. It never replaces a skill.
var NewSkill = define(&Route[NewSkillInput, Started]{
	ID:      "new-skill",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/new",
	Role:    Owner,
	Summary: "Start one of the agent's own skills from a template",
	Handle:  newSkill,
})

func newSkill(ctx context.Context, c *Call, in *NewSkillInput) (Started, error) {
	mask := c.pathMask(ctx)
	started, err := c.startSkill(ctx, in.Body)
	started.Path = mask.public(started.Path)
	return started, mask.publicError(err)
}

func (c *Call) startSkill(ctx context.Context, request NewSkillRequest) (Started, error) {
	draft := author.Draft{Name: request.Name, Description: request.Description, UserOnly: request.UserOnly}
	name, err := draft.Slug()
	if err != nil {
		return Started{}, err
	}
	g, err := c.App.Gate(ctx)
	if err != nil {
		return Started{}, err
	}
	ref, at, err := c.placeOfNew(g, request, name)
	if err != nil {
		return Started{}, err
	}

	id, err := author.Create(ctx, g, c.Caller.Actor(), ref, at, draft)
	if err != nil {
		return Started{}, err
	}
	if request.Dir == "" {
		c.warnOfShadow(ctx, name)
	}
	return Started{Name: name, Path: g.Reader(ref).Path(at), History: id}, nil
}

// placeOfNew returns the shelf that a new skill goes to, and the skill's path in that shelf.
func (c *Call) placeOfNew(g *gate.Gate, request NewSkillRequest, name string) (shelf.Ref, string, error) {
	if request.Dir != "" {
		return g.Locate(filepath.Join(request.Dir, name), request.Dir)
	}
	to, err := request.destination()
	if err != nil {
		return shelf.Ref{}, "", err
	}
	if c.isLocal() {
		dir, err := c.App.Folders.OnDisk(c.Agent, to)
		return g.Shelf(dir), name, err
	}

	if to == stack.Nearest {
		to = stack.Private
	}
	own, err := c.App.Managers.Shelf(c.Agent, to)
	if err != nil {
		return shelf.Ref{}, "", err
	}
	return own.Ref, name, g.Reaches(c.Caller.Actor(), own.Ref)
}

// warnOfShadow warns if a new skill hides another skill of the same name, or if skills are turned off.
func (c *Call) warnOfShadow(ctx context.Context, name string) {
	r, err := c.reading(ctx)
	if err != nil {
		return // the skill is there all the same
	}
	if r.catalog.Settings().Disabled {
		c.warn(skillsDisabled)
	}
	found, err := r.view.Find(name, catalog.Person)
	if err == nil && len(found.Shadows) > 0 {
		c.warn("the skill at %s shadows the one at %s",
			r.public(found.Location()), r.public(found.Shadows[0].Location()))
	}
}
