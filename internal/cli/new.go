package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
)

type newOptions struct {
	backend
	request api.NewSkillRequest
	dir     string
}

func newNew(s *session) *cobra.Command {
	opts := &newOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Create a new skill",
		Long: `Create a skill's folder with a SKILL.md to fill in, and evals/evals.json for
'knack test'. It goes in .agents/skills inside a project, and in your own skills
folder elsewhere. Nothing is ever replaced.`,
		Args:              arity(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.request.Name = args[0]
			return runNew(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	request := &opts.request
	flags.StringVarP(&request.Description, "description", "d", "", "what the skill does and when to use it")
	flags.BoolVar(&request.UserOnly, "user-only", false, "hide the skill from the model; only you can invoke it")
	flags.BoolVarP(&request.Global, "global", "g", false, "create the skill in your own folder, even inside a project")
	flags.BoolVar(&request.Library, "library", false, "create the skill in knack's library folder")
	flags.StringVar(&opts.dir, "dir", "", "create the skill in the folder at this `PATH`")
	cmd.MarkFlagsMutuallyExclusive("global", "library", "dir")
	return cmd
}

type newReport struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

func runNew(ctx context.Context, opts *newOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	request := opts.request
	if opts.dir != "" {
		request.Dir, err = filepath.Abs(withoutScope(opts.dir))
		if err != nil {
			return err
		}
	}
	started, err := api.NewSkill.Call(ctx, client, api.NewSkillInput{Scoped: opts.scope(), Body: request})
	if err != nil {
		return err
	}

	out := opts.out
	if out.json {
		return printJSON(out, newReport{Name: started.Name, Path: started.Path})
	}
	toCheck := started.Name
	if opts.dir != "" {
		toCheck = started.Path
	}
	if client.URL != "" {
		toCheck += " --server " + text.ShellWord(client.URL)
	}
	out.linef("Created %s", out.short(filepath.Join(started.Path, layout.Entry)))
	out.line(dim("Edit it, then check it with: knack validate " + toCheck))
	return nil
}
