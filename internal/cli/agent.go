package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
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
		Long: `Remove an agent's settings, tokens, assignments and recorded turns. Its own skills, and the
files in its sandbox, are kept. On a terminal, it says what would go and asks first.`,
		Args: arity(1, 1),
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
	if err := confirmRemoval(ctx, opts.backend, agent); err != nil {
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

// confirmRemoval asks a person at a terminal. A script has named the agent, and is not asked.
func confirmRemoval(ctx context.Context, b backend, agent api.Scoped) error {
	if dialogue := b.person.dialogue(); dialogue.Yes || !dialogue.Ask {
		return nil
	}
	removal, err := call(ctx, b, api.PreviewRemoval, agent)
	if err != nil {
		return err
	}

	question := fmt.Sprintf("Remove %s, with %s, %s and %s? Its own skills are kept.", agent.Agent,
		text.Count(removal.Tokens, "token"), text.Count(removal.Assignments, "assignment"),
		text.Count(removal.Turns, "recorded turn"))
	if !b.person.confirm(ctx, question) {
		return errors.New("the agent was not removed")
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
	if len(agent.Groups) > 0 {
		facts = append(facts, "in "+api.NameGroups(agent.Groups))
	}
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
