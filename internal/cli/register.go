package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/text"
)

// An upload is a folder's skill as an archive, with what its header says.
type upload struct {
	archive           []byte
	name, description string
	trust             catalog.Trust // that it has here, if it is a third party's
	leftBehind        []private.Omission
}

func (s *session) upload(ctx context.Context, dir string) (upload, error) {
	a, err := s.open()
	if err != nil {
		return upload{}, err
	}
	files, omitted, err := fleet.ReadFolder(dir, a.Limits())
	if err != nil {
		return upload{}, err
	}
	name, description, err := fleet.HeaderFields(files, a.Limits())
	if err != nil {
		return upload{}, err
	}
	trust, err := a.Catalogs.ThirdPartyTrust(ctx, dir)
	if err != nil {
		return upload{}, err
	}
	archive, err := blob.Pack(files)
	return upload{archive: archive, name: name, description: description, trust: trust, leftBehind: omitted}, err
}

// printLeftBehind says which private files were not taken along, if any.
func (s *session) printLeftBehind(omitted []private.Omission) {
	if len(omitted) > 0 {
		s.line(span{dim, "  " + private.Describe(omitted)})
	}
}

func runRegister(ctx context.Context, s *session, r fleet.Registration) error {
	if r.Path == "" {
		return usagef("give the skill's folder with --path")
	}

	read, err := s.upload(ctx, r.Path)
	switch {
	case r.Link && s.server != "" && errors.Is(err, fleet.ErrMissing): // it need only be on the server
		err = nil
	case err == nil && !r.Link:
		r.Path = ""
		r.Archive = read.archive
	case err == nil && s.server == "":
		r.Path, err = filepath.Abs(r.Path)
	}
	if err != nil {
		return err
	}

	r.Trust = read.trust
	r.Name = cmp.Or(r.Name, read.name, r.ID)
	r.Description = cmp.Or(r.Description, read.description)
	if r.Description == "" {
		return errors.New("no header here gives a description; add one, or use --description")
	}

	written, err := call(ctx, s, api.Register, api.RegisterInput{Body: r})
	if err != nil {
		return err
	}
	if !r.Link {
		written.LeftBehind = read.leftBehind
	}
	if s.json {
		return printJSON(s.output, written)
	}
	printRegistered(s, r.ID, "registered", written)
	s.printLeftBehind(written.LeftBehind)
	return nil
}

func newRegister(s *session) *cobra.Command {
	var r fleet.Registration
	cmd := &cobra.Command{
		Use:   "register ID --path DIR",
		Short: "Add or replace a skill",
		Long: `Upload a skill's folder, which is scanned. Its name and description are taken from its
header now, and again only by 'fleet sync'. With --link, DIR is a folder on the server, which
each sync reads again.

Environment files, node_modules and what git ignores stay behind. A credential in any other
file stops the command.`,
		Args: arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			r.ID = args[0]
			return runRegister(ctx, s, r)
		}),
	}
	cmd.Flags().StringVar(&r.Path, "path", "", "the skill's folder, a `DIR`")
	cmd.Flags().StringVar(&r.Name, "name", "", "the `NAME` in the index; by default the header's")
	cmd.Flags().StringVar(&r.Description, "description", "", "the `TEXT` in the index; by default the header's")
	cmd.Flags().BoolVar(&r.Link, "link", false, "keep DIR as a path on the server, for sync to read again")
	cmd.Flags().BoolVar(&r.Force, "force", false, "register it whatever the scan says")
	return cmd
}

func printRegistered(s *session, id, status string, w api.Written) {
	takeIf(w.History == 0, &status, "current")
	s.line(span{bold, id + ": "}, span{green, status}, span{dim, strings.TrimRight(fmt.Sprintf(" %.19s", w.Digest), " ")})
	printWritten(s, id, w.Scan, w.History)
}

