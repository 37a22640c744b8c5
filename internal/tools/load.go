package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text/fault"
)

type loadArgs struct {
	Name string `json:"name" jsonschema:"The skill's name."`
	File string `json:"file,omitempty" jsonschema:"A path from the skill's file list, such as references/forms.md."`
}

var loadSchema = schemaOf[loadArgs]()

func loadTool(s *Session) Tool {
	return Tool{
		Name: LoadSkill,
		Description: "Load a skill: a written procedure for one kind of task. Call it before starting a task that a " +
			"skill fits, and follow what it returns. With file, it reads one of that skill's files instead.",
		InputSchema: loadSchema(),
		ReadOnly:    true,
		Call:        typed(s.Catalog, s.callLoad),
	}
}

func (s *Session) callLoad(ctx context.Context, view *catalog.View, args loadArgs) (Result, error) {
	if strings.TrimSpace(args.Name) == "" {
		return Result{}, fault.Invalidf("name is required; list_skills gives the names")
	}

	loaded, err := s.load(view, args.Name)
	if _, isMissing := errors.AsType[*catalog.NotFoundError](err); isMissing {
		return Result{}, fmt.Errorf("%w; search with list_skills", err)
	}
	if err != nil {
		return Result{}, err
	}
	err = s.Read(ctx, loaded)
	if err != nil {
		return Result{}, err
	}

	if args.File != "" {
		content, err := loaded.FileText(args.File)
		return Result{Text: loaded.Marked(content), Skill: loaded.Listed}, err
	}
	if !s.Upkeep {
		view.Used(loaded)
	}
	return Result{Text: loaded.Text(), Skill: loaded.Listed}, nil
}
