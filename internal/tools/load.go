package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text/fault"
)

// LoadSkill is the name of the tool that loads a skill.
const LoadSkill = "load_skill"

type loadArgs struct {
	Name string `json:"name"`
	File string `json:"file"`
}

func loadSkill(s *Session) Tool {
	return Tool{
		Name: LoadSkill,
		Description: "Load a skill: a written procedure for one kind of task. Call it before starting a task that a skill fits, " +
			"and follow what it returns. With file, it reads one of that skill's files instead.",
		InputSchema: Schema{
			Type: "object",
			Properties: map[string]Schema{
				"name": {Type: "string", Description: "The skill's name."},
				"file": {Type: "string", Description: "A path from the skill's file list, such as references/forms.md."},
			},
			Required: []string{"name"},
		},
		ReadOnly: true,
		Call:     typed(s.Catalog, s.callLoad),
	}
}

func (s *Session) callLoad(ctx context.Context, view *catalog.View, args loadArgs) (Result, error) {
	if strings.TrimSpace(args.Name) == "" {
		return Result{}, fault.Invalidf("name is required; list_skills gives the names")
	}
	loaded, err := s.load(view, args.Name)
	if _, missed := errors.AsType[*catalog.NotFoundError](err); missed {
		return Result{}, fmt.Errorf("%w; search with list_skills", err)
	} else if err != nil {
		return Result{}, err
	}
	if err := s.Read(ctx, loaded); err != nil {
		return Result{}, err
	}
	if args.File == "" {
		if !s.Upkeep {
			view.Used(loaded)
		}
		return Result{Text: loaded.Text(), Skill: loaded.Listed}, nil
	}
	content, err := loaded.FileText(args.File)
	return Result{Text: loaded.Marked(content), Skill: loaded.Listed}, err
}

// Canonical returns a tool's name. Go and HTTP also take "skill" for load_skill.
func Canonical(name string) string {
	if name == "skill" {
		return LoadSkill
	}
	return name
}
