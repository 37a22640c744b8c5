package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
)

type fleetRegisterOptions struct {
	backend
	readUpload   uploadReader
	fetchUpload  func(ctx context.Context, id, source string) (upload, error)
	source       string
	onGateway    bool
	registration fleet.Registration
}

func newFleetRegister(s *session) *cobra.Command {
	opts := &fleetRegisterOptions{backend: s.backend(), readUpload: s.readUpload, fetchUpload: s.fetchUpload}
	cmd := &cobra.Command{
		Use:   "register ID SOURCE|--path DIR",
		Short: "Add a skill to the registry, or replace a registered skill",
		Long: `Upload a skill's folder, scan it, and register it under ID. The name and description are
read from the skill's header now, and after that only by 'knack fleet sync'. With --link,
DIR is a folder on the server, which each sync reads again.

SOURCE is whatever 'knack install' takes, and is fetched on this machine. Of several skills
there, the one named ID is taken. It is a third party's unless SOURCE is a folder.

Environment files, node_modules and files that git ignores are left out. A credential in
any other file stops the command.`,
		Args: arity(1, 2),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			if len(args) > 1 && opts.source != "" {
				return usagef("give the source once")
			}
			opts.registration.ID = args[0]
			opts.source = cmp.Or(opts.source, optionalArg(args[1:]))
			opts.onGateway = s.server != ""
			return runFleetRegister(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	request := &opts.registration
	flags.StringVar(&request.Path, "path", "", "read the skill from this `DIR`")
	flags.StringVar(&opts.source, "source", "", "fetch the skill from this `SOURCE`")
	flags.StringVar(&request.Name, "name", "", "use this `NAME` in the index, instead of the header's")
	flags.StringVar(&request.Description, "description", "", "use this `TEXT` in the index, instead of the header's")
	flags.BoolVar(&request.Link, "link", false, "keep DIR as a path on the server, which each sync reads again")
	flags.BoolVar(&request.Force, "force", false, "register the skill whatever the scan finds")
	return cmd
}

func runFleetRegister(ctx context.Context, opts *fleetRegisterOptions) error {
	request := opts.registration
	local, err := opts.read(ctx)
	// A linked folder need only exist on the server.
	isOnlyOnGateway := request.Link && opts.onGateway && errors.Is(err, fleet.ErrMissing)
	if err != nil && !isOnlyOnGateway {
		return err
	}

	opts.out.warnAll(local.notes)

	if !request.Link {
		request.Path = ""
		request.Archive = local.archive
	} else if !opts.onGateway {
		request.Path, err = filepath.Abs(request.Path)
		if err != nil {
			return err
		}
	}

	request.Trust = local.trust
	request.Source = local.source
	request.Name = cmp.Or(request.Name, local.name, request.ID)
	request.Description = cmp.Or(request.Description, local.description)
	if request.Description == "" {
		return errors.New("no header here gives a description; add one, or use --description")
	}

	written, err := call(ctx, opts.backend, api.Register, api.RegisterInput{Body: request})
	if err != nil {
		return err
	}
	if !request.Link {
		written.LeftBehind = local.leftBehind
	}
	return printResult(opts.out, written, func(out *output, written api.Written) {
		printRegistered(out, request.ID, "registered", written)
		printLeftBehind(out, written.LeftBehind)
	})
}

// read packs the skill from its folder or its source.
func (opts *fleetRegisterOptions) read(ctx context.Context) (upload, error) {
	request := opts.registration
	isAddress := strings.Contains(request.Path, "://")
	switch {
	case (request.Path == "") == (opts.source == ""):
		return upload{}, usagef("give either a source, or the skill's folder with --path")
	case request.Path != "" && !isAddress:
		return opts.readUpload(ctx, request.Path)
	case request.Link:
		return upload{}, usagef("--link takes a folder on the server, with --path")
	}
	return opts.fetchUpload(ctx, request.ID, cmp.Or(opts.source, request.Path))
}

func printRegistered(out *output, id, status string, written api.Written) {
	if written.History == 0 {
		status = "current"
	}
	shortDigest := strings.TrimRight(fmt.Sprintf(" %.19s", written.Digest), " ")

	out.line(bold(id+": "), green(status), dim(shortDigest))
	printScanOf(out, id, written.Scan)
	printUndoHint(out, written.History)
}

type fleetDeleteOptions struct {
	backend
	id string
}

func newFleetDelete(s *session) *cobra.Command {
	opts := &fleetDeleteOptions{backend: s.backend()}
	return &cobra.Command{
		Use:     "delete ID",
		Aliases: []string{"remove", "rm"},
		Short:   "Delete a skill from the registry",
		Long: `Delete a registered skill that is not enabled for any agent. 'knack undo' brings back
the skill and its assignments.`,
		Args: arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runFleetDelete(ctx, opts)
		}),
	}
}

func runFleetDelete(ctx context.Context, opts *fleetDeleteOptions) error {
	in := api.DeleteSkillInput{SkillInput: api.SkillInput{ID: opts.id}}
	return show(ctx, opts.backend, api.DeleteSkill, in, func(out *output, result api.Deleted) {
		status := "deleted"
		if !result.Deleted {
			status = "not registered, so nothing changed"
		}
		out.line(bold(opts.id+": "), green(status))
	})
}

type fleetRollbackOptions struct {
	backend
	id      string
	version api.SkillVersion
}

func newFleetRollback(s *session) *cobra.Command {
	opts := &fleetRollbackOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "rollback ID",
		Short: "Return a registered skill to an earlier version, for every agent",
		Long: `Return a skill to its previous version. Each further rollback goes further back.
To choose a version, find its entry in 'knack history ID', and give the number to --to.

A linked skill stays linked. Syncs and restarts skip the version that you rolled back,
and take the next change in the skill's folder.`,
		Args: arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runFleetRollback(ctx, opts)
		}),
	}
	cmd.Flags().Int64Var(&opts.version.To, "to", 0, "return to the version that this history `ENTRY` made")
	return cmd
}

func runFleetRollback(ctx context.Context, opts *fleetRollbackOptions) error {
	in := api.RollbackInput{SkillInput: api.SkillInput{ID: opts.id}, Body: &opts.version}
	return show(ctx, opts.backend, api.RollbackSkill, in, func(out *output, written api.Written) {
		printRegistered(out, opts.id, "rolled back", written)
	})
}
