package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install/source"
)

type installOptions struct {
	backend
	request api.InstallSkillsRequest
	where   placement
	paths   pathGuard
	list    bool
}

func newInstall(s *session) *cobra.Command {
	opts := &installOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:     "install [NAME|SOURCE]...",
		Aliases: []string{"add"},
		Short:   "Install skills, or restore those in a project's knack.lock",
		Long: `Scan skills and install them: in .agents/skills inside a project, and in your own skills
folder elsewhere. With no argument, make the project match knack.lock and every lock below
the working folder: restore what they record, and remove what has left them. Edits are kept.

A NAME is looked up in the bundled registry and your taps, or in --source. If the skill
is already installed, it is restored to its recorded version. A plugin's name installs its
skills as a set, and PLUGIN:SKILL installs one of them. With --source, a path in that
source also names a skill, even one that is left out.

A SOURCE is a folder or file, a URL of a .md, zip or tar.gz, a gist, a git URL or
owner/repo[@skill] with an optional #ref or #^range, a page of GitHub, GitLab, Bitbucket,
Codeberg or Azure DevOps, a site with a well-known index, or @handle/name on the hub.`,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.request.Skills = args
			return runInstall(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	request := &opts.request
	flags.StringVar(&request.Source, "source", "", "install the named skills from this `SOURCE`")
	flags.BoolVar(&request.All, "all", false, "install every skill that the source offers")
	flags.BoolVar(&opts.list, "list", false, "list what a source or plugin offers, and why the rest is left out")
	flags.BoolVar(&request.Force, "force", false,
		"accept skills that the scan finds dangerous, and replace skills from another source")
	flags.BoolVar(&request.DryRun, "dry-run", false, "scan and report, and change nothing")
	flags.StringVar(&request.As, "as", "", "install the one skill under another `NAME`, in every coding agent")
	flags.BoolVar(&request.NoDeps, "no-deps", false, "bring no skill or file that a skill links to or requires")
	addClientFlag(cmd, &request.Clients)
	addAcceptSignerFlag(cmd, &request.AcceptSigner)
	opts.paths.addFlag(cmd)
	return opts.where.addFlags(cmd)
}

func addClientFlag(cmd *cobra.Command, clients *[]string) {
	const usage = "link skills into the coding agent with this `ID`, or none; repeatable (default: all detected)"
	cmd.Flags().StringSliceVar(clients, "client", nil, usage)
}

func runInstall(ctx context.Context, opts *installOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	request := opts.request
	request.Placement = opts.where.request()

	sources := []string{request.Source}
	if request.Source == "" {
		sources = slices.DeleteFunc(slices.Clone(request.Skills), source.IsName)
	}
	err = opts.paths.checkSources(client, sources...)
	if err != nil {
		return err
	}

	if opts.list {
		return runListSource(ctx, opts, client)
	}

	report, err := opts.converse(ctx, func(said answers) (api.Outcomes, error) {
		request.Dialogue = said.Dialogue
		request.Selections = said.selections
		return api.InstallSkills.Call(ctx, client, api.InstallSkillsInput{Scoped: opts.scope(), Body: request})
	})
	if err != nil {
		return err
	}
	err = printOutcomes(opts.out, report, request.DryRun)
	if !opts.out.json {
		printChoosing(opts.out, report.Skills)
	}
	return err
}
