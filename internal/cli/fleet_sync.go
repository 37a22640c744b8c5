package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/text"
)

type fleetSyncOptions struct {
	backend
	readUpload uploadReader
	request    api.SyncRequest
	dir        string
}

func newFleetSync(s *session) *cobra.Command {
	opts := &fleetSyncOptions{backend: s.backend(), readUpload: s.readUpload}
	cmd := &cobra.Command{
		Use:   "sync [ID]",
		Short: "Reread registered skills, and repair the sandboxes that have them",
		Long: `Read a skill's name and description from its header again; without an ID, every skill's.
A linked skill is read from its folder on the server. Any other skill is read from its
stored archive, unless --path uploads new files. Then check and repair the sandboxes that
have the skill.

With --agent, only that agent's sandbox is repaired. No skill is read again, since a new
version would reach every agent.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.request.ID = optionalArg(args)
			return runFleetSync(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.StringVar(&opts.dir, "path", "", "first upload the skill in this `DIR`")
	flags.BoolVar(&opts.request.Force, "force", false, "accept new files whatever the scan finds")
	flags.BoolVar(&opts.request.Adopt, "adopt", false, "take over sandboxes that another database or agent has filled")
	return cmd
}

func runFleetSync(ctx context.Context, opts *fleetSyncOptions) error {
	request := opts.request
	request.Agent = opts.givenAgent()

	var leftBehind []private.Omission
	if opts.dir != "" {
		if request.ID == "" {
			return usagef("--path is for one skill; give its ID")
		}
		local, err := opts.readUpload(ctx, opts.dir)
		if err != nil {
			return err
		}
		request.Archive = local.archive
		request.Trust = local.trust
		leftBehind = local.leftBehind
	}

	result, err := call(ctx, opts.backend, api.Sync, api.SyncInput{Body: &request})
	if err != nil {
		return err
	}
	if opts.dir != "" && len(result.Results) == 1 {
		result.Results[0].LeftBehind = leftBehind
	}
	if err := printResult(opts.out, result, opts.printSync); err != nil {
		return err
	}

	if slices.ContainsFunc(result.Results, isUnread) || slices.ContainsFunc(result.Sandboxes, isFailing) {
		return errReported
	}
	return nil
}

// isUnread reports whether a sync could read neither a skill's folder nor its archive.
func isUnread(synced fleet.Synced) bool {
	return synced.Read == ""
}

func (opts *fleetSyncOptions) printSync(out *output, result api.SyncResult) {
	fromArchive := 0
	for _, synced := range result.Results {
		printSynced(out, synced)
		if synced.Read == "archive" {
			fromArchive++
		}
	}
	if fromArchive > 0 && !opts.given("agent") {
		out.line(yellow("For " + text.Count(fromArchive, "skill") + " this reread the stored archive, and no folder. " +
			"To send an edit: knack fleet sync ID --path DIR"))
	}
	out.line(dim("That concerns " + text.Count(result.AgentsRefreshed, "agent") + "."))

	var pending []delivery.Status
	for _, status := range result.Sandboxes {
		if status.Pending {
			pending = append(pending, status)
		}
	}
	printSandboxes(out, pending)
}

func printSynced(out *output, synced fleet.Synced) {
	action := synced.Action
	if synced.ContentChanged && synced.Action != fleet.Updated {
		action = "the same name and description"
	}
	status := green(action)
	if isUnread(synced) {
		status = red(action)
	}

	var remark string
	switch {
	case synced.Action == fleet.NotRegistered:
		remark = "; 'knack fleet list' shows what is"
	case synced.ContentChanged:
		remark = ", with new files"
	case synced.Error != "":
		remark = ": " + synced.Error
	}
	out.line(bold(synced.ID+": "), status, plain(remark))

	for _, field := range slices.Sorted(maps.Keys(synced.Changes)) {
		change := synced.Changes[field]
		out.line(dim("  "+field+": "), plain(fmt.Sprintf("%q → %q", change.From, change.To)))
	}
	printLeftBehind(out, synced.LeftBehind)
	if synced.Held {
		out.line(dim("  Its folder still has the version that was rolled back. The next change there is taken."))
	}
	if synced.Unreviewed {
		out.line(yellow("  It came from a third party, so sandboxes get it only after: knack review " + synced.ID))
	}
}
