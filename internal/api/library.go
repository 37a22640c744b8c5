package api

import (
	"context"
	"net/http"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/author/doctor"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Detail is all that is known of one skill.
type Detail struct {
	Row
	Version           string `json:"version" doc:"For a save to name."`
	Digest            string `json:"digest"`
	Document          string `json:"document"`
	Body              string `json:"body"`
	HeaderDescription string `json:"headerDescription"`
	// Target is nil if the caller cannot edit it, and Fixed then says why.
	Target     *author.Destination `json:"target,omitempty"`
	Fixed      string              `json:"readOnlyReason,omitempty"`
	Files      []skill.File        `json:"files"`
	Validation skill.Report        `json:"validation"`
	Scan       *scan.Report        `json:"scan"`
	Origin     shelf.Origin        `json:"origin"`
	Checks     []doctor.Check      `json:"checks"`
	Loads      []int64             `json:"dailyLoads" doc:"On each of the last 30 days, today last."`
}

// GetDetail reads the skill once, so its parts agree.
var GetDetail = define(&Route[NameInput, *Detail]{
	ID:      "get-detail",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library/{name}",
	Role:    Owner,
	Summary: "Get a skill, with its checks, origin and use",
	Handle:  detailOf,
})

func (c *Call) read(ctx context.Context, name string) (view *catalog.View, s *catalog.Skill, files *tree.Tree, err error) {
	if view, err = c.view(ctx); err == nil {
		s, err = view.Find(name, catalog.Person)
	}
	if err == nil {
		files, err = s.Shelf.Tree(s.Entry)
	}
	return view, s, files, err
}

func detailOf(ctx context.Context, c *Call, in *NameInput) (*Detail, error) {
	view, s, files, err := c.read(ctx, in.Name)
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
	d.Checks = why.Checks
	return d, err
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

// A FileInput names one of a skill's files.
type FileInput struct {
	NameInput
	Path string `query:"path"`
}

// A File is only ever text in JSON, so no browser can take it for a page.
type File struct {
	Path   string `json:"path"`
	Size   int    `json:"size"`
	Binary bool   `json:"binary"`
	Text   string `json:"text"`
}

// GetFile leaves out the content of what is not text.
var GetFile = define(&Route[FileInput, File]{
	ID:      "get-file",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library/{name}/file",
	Role:    Owner,
	Summary: "Get one of its files",
	Handle: func(ctx context.Context, c *Call, in *FileInput) (File, error) {
		view, err := c.view(ctx)
		if err != nil {
			return File{}, err
		}
		loaded, err := view.Load(in.Name, catalog.Person)
		if err != nil {
			return File{}, err
		}
		data, err := loaded.ReadFile(in.Path)
		if disk.IsAbsent(err) {
			return File{}, Errorf(http.StatusNotFound, "%s has no file %.200q", loaded.Name, in.Path)
		}
		f := File{Path: in.Path, Size: len(data)}
		content, notText := text.Read(data)
		f.Text, f.Binary = content, notText != nil
		return f, err
	},
})
