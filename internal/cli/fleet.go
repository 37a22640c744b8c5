package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

func newFleet(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Register skills, and assign them to agents",
		Long: `Keep the registry of skills that agents can be assigned. With --server these commands
act on a gateway, and without it on this machine's store, which 'knack serve' here uses too.`,
		Args: arity(0, 0), RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newFleetList(s),
		everyAgent(concernsAll, newAssignments(s)),
		newFleetScan(s),
		everyAgent(concernsAll, newRegister(s)),
		newSync(s),
		newAssign(s, "enable", api.Enable, api.EnableOwn),
		newAssign(s, "disable", api.Disable, api.DisableOwn),
		newUnassign(s),
		everyAgent(changesAll, newFleetDelete(s)),
		everyAgent(changesAll, newFleetRollback(s)),
		newMigrateBlob(s),
		newFleetStatus(s),
		newPull(s),
		everyAgent(concernsAll, newAudit(s)),
		acts(hereOnly, newCopy(s)),
	)
	return cmd
}

func newFleetList(s *session) *cobra.Command {
	var in api.ListInput
	var user bool
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List registered skills", Args: arity(0, 0), RunE: s.run(func(ctx context.Context, _ []string) error {
		takeIf(user, &in.Source, "user")
		return show(ctx, s, api.ListSkills, in, func(skills []fleet.Skill) {
			rows := make([]skillRow, len(skills))
			for i, sk := range skills {
				rows[i] = skillRow{name: sk.ID, tier: sk.Source, description: sk.Description}
				takeIf(sk.Source == "system" && !strings.HasPrefix(sk.Path, "blob:"), &rows[i].marks, "[linked to "+sk.Path+"] ")
			}
			if printRows(s.output, rows); len(rows) == 0 {
				s.note("there are none; 'knack fleet register' adds one")
			}
		})
	})}
	cmd.Flags().BoolVar(&user, "user", false, "list the agents' own skills instead")
	return cmd
}

func newAssignments(s *session) *cobra.Command {
	return &cobra.Command{Use: "assignments", Short: "Show which skills are enabled for which agents", Args: arity(0, 0), RunE: s.run(func(ctx context.Context, _ []string) error {
		return show(ctx, s, api.ListAssignments, api.Paging{}, func(all []store.Assignment) {
			rows := make([]skillRow, len(all))
			for i, a := range all {
				rows[i] = skillRow{name: a.Skill, tier: a.Agent, description: map[bool]string{true: "enabled", false: "disabled"}[a.Enabled]}
			}
			if printRows(s.output, rows); len(rows) == 0 {
				s.note("there are none; 'knack fleet enable' makes one")
			}
		})
	})}
}

func newFleetScan(s *session) *cobra.Command {
	var dir string
	cmd := &cobra.Command{Use: "scan", Short: "Preview the gateway's skills directory; it registers nothing", Args: arity(0, 0), RunE: s.run(func(ctx context.Context, _ []string) error {
		if (dir == "") == (s.server == "") {
			return usagef("give either --server, for the gateway's directory, or --skills-dir")
		}
		if c, err := s.api(); err == nil && c.Service != nil {
			c.Service.SkillsDir = dir
		}
		return show(ctx, s, api.ScanSkills, struct{}{}, func(found []fleet.Entry) {
			rows := make([]skillRow, len(found))
			for i, e := range found {
				rows[i] = skillRow{name: e.ID, description: e.Description}
			}
			if printRows(s.output, rows); len(rows) == 0 {
				s.note("it has no skill with a description, or the gateway was started without --skills-dir")
			}
		})
	})}
	cmd.Flags().StringVar(&dir, "skills-dir", "", "without a server, preview this `DIR`")
	return cmd
}

var errWhom = usageError{errors.New("give exactly one of --agent and --all")}

func (s *session) assigned(id, done, whom string) func(api.Assigned) {
	return func(api.Assigned) { s.line(span{bold, id + ": "}, span{green, done}, span{plain, " for " + whom}) }
}

