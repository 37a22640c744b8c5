package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/skill"
)

func newShow(s *session) *cobra.Command {
	return s.readsSkills(&cobra.Command{
		Use:               "show NAME [FILE]",
		Short:             "Print a skill as an agent gets it, or one of its files",
		Args:              arity(1, 2),
		ValidArgsFunction: s.completeNames,
		RunE:              s.run(func(ctx context.Context, args []string) error { return runShow(ctx, s, args) }),
	})
}

type shown struct {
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
	Content     *string       `json:"content,omitempty"` // of File
}

func runShow(ctx context.Context, s *session, args []string) error {
	view, err := s.view(ctx)
	if err != nil {
		return err
	}
	loaded, err := view.Load(args[0], catalog.Person)
	if _, missed := errors.AsType[*catalog.NotFoundError](err); missed {
		if p := view.ProblemsNamed(args[0]); len(p) > 0 {
			return fmt.Errorf("cannot load %s: %s", p[0].Path, p[0].Reason)
		}
		return fmt.Errorf("%w; 'knack list' shows them all", err)
	} else if err != nil {
		return err
	}
	for _, w := range loaded.Warnings {
		s.warn(loaded.Listed.Shelf.Path(loaded.Listed.Document()) + ": " + w.String())
	}
	var file string
	var content *string
	if len(args) == 2 {
		file, content = args[1], new(string)
		if *content, err = loaded.FileText(file); err != nil {
			return err
		}
	}
	switch {
	case s.json:
		return printShown(s, loaded, file, content)
	case content != nil:
		s.block(loaded.Marked(*content))
	default:
		if loaded.UserOnly {
			s.note(loaded.Name + " is user-only, so the model cannot load it")
		}
		s.block(loaded.Text())
	}
	return nil
}

func printShown(s *session, loaded *catalog.Loaded, file string, content *string) error {
	tree, err := loaded.Tree()
	if err != nil {
		return fmt.Errorf("%s: %w", loaded.Listed.Location(), err)
	}
	for _, f := range tree.LeftOut {
		s.warn(f.Message)
	}
	out := shown{
		Name: loaded.Name, Description: loaded.Description, Body: loaded.Body, Digest: tree.Digest,
		Trust: loaded.Trust, Tier: loaded.Listed.Tier, Path: loaded.Listed.Location(),
		Tools: append([]string{}, loaded.Tools...), UserOnly: loaded.UserOnly, Missing: loaded.Missing.Names(),
		File: file, Content: content,
	}
	for _, f := range tree.Files {
		out.Files = append(out.Files, f.Path)
	}
	return printJSON(s.output, out)
}
