package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/manifest"
	"github.com/knack/knack/internal/text"
)

type fleetExportOptions struct {
	backend
	open func() (*app.App, error)
	dir  string
}

// An exportedFleet counts what "fleet export" has written.
type exportedFleet struct {
	Path   string `json:"path"`
	Skills int    `json:"skills"`
	Groups int    `json:"groups"`
}

func newFleetExport(s *session) *cobra.Command {
	opts := &fleetExportOptions{backend: s.changer(), open: s.open}
	return &cobra.Command{
		Use:   "export [DIR]",
		Short: "Write the registered skills, groups and assignments to a folder",
		Long: `Write fleet.yaml and a folder of skills into DIR, in the form that 'knack fleet apply'
takes. DIR must have neither yet. Reviews, tokens and agents' other settings are not
exported, nor are the files of the skills that come with knack.

Without DIR, print a fleet.yaml that has only the groups and assignments.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				return printFleetSettings(ctx, opts.backend)
			}
			opts.dir = args[0]
			return runFleetExport(ctx, opts)
		}),
	}
}

func printFleetSettings(ctx context.Context, b backend) error {
	declared, err := call(ctx, b, api.ExportFleet, struct{}{})
	if err != nil {
		return err
	}
	if len(declared.Skills) > 0 {
		b.out.note("to export the skills too, give a folder: knack fleet export DIR")
	}
	declared.Skills = nil
	return printResult(b.out, declared, func(out *output, d fleet.Declaration) { out.block(manifest.Settings(d)) })
}

func runFleetExport(ctx context.Context, opts *fleetExportOptions) error {
	if opts.dir == "" {
		return usagef("give the folder to write to")
	}
	a, err := opts.open()
	if err != nil {
		return err
	}
	declared, err := call(ctx, opts.backend, api.ExportFleet, struct{}{})
	if err != nil {
		return err
	}
	files, err := manifest.Files(declared, a.Limits())
	if err != nil {
		return err
	}
	if err := manifest.Write(files, opts.dir); err != nil {
		return err
	}

	exported := exportedFleet{Path: opts.dir, Skills: len(declared.Skills), Groups: len(declared.Groups)}
	return printResult(opts.out, exported, func(out *output, e exportedFleet) {
		out.linef("Exported %s and %s, with their assignments, to %s",
			text.Count(e.Skills, "skill"), text.Count(e.Groups, "group"), e.Path)
	})
}
