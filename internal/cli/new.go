package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
)

type newOptions struct {
	author.Draft
	dir             string
	global, library bool
}

func newNew(s *session) *cobra.Command {
	var opts newOptions
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Start a skill",
		Long: `Create a skill's folder with a SKILL.md to fill in: in .agents/skills inside a
project, and in your own skills folder elsewhere. Nothing is ever replaced.`,
		Args:              arity(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.Name = args[0]
			return runNew(ctx, s, opts)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&opts.Description, "description", "d", "", "what the skill does and when to use it")
	flags.BoolVar(&opts.UserOnly, "user-only", false, "hide it from the model")
	flags.BoolVarP(&opts.global, "global", "g", false, "put it in your own folder, even inside a project")
	flags.BoolVar(&opts.library, "library", false, "put it in the folder that only knack reads")
	flags.StringVar(&opts.dir, "dir", "", "put it in the folder at this `PATH`")
	cmd.MarkFlagsMutuallyExclusive("global", "library", "dir")
	return cmd
}

type created struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

func runNew(ctx context.Context, s *session, opts newOptions) error {
	dir, err := opts.destination(s)
	if err != nil {
		return err
	}
	name, folder, err := author.Create(dir, opts.Draft)
	if err != nil {
		return err
	}
	if view, err := s.view(ctx); err == nil && opts.dir == "" {
		if sk, err := view.Find(name, catalog.Person); err == nil && len(sk.Shadows) > 0 {
			s.warn("the skill at " + sk.Location() + " shadows the one at " + sk.Shadows[0].Location())
		}
	}
	if s.json {
		return printJSON(s.output, created{name, folder})
	}
	s.linef("Created %s", s.short(filepath.Join(folder, layout.Entry)))
	if opts.dir != "" {
		name = folder
	}
	s.line(span{dim, "Edit it, then check it with: knack validate " + name})
	return nil
}

func (opts newOptions) destination(s *session) (string, error) {
	a, err := s.open()
	switch {
	case err != nil:
		return "", err
	case opts.dir != "":
		return filepath.Abs(withoutScope(opts.dir))
	case opts.library:
		return a.FolderFor(s.agent, app.InLibrary)
	case opts.global:
		return a.FolderFor(s.agent, app.Private)
	}
	return a.FolderFor(s.agent, app.Nearest)
}
