package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

type switchOptions struct {
	backend
	request api.SwitchSkillsRequest
}

func newDisable(s *session) *cobra.Command {
	return newSwitch(s, false, &cobra.Command{
		Use:   "disable NAME...|--all",
		Short: "Turn skills off for you, in this project or everywhere",
		Long: `Turn off skills, or the skills of a plugin. Inside a project they are off only there,
unless you give -g. A disabled skill stays installed, and is left out of the index,
search, loads and slash commands. No file that git tracks is changed.

Coding agents also read skills from disk. knack turns the skill off in the settings
of Claude Code, Codex and Gemini CLI, and names each coding agent that still sees it.`,
	})
}

func newEnable(s *session) *cobra.Command {
	return newSwitch(s, true, &cobra.Command{
		Use:   "enable NAME...|--all",
		Short: "Turn disabled skills on again, in this project or everywhere",
		Long: `Turn on skills, or the skills of a plugin, that 'knack disable' turned off. Inside a
project they are turned on only there, unless you give -g.`,
	})
}

func newSwitch(s *session, enabled bool, cmd *cobra.Command) *cobra.Command {
	opts := &switchOptions{backend: s.changer(), request: api.SwitchSkillsRequest{Enabled: enabled}}
	cmd.Args = arityUnless(&opts.request.All, unlimited)
	cmd.ValidArgsFunction = s.completeNames
	cmd.RunE = s.run(func(ctx context.Context, args []string) error {
		opts.request.Names = args
		return runSwitch(ctx, opts)
	})
	cmd.Flags().BoolVar(&opts.request.All, "all", false, "switch every skill")
	addEverywhereFlag(cmd, &opts.request.Everywhere)
	return cmd
}

func addEverywhereFlag(cmd *cobra.Command, everywhere *bool) {
	cmd.Flags().BoolVarP(everywhere, "global", "g", false, "switch everywhere, and not only in this project")
}

func runSwitch(ctx context.Context, opts *switchOptions) error {
	in := api.SwitchSkillsInput{Scoped: opts.scope(), Body: opts.request}
	return show(ctx, opts.backend, api.SwitchSkills, in, printSwitched)
}

func printSwitched(out *output, switched api.Switched) {
	const mostListed = 40

	where := " everywhere"
	if switched.Project != "" {
		where = " in " + out.short(switched.Project)
	}
	if len(switched.Skills) == 0 {
		out.linef("Nothing changed: every skill is so already%s", where)
	}

	for _, s := range switched.Skills[:min(len(switched.Skills), mostListed)] {
		state := "disabled"
		if s.Enabled {
			state = "enabled"
		}
		if !s.Changed {
			state = "already " + state
		}
		aside := ""
		if s.OffElsewhere {
			aside = ", and still disabled elsewhere; -g enables it everywhere"
		}
		out.line(bold(s.Name+": "), green(state), plain(where), dim(aside))
	}
	if more := len(switched.Skills) - mostListed; more > 0 {
		out.linef("and %s more", text.Number(more))
	}

	for _, standing := range switched.Clients {
		for _, file := range standing.Edited {
			out.line(dim("  " + standing.Title + ": edited " + out.short(file)))
		}
	}
}
