package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text"
)

type tapOptions struct {
	changer
	tap   string // a source, or for remove also a name
	name  string
	paths pathGuard
}

func newTap(s *session) *cobra.Command {
	opts := &tapOptions{changer: s.changer()}
	add := &cobra.Command{
		Use:   "add SOURCE",
		Short: "Look names up in a repository of skills, or in a skills_registry.json",
		Args:  arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.tap = args[0]
			return runTapAdd(ctx, opts)
		}),
	}
	add.Flags().StringVar(&opts.name, "name", "", "call the tap by this `NAME`")
	opts.paths.addFlag(add)

	list := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List taps, in the order that they are asked",
		Args:    arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			return runTapList(ctx, opts)
		}),
	}
	remove := &cobra.Command{
		Use:     "remove NAME|SOURCE",
		Aliases: []string{"rm"},
		Short:   "Forget a tap; its skills stay",
		Args:    arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.tap = args[0]
			return runTapRemove(ctx, opts)
		}),
	}

	cmd := &cobra.Command{Use: "tap", Short: "Choose where names are looked up", Args: arity(0, 0), RunE: list.RunE}
	cmd.AddCommand(add, list, remove)
	return cmd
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
	added, err := api.AddTap.Call(ctx, client, api.AddTapInput{Body: api.AddTapRequest{Source: opts.tap, Name: opts.name}})
	if err != nil {
		return err
	}

	if opts.out.json {
		return printJSON(opts.out, added.Tap)
	}
	opts.out.linef("The tap %s offers %s.", added.Name, text.Count(added.Skills, "skill"))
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
	opts.out.line(span{bold, given + ": "}, span{green, "removed"})
	return nil
}