func newSync(s *session) *cobra.Command {
	var req api.SyncRequest
	var dir string
	cmd := &cobra.Command{
		Use:   "sync [ID]",
		Short: "Read a skill's files and header again, or every skill's, and repair sandboxes",
		Long: `Take each skill's name and description from its header again. A linked skill's files are
read from its folder on the server; any other's are its stored archive, unless --path uploads new ones.
Then check the sandboxes that have it, and repair them.

With --agent, only that agent's sandbox is repaired. No skill is read again, since a new version
would reach every agent.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) (err error) {
			var read upload
			if req.ID = strings.Join(args, ""); dir != "" && req.ID == "" {
				return usagef("--path is for one skill; give its ID")
			} else if dir != "" {
				read, err = s.upload(ctx, dir)
				if err != nil {
					return err
				}
				req.Archive, req.Trust = read.archive, read.trust
			}
			takeIf(s.agentGiven, &req.Agent, s.agent)
			result, err := call(ctx, s, api.Sync, api.SyncInput{Body: &req})
			if dir != "" && len(result.Results) == 1 {
				result.Results[0].LeftBehind = read.leftBehind
			}
			if err == nil && s.json {
				err = printJSON(s.output, result)
			} else if err == nil {
				printSync(s, result)
			}
			if slices.ContainsFunc(result.Results, func(r fleet.Synced) bool { return r.Read == "" }) || slices.ContainsFunc(result.Sandboxes, isFailing) {
				return errReported
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&dir, "path", "", "first upload the skill in this `DIR`")
	cmd.Flags().BoolVar(&req.Force, "force", false, "take new files whatever the scan says")
	cmd.Flags().BoolVar(&req.Adopt, "adopt", false, "take over sandboxes that another database or agent has filled")
	return cmd
}

func printSync(s *session, result api.SyncResult) {
	stored := 0
	for _, r := range result.Results {
		status, remark := span{green, r.Action}, strings.TrimSuffix(": "+r.Error, ": ")
		takeIf(r.Read == "", &status.style, red)
		takeIf(r.ContentChanged, &remark, ", with new files")
		takeIf(r.ContentChanged && r.Action != fleet.Updated, &status.text, "the same name and description")
		takeIf(r.Action == fleet.NotRegistered, &remark, "; 'knack fleet list' shows what is")
		s.line(span{bold, r.ID + ": "}, status, span{plain, remark})
		for _, field := range slices.Sorted(maps.Keys(r.Changes)) {
			s.line(span{dim, "  " + field + ": "}, span{plain, fmt.Sprintf("%q → %q", r.Changes[field].From, r.Changes[field].To)})
		}
		s.printLeftBehind(r.LeftBehind)
		if r.Held {
			s.line(span{dim, "  Its folder still has the version that was rolled back. The next change there is taken."})
		}
		if r.Unreviewed {
			s.line(span{yellow, "  It came from a third party, so sandboxes get it only after: knack review " + r.ID})
		}
		if r.Read == "archive" {
			stored++
		}
	}
	if stored > 0 && !s.agentGiven {
		s.line(span{yellow, "For " + text.Count(stored, "skill") + " this reread the stored archive, and no folder. To send an edit: knack fleet sync ID --path DIR"})
	}
	s.line(span{dim, "That concerns " + text.Count(result.AgentsRefreshed, "agent") + "."})
	printStatuses(s, slices.DeleteFunc(slices.Clone(result.Sandboxes), func(status delivery.Status) bool { return !status.Pending }))
}

func newFleetRollback(s *session) *cobra.Command {
	var version api.SkillVersion
	cmd := &cobra.Command{
		Use: "rollback ID", Short: "Give every agent a skill's earlier version", Args: arity(1, 1),
		Long: `Return a skill to the version before the present one, or to what an entry of 'knack history ID' left.
Each further rollback goes further back.

A linked skill stays linked. Syncs and restarts skip the version that you went back from, and
take the next change in its folder.`,
		RunE: s.run(func(ctx context.Context, args []string) error {
			in := api.RollbackInput{SkillInput: api.SkillInput{ID: args[0]}, Body: &version}
			return show(ctx, s, api.RollbackSkill, in, func(w api.Written) { printRegistered(s, args[0], "rolled back", w) })
		}),
	}
	cmd.Flags().Int64Var(&version.To, "to", 0, "return to what this `ENTRY` of history left")
	return cmd
}

func newMigrateBlob(s *session) *cobra.Command {
	var req api.MigrateRequest
	cmd := &cobra.Command{Use: "migrate-blob", Short: "Pack linked skills as they are now, and drop their links", Args: arity(0, 0), RunE: s.interruptible(func(ctx context.Context, _ []string) error {
		m, err := call(ctx, s, api.MigrateBlob, api.MigrateInput{Body: &req})
		if err != nil {
			return err
		}
		if s.json {
			err = printJSON(s.output, m)
		} else {
			printMigration(s, m)
		}
		if len(m.MissingFile)+len(m.Errors) > 0 {
			return cmp.Or(err, errReported)
		}
		return err
	})}
	cmd.Flags().BoolVar(&req.Apply, "apply", false, "do it; without this it is a dry run")
	return cmd
}

func printMigration(s *session, m *fleet.Migration) {
	for _, done := range m.Migrated {
		s.line(span{bold, done.ID + ": "}, span{green, "migrated"}, span{dim, " (" + text.Size(int64(done.Size)) + ")"})
	}
	for _, missing := range m.MissingFile {
		s.line(span{bold, missing.ID + ": "}, span{red, "missing"}, span{plain, " at " + missing.Path})
	}
	for _, failed := range m.Errors {
		s.line(span{bold, failed.ID + ": "}, span{red, "failed"}, span{plain, ": " + failed.Error})
	}
	if m.Apply {
		s.linef("Migrated %d of %s.", m.Totals.Migrated, text.Count(m.Totals.Total, "skill"))
		return
	}
	for _, linked := range m.WouldMigrate {
		s.line(span{bold, linked.ID + ": "}, span{plain, "would be migrated from " + linked.Path})
	}
	s.linef("A dry run: --apply would migrate %d of %s.", m.Totals.WouldMigrate, text.Count(m.Totals.Total, "skill"))
}
