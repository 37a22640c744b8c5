package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
)

type fleetListOptions struct {
	backend
	user bool
}

func newFleetList(s *session) *cobra.Command {
	opts := &fleetListOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List registered skills",
		Args:    arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runFleetList(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.user, "user", false, "list the agents' own skills instead")
	return cmd
}

func runFleetList(ctx context.Context, opts *fleetListOptions) error {
	var in api.ListInput
	if opts.user {
		in.Source = "user"
	}
	return show(ctx, opts.backend, api.ListSkills, in, func(out *output, skills []fleet.Skill) {
		printRegistry(out, skills, recalledIDs(ctx, opts.backend))
	})
}

// recalledIDs returns the registered skills that a recall keeps from agents, which OpenHermit's list does not say.
func recalledIDs(ctx context.Context, b backend) map[string]bool {
	skills, _ := call(ctx, b, api.ListFleetSkills, api.FleetSkillsInput{}) // an older gateway has no such route

	recalled := map[string]bool{}
	for _, s := range skills {
		recalled[s.ID] = s.Recalled != ""
	}
	return recalled
}

func printRegistry(out *output, skills []fleet.Skill, recalled map[string]bool) {
	if len(skills) == 0 {
		out.note("there are no skills to list; 'knack fleet register' adds one")
		return
	}

	rows := make([]skillRow, len(skills))
	for i, registered := range skills {
		rows[i] = skillRow{name: registered.ID, tier: registered.Source, description: registered.Description}
		if registered.Source == "system" && !strings.HasPrefix(registered.Path, "blob:") {
			rows[i].marks = "[linked to " + registered.Path + "] "
		}
		if recalled[registered.ID] {
			rows[i].marks = "[recalled] " + rows[i].marks
		}
	}
	printRows(out, rows)
}

type fleetScanOptions struct {
	backend
	onGateway bool
	dir       string
}

func newFleetScan(s *session) *cobra.Command {
	opts := &fleetScanOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "List the skills in the gateway's --skills-dir, without registering them",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			opts.onGateway = s.server != ""
			return runFleetScan(ctx, opts)
		}),
	}
	cmd.Flags().StringVar(&opts.dir, "skills-dir", "", "without --server, list the skills in this `DIR`")
	return cmd
}

func runFleetScan(ctx context.Context, opts *fleetScanOptions) error {
	hasDir := opts.dir != ""
	if hasDir == opts.onGateway {
		return usagef("give either --server, for the gateway's directory, or --skills-dir")
	}
	client, err := opts.client()
	if err != nil {
		return err
	}
	if client.Service != nil {
		client.Service.SkillsDir = opts.dir
	}
	return show(ctx, opts.backend, api.ScanSkills, struct{}{}, printSkillsDir)
}

func printSkillsDir(out *output, entries []fleet.Entry) {
	if len(entries) == 0 {
		out.note("the folder has no skill with a description, or the gateway was started without --skills-dir")
		return
	}

	rows := make([]skillRow, len(entries))
	for i, entry := range entries {
		rows[i] = skillRow{name: entry.ID, description: entry.Description}
	}
	printRows(out, rows)
}
