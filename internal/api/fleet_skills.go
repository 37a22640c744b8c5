package api

import (
	"context"
	"net/http"
	"time"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A SkillLabel is what a list says of any registered skill.
type SkillLabel struct {
	ID          string `json:"id"`
	Name        string `json:"name" doc:"The name by which agents load it."`
	Description string `json:"description"`
	BuiltIn     bool   `json:"builtIn"`
	Recalled    string `json:"recalled,omitempty" doc:"The recall that keeps it from agents, whatever the assignments."`
}

func (c *Call) labelOf(state *registry.State, row *registry.Row) SkillLabel {
	return SkillLabel{
		ID:          row.Path,
		Name:        row.Entry.Name,
		Description: row.Entry.Description,
		BuiltIn:     row.BuiltIn(),
		Recalled:    c.whyRecalled(state, row),
	}
}

// A FleetSkill is a registered skill, and who has it.
type FleetSkill struct {
	SkillLabel
	fleet.Reach
	RollingOutTo string `json:"rollingOutTo,omitempty" doc:"Whom a rollout under way is for, for people."`
}

// A FleetSkillsInput searches the registered skills.
type FleetSkillsInput struct {
	Paging
	Query string `query:"q" doc:"Words in a skill's ID or name."`
}

// ListFleetSkills lists the registered skills by ID, each with who has it.
var ListFleetSkills = define(&Route[FleetSkillsInput, []FleetSkill]{
	ID:      "list-fleet-skills",
	Method:  "GET",
	Path:    "/api/admin/fleet/skills",
	Role:    Admin,
	Summary: "Search the registered skills, and count the agents that have each",
	Handle:  listFleetSkills,
})

func listFleetSkills(ctx context.Context, c *Call, in *FleetSkillsInput) ([]FleetSkill, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := page(c, in.Paging, fleet.Search(state, in.Query), func(r *registry.Row) string { return r.Path })
	if err != nil {
		return nil, err
	}

	reaches := fleet.Reaches(state, rows)
	skills := make([]FleetSkill, len(rows))
	for i, row := range rows {
		skills[i] = FleetSkill{SkillLabel: c.labelOf(state, row), Reach: *reaches[row.Path]}
		skills[i].RollingOutTo = rolloutAudience(state, row.Path)
	}
	return skills, nil
}

// A FleetSkillDetail is a registered skill with its text.
type FleetSkillDetail struct {
	FleetSkill
	Version    string       `json:"version" doc:"The ID of its archive."`
	Link       string       `json:"link,omitempty" doc:"The folder on a server that a sync reads."`
	Updated    time.Time    `json:"updatedAt"`
	Body       string       `json:"body"`
	Files      []skill.File `json:"files"`
	Unreadable string       `json:"unreadable,omitempty" doc:"Why it has no body and no files here."`
}

// GetFleetSkill returns a registered skill's text, and who has it.
var GetFleetSkill = define(&Route[SkillInput, FleetSkillDetail]{
	ID:      "get-fleet-skill",
	Method:  "GET",
	Path:    "/api/admin/fleet/skills/{id}",
	Role:    Admin,
	Summary: "Get a registered skill's text, and count the agents that have it",
	Handle:  getFleetSkill,
})

func getFleetSkill(ctx context.Context, c *Call, in *SkillInput) (FleetSkillDetail, error) {
	state, row, err := c.registered(ctx, in.ID)
	if err != nil {
		return FleetSkillDetail{}, err
	}

	reach := fleet.Reaches(state, []*registry.Row{row})[row.Path]
	detail := FleetSkillDetail{
		FleetSkill: FleetSkill{SkillLabel: c.labelOf(state, row), Reach: *reach},
		Version:    row.Tree,
		Link:       row.Records.Registered.Link,
		Updated:    row.Updated,
		Files:      []skill.File{},
	}

	detail.RollingOutTo = rolloutAudience(state, row.Path)

	// A skill whose archive is lost can still be turned off, or deleted.
	opened, err := c.openRegistered(row)
	if err != nil {
		detail.Unreadable = c.Caller.PublicError(err).Error()
		return detail, nil
	}
	detail.Body = opened.Body
	detail.Files, err = opened.Files()
	return detail, err
}

// registered returns the row of a registered skill, and the state that has it.
func (c *Call) registered(ctx context.Context, id string) (*registry.State, *registry.Row, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return nil, nil, err
	}
	row := state.Row(registry.System, id)
	if row == nil {
		return nil, nil, &fleet.UnknownError{ID: id}
	}
	return state, row, nil
}

func (c *Call) openRegistered(row *registry.Row) (*skill.Skill, error) {
	files, err := c.App.Registry.Tree(row.Tree)
	if err != nil {
		return nil, err
	}
	return files.Open(row.Path, c.App.Limits())
}

// A FleetFileInput names one file of a registered skill.
type FleetFileInput struct {
	SkillInput
	Path string `query:"path"`
}

// GetFleetFile is [GetFile] for a registered skill, which no agent need have.
var GetFleetFile = define(&Route[FleetFileInput, File]{
	ID:      "get-fleet-file",
	Method:  "GET",
	Path:    "/api/admin/fleet/skills/{id}/file",
	Role:    Admin,
	Summary: "Get one file of a registered skill",
	Handle:  getFleetFile,
})

func getFleetFile(ctx context.Context, c *Call, in *FleetFileInput) (File, error) {
	_, row, err := c.registered(ctx, in.ID)
	if err != nil {
		return File{}, err
	}
	opened, err := c.openRegistered(row)
	if err != nil {
		return File{}, err
	}
	data, err := opened.ReadFile(in.Path)
	if disk.IsAbsent(err) {
		return File{}, Errorf(http.StatusNotFound, "%s has no file %.200q", row.Path, in.Path)
	}
	if err != nil {
		return File{}, err
	}

	content, notText := text.Read(data)
	return File{Path: in.Path, Size: len(data), Binary: notText != nil, Text: content}, nil
}