func newAssign(s *session, verb string, forAll *api.Route[api.AssignInput, api.Assigned], forOne *api.Route[api.OwnAssignInput, api.Assigned]) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: verb + " ID --agent AGENT|--all", Short: strings.ToUpper(verb[:1]) + verb[1:] + " a skill for one agent, or for all", Args: arity(1, 1),
		Long: "An agent's own assignment beats the one for all, both ways.",
		RunE: s.run(func(ctx context.Context, args []string) error {
			switch {
			case all == s.agentGiven:
				return errWhom
			case all:
				return show(ctx, s, forAll, api.AssignInput{SkillInput: api.SkillInput{ID: args[0]}, Body: &api.Assignee{}}, s.assigned(args[0], verb+"d", "all agents that have no assignment of their own"))
			}
			return show(ctx, s, forOne, api.OwnAssignInput{Scoped: s.scope(), ID: args[0]}, s.assigned(args[0], verb+"d", s.agent))
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "for every agent")
	return cmd
}

func newUnassign(s *session) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "unassign ID --agent AGENT|--all", Short: "Drop an agent's own assignment, or the one for all", Args: arity(1, 1),
		Long: "An agent without an assignment of its own follows the one for all.",
		RunE: s.run(func(ctx context.Context, args []string) error {
			switch {
			case all == s.agentGiven:
				return errWhom
			case all:
				return show(ctx, s, api.Unassign, api.SkillInput{ID: args[0]}, s.assigned(args[0], "unassigned", "all"))
			}
			return show(ctx, s, api.UnassignOwn, api.OwnAssignInput{Scoped: s.scope(), ID: args[0]}, s.assigned(args[0], "unassigned", s.agent+", which now follows all"))
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "drop the one for every agent")
	return cmd
}

func newFleetDelete(s *session) *cobra.Command {
	return &cobra.Command{Use: "delete ID", Aliases: []string{"remove", "rm"}, Short: "Delete a skill that no agent has enabled; history keeps it, but not its assignments", Args: arity(1, 1), RunE: s.run(func(ctx context.Context, args []string) error {
		return show(ctx, s, api.DeleteSkill, api.SkillInput{ID: args[0]}, func(d api.Deleted) {
			s.line(span{bold, args[0] + ": "}, span{green, map[bool]string{true: "deleted", false: "not registered, so nothing changed"}[d.Deleted]})
		})
	})}
}

func newAudit(s *session) *cobra.Command {
	in := api.Paging{Limit: 100}
	cmd := &cobra.Command{Use: "audit", Short: "Show who changed what, the latest first", Args: arity(0, 0), RunE: s.run(func(ctx context.Context, _ []string) error {
		return show(ctx, s, api.Audit, in, func(events []store.Event) {
			for _, e := range events {
				s.line(span{dim, e.Time.Local().Format(time.DateTime) + "  "}, span{plain, pad(e.Actor, 16)}, span{bold, e.Action}, span{plain, " " + e.Detail})
			}
		})
	})}
	addPagingFlags(cmd, &in, "changes")
	return cmd
}

func newCopy(s *session) *cobra.Command {
	return &cobra.Command{
		Use: "copy", Short: "Copy this machine's installation into PostgreSQL and S3", Args: arity(0, 0),
		Long: `Copy this home's database, archives, agents' skills and commons into the empty database
of KNACK_DATABASE_URL and the bucket of KNACK_BLOB_URL. Each archive is read back and checked
by its digest. Nothing here changes. Stop 'knack serve' first, or its later changes stay behind.`,
		RunE: s.interruptible(func(ctx context.Context, _ []string) (err error) {
			to, err := s.open()
			if err != nil {
				return err
			} else if !to.Shared() {
				return errors.New("set KNACK_DATABASE_URL and KNACK_BLOB_URL to where the installation should go")
			}
			from, err := app.Open(s.options(nil))
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, from.Close()) }()
			c, err := from.CopyTo(ctx, to)
			if err != nil {
				return err
			}
			for _, note := range c.Notes {
				s.warn(note)
			}
			if s.json {
				return printJSON(s.output, c)
			}
			s.linef("Copied %s, %s and %s of agents into %s.", text.Count(int(c.Rows), "row"), text.Count(c.Archives, "archive"), text.Count(c.Skills, "skill"), to.Where())
			return nil
		}),
	}
}
