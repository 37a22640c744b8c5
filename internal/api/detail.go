package api

import (
	"context"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/author/doctor"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Detail is all that is known of one skill.
type Detail struct {
	Row
	Version           string `json:"version" doc:"The version to name when saving or deleting."`
	Digest            string `json:"digest"`
	Document          string `json:"document"`
	Body              string `json:"body"`
	HeaderDescription string `json:"headerDescription"`
	// Target is nil if the caller cannot edit the skill, and Fixed then says why.
	Target     *author.Destination `json:"target,omitempty"`
	Fixed      string              `json:"readOnlyReason,omitempty"`
	MovesTo    Placement           `json:"movesTo" doc:"The folders that the caller can move the skill to."`
	InProject  bool                `json:"inProject,omitempty" doc:"The agent works in a project."`
	Files      []skill.File        `json:"files"`
	Validation skill.Report        `json:"validation"`
	Scan       *scan.Report        `json:"scan"`
	Origin     shelf.Origin        `json:"origin"`
	Checks     []doctor.Check      `json:"checks"`
	Loads      []int64             `json:"dailyLoads" doc:"The loads on each of the last 30 days, today last."`
}

// GetDetail returns all that is known of a skill. It reads the files once, so the parts of the answer agree.
var GetDetail = define(&Route[NameInput, *Detail]{
	ID:      "get-detail",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library/{name}",
	Role:    Owner,
	Summary: "Get a skill, with its checks, origin and use",
	Handle:  getDetail,
})

func getDetail(ctx context.Context, c *Call, in *NameInput) (*Detail, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	s, files, err := readSkill(view, in.Name)
	if err != nil {
		return nil, err
	}

	// A scan quotes the lines that it finds, so only an admin's covers the private files.
	shown := files
	if c.Caller.Role != Admin && files.IsFolder() {
		shown, _, err = s.SharedTree()
		if err != nil {
			return nil, err
		}
	}
	opened, err := shown.Open(layout.Stem(s.Path, s.Loose()), c.App.Limits())
	if err != nil {
		return nil, err
	}
	r, err := c.reading(ctx)
	if err != nil {
		return nil, err
	}

	d := &Detail{
		Row:               c.describer(ctx, r).describe(s),
		Version:           files.ID(),
		Digest:            files.Digest().String(),
		Body:              opened.Body,
		InProject:         c.App.Folders.SwitchedProject(c.Agent) != "",
		MovesTo:           c.movesOf(s),
		HeaderDescription: author.DescriptionOf(opened),
		Validation:        opened.Validate(),
		Origin:            c.App.Gates.WithoutStore().Provenance(s),
	}
	document, _ := opened.ReadFile(layout.Entry) // it is in memory
	d.Document, _ = text.Decode(document)

	d.Target, err = c.editTarget(view, s)
	if err != nil {
		d.Fixed = r.public(err.Error())
	} else {
		d.Target.Path = r.public(d.Target.Path)
	}

	d.Files, err = opened.Files()
	if err != nil {
		return nil, err
	}
	d.Scan, err = scan.FS(ctx, shown.AsFolder().FS(), ".", scan.WithLimits(c.App.Limits()))
	if err != nil {
		return nil, err
	}
	d.Loads, err = c.dailyLoads(ctx, s.Name)
	if err != nil {
		return nil, err
	}
	why, err := c.explain(ctx, r, s.Name)
	if err != nil {
		return nil, err
	}
	d.Checks = why.Checks
	return d, nil
}

// editTarget returns where the caller's edit of a skill would go. It opens no database.
func (c *Call) editTarget(view *catalog.View, s *catalog.Skill) (*author.Destination, error) {
	editor := c.App.Editor(c.App.Gates.WithoutStore(), c.Caller.Actor(), c.Agent, view)
	to, err := editor.Locate(s.Name, s)
	if err != nil {
		return nil, err
	}
	err = to.CheckWritable()
	if err != nil {
		return nil, err
	}
	return to, nil
}

// readSkill finds a skill for a person, and reads all of its files.
func readSkill(view *catalog.View, name string) (*catalog.Skill, *tree.Tree, error) {
	s, err := view.Find(name, catalog.Person)
	if err != nil {
		return nil, nil, err
	}
	files, err := s.Shelf.Tree(s.Entry)
	if err != nil {
		return nil, nil, err
	}
	return s, files, nil
}
