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
)

func newAgent(s *session) *cobra.Command {
	list := s.run(func(ctx context.Context, _ []string) error { return printAgents(ctx, s, "") })
	cmd := &cobra.Command{Use: "agent", Short: "Add agents, and turn their tools on", Args: arity(0, 0), RunE: list}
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
	var tools []string
	cmd := &cobra.Command{Use: verb + " ID", Short: short, Example: "  knack agent " + verb + " ops --tools manage_skill", Args: arity(1, 1)}
	cmd.RunE = s.run(func(ctx context.Context, args []string) error {
		agent, exists, db, err := findAgent(ctx, s, args[0])
		switch {
		case err != nil:
			return err
		case exists && verb == "add":
			return fmt.Errorf("the agent %s exists; change it with: knack agent set %[1]s", agent.ID)
		case !exists && verb == "set":
			return fmt.Errorf("there is no agent %s; add it with: knack agent add %[1]s", agent.ID)
		case cmd.Flags().Changed("tools"):
			if agent.Tools, err = app.CheckTools(tools); err != nil {
				return usageError{err}
			}
		}
		if err := db.PutAgent(ctx, agent); err != nil {
			return err
		}
		return printAgents(ctx, s, agent.ID)
	})
	cmd.Flags().StringSliceVar(&tools, "tools", nil, "turn on exactly these `TOOLS`, besides the standard ones")
	return cmd
}

func findAgent(ctx context.Context, s *session, id string) (agent store.Agent, exists bool, db *store.Store, err error) {
	if err := app.CheckAgent(id); err != nil {
		return agent, false, nil, usageError{err}
	}
	a, err := s.open()
	if err == nil {
		db, err = a.Store(ctx)
	}
	if err != nil {
		return agent, false, nil, err
	}
	agents, err := a.Agents(ctx)
	if i := slices.IndexFunc(agents, func(a store.Agent) bool { return a.ID == id }); i >= 0 {
		return agents[i], true, db, err
	}
	return store.Agent{ID: id}, false, db, err
}

func removeAgent(ctx context.Context, s *session, id string) error {
	_, exists, db, err := findAgent(ctx, s, id)
	switch {
	case err != nil:
		return err
	case !exists:
		return fmt.Errorf("there is no agent %s; 'knack agent list' shows them", id)
	case id == app.DefaultAgent:
		return fmt.Errorf("the agent %s always exists", id)
	}
	if err := db.RemoveAgent(ctx, id); err != nil {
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
		rows[i] = skillRow{name: agent.ID, description: strings.Join(append([]string{"the standard tools"}, agent.Tools...), ", ")}
	}
	printRows(s.output, rows)
	return nil
}
