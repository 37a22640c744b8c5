package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
)

func newAgent(s *session) *cobra.Command {
	list := newAgentList(s)
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Manage agents and their tools, sandboxes and tokens",
		Args:  arity(0, 0),
		RunE:  list.RunE,
	}
	cmd.AddCommand(newAgentAdd(s), newAgentSet(s), list, newAgentRemove(s), newToken(s))
	return cmd
}

func newAgentList(s *session) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List agents",
		Args:    arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runAgentList(ctx, s.backend())
		}),
	}
}

func runAgentList(ctx context.Context, b backend) error {
	return show(ctx, b, api.ListAgents, api.Paging{}, printAgents)
}

type agentRemoveOptions struct {
	backend
	id string
}

func newAgentRemove(s *session) *cobra.Command {
	opts := &agentRemoveOptions{backend: s.backend()}
	return &cobra.Command{
		Use:     "remove ID",
		Aliases: []string{"rm", "delete"},
		Short:   "Remove an agent, its tokens and its assignments, but keep its skills",
		Args:    arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runAgentRemove(ctx, opts)
		}),
	}
}

func runAgentRemove(ctx context.Context, opts *agentRemoveOptions) error {
	agent, err := parseAgent(opts.id)
	if err != nil {
		return err
	}
	err = show(ctx, opts.backend, api.DeleteAgent, agent, func(out *output, _ api.OK) {
		out.line(bold(opts.id+": "), green("removed"))
	})
	if err != nil {
		return err
	}

	if a := opts.opened(); a != nil {
		dir := filepath.Join(a.Home(), "agents", opts.id)
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			opts.out.note("its skills are still in " + dir)
		}
	}
	return nil
}

func printAgent(out *output, agent store.Agent) {
	printAgents(out, []store.Agent{agent})
}

func printAgents(out *output, agents []store.Agent) {
	rows := make([]skillRow, len(agents))
	for i, agent := range agents {
		rows[i] = skillRow{name: agent.ID, description: describeAgent(agent)}
	}
	printRows(out, rows)
}

func describeAgent(agent store.Agent) string {
	toolNames := append([]string{"the standard tools"}, agent.Tools...)
	facts := []string{strings.Join(toolNames, ", ")}
	if agent.SkillLearning {
		facts = append(facts, "offers to learn")
	}
	if agent.Authoring == store.Auto {
		facts = append(facts, "saves without asking")
	}
	if agent.RecordTurns {
		facts = append(facts, "records turns")
	}
	if agent.Sandbox != nil {
		facts = append(facts, "runs on "+agent.Sandbox.Backend)
	}
	return strings.Join(facts, "; ")
}
