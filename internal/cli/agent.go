package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/tools"
)

func newAgent(s *session) *cobra.Command {
	list := s.run(func(ctx context.Context, _ []string) error { return printAgents(ctx, s, "") })
	cmd := &cobra.Command{Use: "agent", Short: "Add agents, and turn on their tools and learning", Args: arity(0, 0), RunE: list}
	cmd.AddCommand(
		newAgentSetter(s, "add", "Add an agent, with a folder of its own"),
		newAgentSetter(s, "set", "Change an agent; a server reads that when it starts"),
		&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List agents", Args: arity(0, 0), RunE: list},
		&cobra.Command{
			Use: "remove ID", Aliases: []string{"rm"}, Short: "Forget an agent; its skills stay on disk", Args: arity(1, 1),
			RunE: s.run(func(ctx context.Context, args []string) error { return removeAgent(ctx, s, args[0]) }),
		})
	return cmd
}

func newAgentSetter(s *session, verb, short string) *cobra.Command {
	var given store.Agent
	cmd := &cobra.Command{Use: verb + " ID", Short: short, Args: arity(1, 1), Example: "  knack agent " + verb + " ops --tools run_script --skill-learning"}
	flags := cmd.Flags()
	flags.StringSliceVar(&given.Tools, "tools", nil, "turn on exactly these `TOOLS`, besides the standard ones: "+strings.Join(tools.Optional, ", "))
	flags.BoolVar(&given.SkillLearning, "skill-learning", false, "offer to save and correct skills; =false stops that")
	flags.StringVar(&given.Authoring, "authoring", store.Ask, "the `MODE` of save_skill: ask, or auto to write its own skills unasked")
	flags.BoolVar(&given.RecordTurns, "record-turns", false, "keep its turns for 'knack distill'; =false deletes them")
	cmd.RunE = s.run(func(ctx context.Context, args []string) error {
		agent, exists, err := findAgent(ctx, s, args[0])
		switch {
		case err != nil:
			return err
		case given.Authoring != store.Ask && given.Authoring != store.Auto:
			return usagef("--authoring is ask or auto, not %.40q", given.Authoring)
		case exists && verb == "add":
			return fmt.Errorf("the agent %s exists; change it with: knack agent set %[1]s", agent.ID)
		case !exists && verb == "set":
			return fmt.Errorf("there is no agent %s; add it with: knack agent add %[1]s", agent.ID)
		case flags.Changed("tools"):
			if agent.Tools, err = app.CheckTools(given.Tools); err != nil {
				return usageError{err}
			}
		}
		takeIf(flags.Changed("skill-learning"), &agent.SkillLearning, given.SkillLearning)
		takeIf(flags.Changed("authoring"), &agent.Authoring, given.Authoring)
		takeIf(flags.Changed("record-turns"), &agent.RecordTurns, given.RecordTurns)
		if err := s.app.PutAgent(ctx, agent); err != nil {
			return err
		}
		return printAgents(ctx, s, agent.ID)
	})
	return cmd
}

func takeIf[T any](given bool, field *T, value T) {
	if given {
		*field = value
	}
}

func findAgent(ctx context.Context, s *session, id string) (agent store.Agent, exists bool, err error) {
	if err := app.CheckAgent(id); err != nil {
		return agent, false, usageError{err}
	}
	a, err := s.open()
	if err != nil {
		return agent, false, err
	}
	return a.Agent(ctx, id)
}

func removeAgent(ctx context.Context, s *session, id string) error {
	_, exists, err := findAgent(ctx, s, id)
	switch {
	case err != nil:
		return err
	case !exists:
		return fmt.Errorf("there is no agent %s; 'knack agent list' shows them", id)
	case id == app.DefaultAgent:
		return fmt.Errorf("the agent %s always exists", id)
	}
	if err := s.app.RemoveAgent(ctx, id); err != nil {
		return err
	}
	if dir := filepath.Join(s.app.Home(), "agents", id); isFolder(dir) {
		s.note("its skills are still in " + dir)
	}
	return printAgents(ctx, s, "")
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// printAgents prints one, or for "" all.
func printAgents(ctx context.Context, s *session, only string) error {
	a, err := s.open()
	if err != nil {
		return err
	}
	agents, err := a.Agents(ctx)
	agents = slices.DeleteFunc(agents, func(a store.Agent) bool { return only != "" && a.ID != only })
	switch {
	case err != nil:
		return err
	case s.json && only != "":
		return printJSON(s.output, agents[0])
	case s.json:
		return printJSON(s.output, agents)
	}
	rows := make([]skillRow, len(agents))
	for i, agent := range agents {
		rows[i] = skillRow{name: agent.ID, description: describeAgent(agent)}
	}
	printRows(s.output, rows)
	return nil
}

func describeAgent(agent store.Agent) string {
	facts := []string{strings.Join(append([]string{"the standard tools"}, agent.Tools...), ", ")}
	if agent.SkillLearning {
		facts = append(facts, "offers to learn")
	}
	if agent.Authoring == store.Auto {
		facts = append(facts, "saves without asking")
	}
	if agent.RecordTurns {
		facts = append(facts, "records turns")
	}
	return strings.Join(facts, "; ")
}
