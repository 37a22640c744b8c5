package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type profileOptions struct {
	backend
	name string
	save api.SaveProfileRequest
	use  api.UseProfileRequest
}

func (opts *profileOptions) input() api.ProfileInput {
	return api.ProfileInput{Scoped: opts.scope(), Profile: opts.name}
}

func newProfile(s *session) *cobra.Command {
	list := newProfileList(s)
	cmd := &cobra.Command{
		Use:   "profile",
		Short: "Manage profiles, which turn many skills on and off at once",
		Args:  arity(0, 0),
		RunE:  list.RunE,
	}
	cmd.AddCommand(newProfileSave(s), newProfileUse(s), list, newProfileRemove(s))
	return cmd
}

func newProfileSave(s *session) *cobra.Command {
	opts := &profileOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "save NAME",
		Short: "Save which skills are disabled now, or a choice that you give, as a profile",
		Args:  arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runProfileSave(ctx, opts)
		}),
	}
	cmd.Flags().StringSliceVar(&opts.save.Disable, "disable", nil, "disable these `SKILLS`, and enable all others")
	cmd.Flags().StringSliceVar(&opts.save.Only, "only", nil, "enable these `SKILLS`, and disable all others")
	cmd.MarkFlagsMutuallyExclusive("disable", "only")
	return cmd
}

func runProfileSave(ctx context.Context, opts *profileOptions) error {
	if opts.given("only") && len(opts.save.Only) == 0 || opts.given("disable") && len(opts.save.Disable) == 0 {
		return usagef("name at least one skill, as in: --only deploy,release")
	}
	in := api.SaveProfileInput{ProfileInput: opts.input(), Body: &opts.save}
	return show(ctx, opts.backend, api.SaveProfile, in, func(out *output, saved api.SavedProfile) {
		out.line(bold(saved.Name+": "), green("saved"), plain(", with "+saved.Summary))
		if !saved.InUse {
			out.line(dim("To switch to it: knack profile use " + saved.Name))
		}
	})
}

func newProfileUse(s *session) *cobra.Command {
	opts := &profileOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "use NAME",
		Short: "Turn every skill on or off as a profile says, in this project or everywhere",
		Args:  arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runProfileUse(ctx, opts)
		}),
	}
	addEverywhereFlag(cmd, &opts.use.Everywhere)
	return cmd
}

func runProfileUse(ctx context.Context, opts *profileOptions) error {
	in := api.UseProfileInput{ProfileInput: opts.input(), Body: &opts.use}
	return show(ctx, opts.backend, api.UseProfile, in, printSwitched)
}

func newProfileList(s *session) *cobra.Command {
	opts := &profileOptions{backend: s.backend()}
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List profiles",
		Args:    arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runProfileList(ctx, opts)
		}),
	}
}

func runProfileList(ctx context.Context, opts *profileOptions) error {
	return show(ctx, opts.backend, api.ListProfiles, api.ScopedList{Scoped: opts.scope()}, printProfiles)
}

func printProfiles(out *output, profiles []api.NamedProfile) {
	rows := make([]skillRow, len(profiles))
	for i, profile := range profiles {
		rows[i] = skillRow{name: profile.Name, description: profile.Summary}
		if profile.InUse {
			rows[i].marks = bracketed([]string{"in use"})
		}
	}
	printRows(out, rows)
	if len(profiles) == 0 {
		out.note("there are no profiles; add one with: knack profile save NAME")
	}
}

func newProfileRemove(s *session) *cobra.Command {
	opts := &profileOptions{backend: s.changer()}
	return &cobra.Command{
		Use:     "remove NAME",
		Aliases: []string{"rm"},
		Short:   "Remove a profile, and leave the skills as they are",
		Args:    arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runProfileRemove(ctx, opts)
		}),
	}
}

func runProfileRemove(ctx context.Context, opts *profileOptions) error {
	return show(ctx, opts.backend, api.RemoveProfile, opts.input(), func(out *output, removed api.RemovedProfile) {
		out.line(bold(removed.Name+": "), green("removed"))
	})
}
