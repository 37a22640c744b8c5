package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/curator"
	"github.com/knack/knack/internal/delivery"
	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/layout"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A LibraryInput chooses some of an agent's skills.
type LibraryInput struct {
	Scoped
	Paging
	Query string `query:"q" maxLength:"2000"`
	Tier  string `query:"tier"`
	Only  string `query:"only" enum:"community,reviewed,official,user-only,stale,missing,pinned,warnings"`
}

// A Library is a page of them: the best first, or without a query by name.
type Library struct {
	Skills   []app.Row         `json:"skills"`
	Matching int               `json:"matching"`
	Total    int               `json:"total"`
	Problems []catalog.Problem `json:"problems"`
}

// describer checks requirements on this machine only where that can be the agent's, and only for an admin.
func (c *Call) describer(ctx context.Context, view *catalog.View) func(*catalog.Skill) app.Row {
	agent, _, _ := c.App.Agent(ctx, c.Agent) // the view has been read, so this can be
	check, pins, stateOf := view.Checker(), c.App.Pins(c.Agent), c.App.States(ctx, c.Agent)
	check.Here = c.Caller.Role == Admin && !c.App.Shared() && (agent.Sandbox == nil || agent.Sandbox.Backend == delivery.Host)
	return func(s *catalog.Skill) app.Row { return app.RowOf(view, check, s, stateOf(s), pins) }
}

func (in *LibraryInput) keeps(r app.Row) bool {
	switch in.Only {
	case "user-only":
		return r.UserOnly
	case "stale":
		return r.State == curator.Stale
	case "missing":
		return len(r.Missing) > 0
	case "pinned":
		return r.Pinned
	case "warnings":
		return len(r.Warnings) > 0
	}
	return string(r.Trust) == in.Only
}

// matching puts first the names that hold the query, since one that is being typed is no word yet.
func matching(ctx context.Context, view *catalog.View, query string) ([]*catalog.Skill, error) {
	if strings.TrimSpace(query) == "" {
		return view.Skills, nil
	}
	matches, _, err := view.Search(ctx, query, catalog.Person, len(view.Skills))
	slug, ranked := skill.Slug(query), make(map[*catalog.Skill]bool, len(matches))
	var named, others []*catalog.Skill
	for _, m := range matches {
		if ranked[m.Skill] = true; slug != "" && strings.Contains(m.Name, slug) {
			named = append(named, m.Skill)
		} else {
			others = append(others, m.Skill)
		}
	}
	for _, s := range view.Skills {
		if slug != "" && !ranked[s] && strings.Contains(s.Name, slug) {
			named = append(named, s)
		}
	}
	return append(named, others...), err
}

// GetLibrary has user-only skills too.
var GetLibrary = define(&Route[LibraryInput, Library]{
	ID:      "get-library",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library",
	Role:    Owner,
	Summary: "List or search all of an agent's skills",
	Handle: func(ctx context.Context, c *Call, in *LibraryInput) (Library, error) {
		view, err := c.view(ctx)
		if err != nil {
			return Library{}, err
		}
		found, err := matching(ctx, view, in.Query)
		if err != nil {
			return Library{}, err
		}

		describe := c.describer(ctx, view)
		var kept []*catalog.Skill
		for _, s := range found {
			inTier := in.Tier == "" || string(s.Tier) == in.Tier
			if inTier && (in.Only == "" || in.keeps(describe(s))) {
				kept = append(kept, s)
			}
		}

		var shown []*catalog.Skill
		if strings.TrimSpace(in.Query) == "" {
			shown, err = page(c, in.Paging, kept, func(s *catalog.Skill) string { return s.Name })
		} else {
			shown, err = pageRanked(c, in.Paging, kept)
		}
		if err != nil {
			return Library{}, err
		}

		library := Library{
			Skills:   make([]app.Row, len(shown)),
			Matching: len(kept),
			Total:    len(view.Skills),
			Problems: append([]catalog.Problem{}, view.Problems...),
		}
		for i, s := range shown {
			library.Skills[i] = describe(s)
		}
		return library, nil
	},
})

// An IndexCost is the index, as a person looks at it.
type IndexCost struct {
	Index
	Characters int `json:"characters"`
	Budget     int `json:"budget"`
}

// GetIndexCost does not count as the agent's activity, as getting the index does.
var GetIndexCost = define(&Route[Scoped, IndexCost]{
	ID:      "get-index-cost",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/index/cost",
	Role:    Owner,
	Summary: "Get the index, with its cost and its budget",
	Handle: func(ctx context.Context, c *Call, _ *Scoped) (cost IndexCost, err error) {
		answer, err := c.index(ctx)
		if err == nil {
			err = json.Unmarshal(answer.Body, &cost.Index)
		}
		cost.Characters, cost.Budget = text.Length(cost.Text), c.App.Config.Skills.IndexBudget
		return cost, err
	},
})

// A Detail is all that is known of one skill.
type Detail struct {
	app.Row
	Version  string `json:"version" doc:"For a save to name."`
	Digest   string `json:"digest"`
	Document string `json:"document"`
	Body     string `json:"body"`
	Said     string `json:"headerDescription"`
	// Target is nil if the caller cannot edit it, and Fixed then says why.
	Target     *app.Target  `json:"target,omitempty"`
	Fixed      string       `json:"readOnlyReason,omitempty"`
	Files      []skill.File `json:"files"`
	Validation skill.Report `json:"validation"`
	Scan       *scan.Report `json:"scan"`
	Origin     shelf.Origin `json:"origin"`
	Checks     []app.Check  `json:"checks"`
	Loads      []int64      `json:"dailyLoads" doc:"On each of the last 30 days, today last."`
}

func (c *Call) editor() app.Editor {
	return app.Editor{Agent: c.Agent, Actor: c.Caller.Name, Admin: c.Caller.Role == Admin}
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
	opened, err := files.Open(layout.Stem(s.Path, s.Loose()), c.App.Limits())
	if err != nil {
		return nil, err
	}
	d := &Detail{
		Row: c.describer(ctx, view)(s), Version: files.ID(), Digest: files.Digest().String(), Body: opened.Body, Said: author.DescriptionOf(opened),
		Validation: opened.Validate(), Origin: c.App.Provenance(s),
	}
	document, _ := opened.ReadFile(layout.Entry) // it is in memory
	d.Document, _ = text.Decode(document)
	if d.Target, err = c.App.TargetOf(c.editor(), view, s.Name, s); err != nil {
		d.Fixed = err.Error()
	}
	var errs [4]error
	d.Files, errs[0] = opened.Files()
	d.Scan, errs[1] = scan.FS(ctx, files.AsFolder().FS(), ".", scan.WithLimits(c.App.Limits()))
	d.Loads, errs[2] = c.dailyLoads(ctx, s.Name)
	cat, _ := c.App.Catalog(c.Agent) // which gave the view
	why, err := c.App.Why(ctx, c.Agent, cat, s.Name, nil)
	if errs[3] = err; err == nil {
		d.Checks = why.Checks
	}
	return d, cmp.Or(errs[:]...)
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
