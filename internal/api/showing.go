package api

import (
	"context"
	"errors"
	"fmt"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A ShowInput names a skill, or one of its files.
type ShowInput struct {
	NameInput
	File    string `query:"file" doc:"A file to read, or a folder to list."`
	Details bool   `query:"details" doc:"Also read every file, for the digest and the list of files."`
}

// A Showing is a skill or a file as an agent gets it.
type Showing struct {
	Name     string   `json:"name"`
	UserOnly bool     `json:"userOnly"`
	Text     string   `json:"text"`
	Details  *Shown   `json:"details,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// A Shown is a skill in its parts.
type Shown struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Body        string        `json:"body"`
	Digest      skill.Digest  `json:"digest"`
	Trust       catalog.Trust `json:"trust"`
	Tier        catalog.Tier  `json:"tier"`
	Path        string        `json:"path"`
	Files       []string      `json:"files"`
	Tools       []string      `json:"tools"`
	UserOnly    bool          `json:"userOnly"`
	Missing     []string      `json:"missing"`
	File        string        `json:"file,omitempty"`
	Content     *string       `json:"content,omitempty" doc:"The content of the file that was asked for."`
}

// ShowSkill returns a skill or one of its files as the agent gets it. A person is looking, so the call does not
// count as a use of the skill.
var ShowSkill = define(&Route[ShowInput, Showing]{
	ID:      "show-skill",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library/{name}/text",
	Role:    Owner,
	Summary: "Get a skill, or one of its files, as the agent gets it",
	Handle:  showSkill,
})

func showSkill(ctx context.Context, c *Call, in *ShowInput) (Showing, error) {
	r, err := c.reading(ctx)
	if err != nil {
		return Showing{}, err
	}
	showing, err := r.show(in)
	return showing, r.publicError(err)
}

func (r *reading) show(in *ShowInput) (Showing, error) {
	loaded, err := r.load(in.Name)
	if err != nil {
		return Showing{}, err
	}

	showing := Showing{Name: loaded.Name, UserOnly: loaded.UserOnly}
	document := r.public(loaded.Listed.Shelf.Path(loaded.Listed.Document()))
	for _, w := range loaded.Warnings {
		showing.Warnings = append(showing.Warnings, document+": "+w.String())
	}

	if s := loaded.Listed; s.IsDisabled() {
		const format = "%s is disabled %s, so the model cannot load it; to use it, run: %s"
		showing.Warnings = append(showing.Warnings, fmt.Sprintf(format, s.Name, s.Disabled.Words(), s.EnableCommand()))
	}

	var content *string
	if in.File == "" {
		showing.Text = loaded.Text()
	} else {
		file, err := loaded.FileText(in.File)
		if err != nil {
			return Showing{}, err
		}
		content = &file
		showing.Text = loaded.Marked(file)
	}
	if !in.Details {
		return showing, nil
	}

	tree, err := loaded.Tree()
	if err != nil {
		return Showing{}, fmt.Errorf("%s: %w", loaded.Listed.Location(), err)
	}
	for _, f := range tree.LeftOut {
		showing.Warnings = append(showing.Warnings, r.public(f.Message))
	}
	showing.Details = &Shown{
		Name:        loaded.Name,
		Description: loaded.Description,
		Body:        loaded.Body,
		Digest:      tree.Digest,
		Trust:       loaded.Trust,
		Tier:        loaded.Listed.Tier,
		Path:        r.public(loaded.Listed.Location()),
		Tools:       append([]string{}, loaded.Tools...),
		UserOnly:    loaded.UserOnly,
		Missing:     loaded.Missing.Names(),
		File:        in.File,
		Content:     content,
	}
	files, err := loaded.Files()
	if err != nil {
		return Showing{}, fmt.Errorf("%s: %w", loaded.Listed.Location(), err)
	}
	for _, f := range files {
		showing.Details.Files = append(showing.Details.Files, f.Path)
	}
	return showing, nil
}

// load reads a skill for a person, or says why the name means none.
func (r *reading) load(name string) (*catalog.Loaded, error) {
	loaded, err := r.view.Load(name, catalog.Person)
	_, missed := errors.AsType[*catalog.NotFoundError](err)
	_, withheld := errors.AsType[*catalog.WithheldError](err)
	if !missed || withheld {
		return loaded, err
	}

	if r.catalog.Settings().Disabled {
		return nil, fmt.Errorf("%w: %s", err, skillsDisabled)
	}
	if problems := r.view.ProblemsNamed(name); len(problems) > 0 {
		return nil, fault.Invalidf("cannot load %s: %s", problems[0].Path, problems[0].Reason)
	}
	return nil, fault.Hintf(err, "'knack list' shows them all")
}
