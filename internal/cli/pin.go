package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

func newPin(s *session) *cobra.Command {
	opts := &nameOptions{backend: s.backend()}
	return &cobra.Command{
		Use:               "pin NAME",
		Short:             "Protect a skill from the curator, and list it first in the index",
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runPin(ctx, opts)
		}),
	}
}

func runPin(ctx context.Context, opts *nameOptions) error {
	return show(ctx, opts.backend, api.Pin, opts.named(opts.name), func(out *output, result api.Pinned) {
		out.line(bold(result.Name+": "), green("pinned"))
	})
}

func newUnpin(s *session) *cobra.Command {
	opts := &nameOptions{backend: s.backend()}
	return &cobra.Command{
		Use:               "unpin NAME",
		Short:             "Remove a skill's pin",
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runUnpin(ctx, opts)
		}),
	}
}

func runUnpin(ctx context.Context, opts *nameOptions) error {
	return show(ctx, opts.backend, api.Unpin, opts.named(opts.name), func(out *output, result api.Pinned) {
		out.line(bold(result.Name+": "), green("unpinned"))
	})
}
