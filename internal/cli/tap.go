package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install/source"
)

type tapOptions struct {
	backend
	tap   string // a source, or for remove also a name
	name  string
	paths pathGuard
}

func newTap(s *session) *cobra.Command {
	list := newTapList(s)
	cmd := &cobra.Command{
		Use:   "tap",
		Short: "Manage taps, the sources where skill names are looked up",
		Args:  arity(0, 0),
		RunE:  list.RunE,
	}
	cmd.AddCommand(newTapAdd(s), list, newTapRemove(s))
	return cmd
}

func newTapAdd(s *session) *cobra.Command {
	opts := &tapOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "add SOURCE",
		Short: "Add a repository of skills, a plugin marketplace or a skills_registry.json as a tap",
		Args:  arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.tap = args[0]
			return runTapAdd(ctx, opts)
		}),
	}
	cmd.Flags().StringVar(&opts.name, "name", "", "give the tap this `NAME`")
	opts.paths.addFlag(cmd)
	return cmd
}

func newTapList(s *session) *cobra.Command {
	opts := &tapOptions{backend: s.changer()}
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List taps, in the order that they are searched",
		Args:    arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			return runTapList(ctx, opts)
		}),
	}
}

func newTapRemove(s *session) *cobra.Command {
	opts := &tapOptions{backend: s.changer()}
	return &cobra.Command{
		Use:     "remove NAME|SOURCE",
		Aliases: []string{"rm"},
		Short:   "Remove a tap, and keep the skills installed from it",
		Args:    arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.tap = args[0]
			return runTapRemove(ctx, opts)
		}),
	}
}

func runTapAdd(ctx context.Context, opts *tapOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	err = opts.paths.checkSources(client, opts.tap)
	if err != nil {
		return err
	}
	request := api.AddTapRequest{Source: opts.tap, Name: opts.name}
	added, err := api.AddTap.Call(ctx, client, api.AddTapInput{Body: request})
	if err != nil {
		return err
	}

	if opts.out.json {
		return printJSON(opts.out, added.Tap)
	}
	opts.out.linef("The tap %s offers %s.", added.Name, added.Offering())
	return nil
}

func runTapList(ctx context.Context, opts *tapOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	taps, err := api.ListTaps.Call(ctx, client, api.Paging{})
	if err != nil {
		return err
	}
	if opts.out.json {
		return printJSON(opts.out, taps)
	}

	rows := make([]skillRow, len(taps))
	for i, tap := range taps {
		rows[i] = skillRow{name: tap.Name, description: tap.Source}
		if tap.File != "" {
			rows[i].description += " (from " + opts.out.short(tap.File) + ")"
		}
	}
	printRows(opts.out, rows)
	if len(taps) == 0 {
		opts.out.note("there are no taps; add one with: knack tap add SOURCE")
	}
	return nil
}

func runTapRemove(ctx context.Context, opts *tapOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	given := source.Redact(opts.tap)
	done, err := api.RemoveTap.Call(ctx, client, api.RemoveTapInput{Tap: given})
	if err != nil {
		return err
	}

	if opts.out.json {
		return printJSON(opts.out, done)
	}
	opts.out.line(bold(given+": "), green("removed"))
	return nil
}
