package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

func newFleetAssignments(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "assignments",
		Short: "Show which skills are enabled for which agents",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runFleetAssignments(ctx, s.backend())
		}),
	}
}

func runFleetAssignments(ctx context.Context, b backend) error {
	return show(ctx, b, api.ListAssignments, api.AssignmentsInput{Groups: true}, printAssignments)
}

func printAssignments(out *output, assignments []store.Assignment) {
	if len(assignments) == 0 {
		out.note("there are no assignments; 'knack fleet enable' makes one")
		return
	}

	rows := make([]skillRow, len(assignments))
	for i, assignment := range assignments {
		state := "disabled"
		if assignment.Enabled {
			state = "enabled"
		}
		rows[i] = skillRow{name: assignment.Skill, tier: assignment.Agent, description: state}
	}
	printRows(out, rows)
}

// assignOptions are the options of "fleet enable", "fleet disable" and "fleet unassign".
type assignOptions struct {
	backend
	id     string
	all    bool
	groups []string
}

const assignmentHelp = `An assignment for one agent overrides those for its groups, which override the one for
all agents. Between groups, disabled wins. So a skill can be enabled with --all and
disabled for one group or agent, or the other way round.

` + manyAgentsHelp

const manyAgentsHelp = `For several agents, repeat --agent or put commas between their IDs. That is one change:
if any of them does not exist, nothing is changed, and history has one entry for them all.
--group takes several groups in the same way.`

func newFleetEnable(s *session) *cobra.Command {
	opts := &assignOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "enable ID --agent AGENT|--group GROUP|--all",
		Short: "Enable a registered skill for some agents, or for all",
		Long:  "Enable a registered skill.\n\n" + assignmentHelp,
		Args:  arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runFleetAssign(ctx, opts, enabling)
		}),
	}
	cmd.Flags().BoolVar(&opts.all, "all", false, "enable the skill for all agents")
	cmd.Flags().StringSliceVar(&opts.groups, "group", nil, "enable the skill for this `GROUP` of agents")
	return cmd
}

func newFleetDisable(s *session) *cobra.Command {
	opts := &assignOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "disable ID --agent AGENT|--group GROUP|--all",
		Short: "Disable a registered skill for some agents, or for all",
		Long:  "Disable a registered skill.\n\n" + assignmentHelp,
		Args:  arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runFleetAssign(ctx, opts, disabling)
		}),
	}
	cmd.Flags().BoolVar(&opts.all, "all", false, "disable the skill for all agents")
	cmd.Flags().StringSliceVar(&opts.groups, "group", nil, "disable the skill for this `GROUP` of agents")
	return cmd
}

// An assignAction is the pair of operations behind "fleet enable" or "fleet disable".
type assignAction struct {
	done   string
	to     gate.AssignmentState
	forAll *api.Route[api.AssignInput, api.Assigned]
	forOne *api.Route[api.OwnAssignInput, api.Assigned]
}

var (
	enabling  = assignAction{done: "enabled", to: gate.Enabled, forAll: api.Enable, forOne: api.EnableOwn}
	disabling = assignAction{done: "disabled", to: gate.Disabled, forAll: api.Disable, forOne: api.DisableOwn}
)

func runFleetAssign(ctx context.Context, opts *assignOptions, action assignAction) error {
	if err := opts.check(); err != nil {
		return err
	}
	if opts.all {
		in := api.AssignInput{SkillInput: api.SkillInput{ID: opts.id}, Body: &api.Assignee{}}
		asText := opts.printer(action.done, "all agents that have no assignment of their own")
		return show(ctx, opts.backend, action.forAll, in, asText)
	}

	if len(opts.agents()) > 1 || len(opts.groups) > 0 {
		return runFleetAssignMany(ctx, opts, action.to, action.done)
	}

	in := api.OwnAssignInput{Scoped: opts.scope(), ID: opts.id}
	return show(ctx, opts.backend, action.forOne, in, opts.printer(action.done, in.Agent))
}

func newFleetUnassign(s *session) *cobra.Command {
	opts := &assignOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "unassign ID --agent AGENT|--group GROUP|--all",
		Short: "Remove a skill's assignment for some agents, or for all",
		Long: `Remove an assignment. An agent that has no assignment of its own for a skill follows
its groups, or else the assignment for all agents.

` + manyAgentsHelp,
		Args: arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runFleetUnassign(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.all, "all", false, "remove the assignment for all agents")
	cmd.Flags().StringSliceVar(&opts.groups, "group", nil, "remove the assignment for this `GROUP` of agents")
	return cmd
}

func runFleetUnassign(ctx context.Context, opts *assignOptions) error {
	if err := opts.check(); err != nil {
		return err
	}
	if opts.all {
		return show(ctx, opts.backend, api.Unassign, api.SkillInput{ID: opts.id}, opts.printer("unassigned", "all"))
	}

	if len(opts.agents()) > 1 || len(opts.groups) > 0 {
		return runFleetAssignMany(ctx, opts, gate.Unassigned, "unassigned")
	}

	in := api.OwnAssignInput{Scoped: opts.scope(), ID: opts.id}
	return show(ctx, opts.backend, api.UnassignOwn, in, opts.printer("unassigned", in.Agent+", which now follows its groups, or all"))
}

func runFleetAssignMany(ctx context.Context, opts *assignOptions, to gate.AssignmentState, done string) error {
	const mostNamed = 10

	request := api.AssignManyRequest{Skill: opts.id, Groups: opts.groups, To: to}
	if opts.given("agent") {
		request.Agents = opts.agents()
	}
	in := api.AssignManyInput{Body: request}
	return show(ctx, opts.backend, api.AssignMany, in, func(out *output, assigned api.AssignedMany) {
		out.line(bold(opts.id+": "), green(done), plain(" for "+text.ShortList(assigned.Assignees(), mostNamed)))
		printUndoHint(out, assigned.History)
		if len(assigned.Exceptions) > 0 {
			out.warn("an assignment of their own, or of another group, overrides this for " +
				text.ShortList(assigned.Exceptions, mostNamed))
		}
		if len(assigned.StillLoading) > 0 {
			out.warn("another skill of that name still loads for " + text.ShortList(assigned.StillLoading, mostNamed))
		}
	})
}

func (opts *assignOptions) check() error {
	if opts.all == (opts.given("agent") || opts.given("group")) {
		return usagef("give either --all, or else --agent or --group")
	}
	if opts.given("group") && len(opts.groups) == 0 {
		return usagef("--group needs a group's name")
	}
	for _, group := range opts.groups {
		if err := gate.CheckGroup(group); err != nil {
			return usageError{err}
		}
	}
	return nil
}

// printer returns a function that says what was done with the skill, and for whom.
func (opts *assignOptions) printer(done, whom string) func(*output, api.Assigned) {
	return func(out *output, assigned api.Assigned) {
		out.line(bold(opts.id+": "), green(done), plain(" for "+whom))
		printUndoHint(out, assigned.History)
	}
}
