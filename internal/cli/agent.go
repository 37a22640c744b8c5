package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

func newAgent(s *session) *cobra.Command {
	list := s.run(func(ctx context.Context, _ []string) error { return listAgents(ctx, s) })
	cmd := &cobra.Command{Use: "agent", Short: "Add agents, and give them tools, learning and tokens", Args: arity(0, 0), RunE: list}
	cmd.AddCommand(
		newAgentSetter(s, "add", "Add an agent, with a shelf of its own"),
		newAgentSetter(s, "set", "Change an agent; 'knack mcp' reads its tools when it starts"),
		&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List agents", Args: arity(0, 0), RunE: list},
		&cobra.Command{
			Use: "remove ID", Aliases: []string{"rm", "delete"}, Short: "Forget an agent, its tokens and its assignments; its own skills stay", Args: arity(1, 1),
			RunE: s.run(func(ctx context.Context, args []string) error { return removeAgent(ctx, s, args[0]) }),
		},
		newToken(s))
	return cmd
}

func listAgents(ctx context.Context, s *session) error {
	return show(ctx, s, api.ListAgents, api.Paging{}, func(agents []store.Agent) { printAgents(s, agents...) })
}

func agentIn(arg string) (api.Scoped, error) {
	if err := catalog.CheckAgent(arg); err != nil {
		return api.Scoped{}, usageError{err}
	}
	return api.Scoped{Agent: arg}, nil
}

func newAgentSetter(s *session, verb, short string) *cobra.Command {
	var given store.Agent
	var sandbox store.Sandbox
	cmd := &cobra.Command{Use: verb + " ID", Short: short, Args: arity(1, 1)}
	flags := cmd.Flags()
	flags.StringSliceVar(&given.Tools, "tools", []string{}, "turn on exactly these `TOOLS`, besides the standard ones: "+strings.Join(tools.Optional, ", "))
	flags.BoolVar(&given.SkillLearning, "skill-learning", false, "offer to save and correct skills; =false stops that")
	flags.StringVar(&given.Authoring, "authoring", store.Ask, "the `MODE` of save_skill: ask, or auto to write its own skills unasked")
	flags.BoolVar(&given.RecordTurns, "record-turns", false, "keep its turns for 'knack distill'; =false deletes them")
	flags.StringVar(&sandbox.Backend, "sandbox", "", "the `BACKEND` that it runs on: "+strings.Join(delivery.Backends, ", "))
	flags.StringVar(&sandbox.Home, "home", "", "its home `FOLDER` there")
	flags.StringVar(&sandbox.ID, "sandbox-id", "", "the provider's `ID` of that sandbox")
	flags.StringVar(&sandbox.Mount, "mount", "", "for docker, the `PATH` of that folder in the container")
	flags.StringVar(&sandbox.Node, "node", "", "for host and docker among replicas, the `NAME` of the one that has the folder")
	flags.StringVar(&sandbox.User, "sandbox-user", "", "for e2b, the `USER` that commands run as")
	flags.StringVar(&sandbox.Dir, "sandbox-dir", "", "the `FOLDER` for skills below its home, if not sandbox.dir")
	userOnly := flags.Bool("deliver-user-only", false, "also put user-only skills in its sandbox, where the model can read them")
	cmd.RunE = s.run(func(ctx context.Context, args []string) error {
		agent, err := agentIn(args[0])
		if _, unknown := tools.CheckNames(given.Tools); unknown != nil {
			return usageError{unknown}
		} else if err != nil {
			return err
		} else if given.Authoring != store.Ask && given.Authoring != store.Auto {
			return usagef("--authoring is ask or auto, not %.40q", given.Authoring)
		}
		if sandbox.Backend != "" && !slices.Contains(delivery.Backends, sandbox.Backend) {
			return usagef("--sandbox is %s, not %.40q", text.List(delivery.Backends, "or"), sandbox.Backend)
		}
		for name := range strings.FieldsSeq("sandbox home sandbox-id mount node sandbox-user sandbox-dir") {
			if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
				return usagef("--%s cannot be empty; to clear it, set --sandbox none, and then the sandbox anew", name)
			}
		}
		var body api.Settings
		takeIf(flags.Changed("skill-learning"), &body.SkillLearning, &given.SkillLearning)
		takeIf(flags.Changed("authoring"), &body.Authoring, &given.Authoring)
		takeIf(flags.Changed("record-turns"), &body.RecordTurns, &given.RecordTurns)
		takeIf(flags.Changed("tools"), &body.Tools, &given.Tools)
		takeIf(flags.Changed("deliver-user-only"), &sandbox.UserOnly, userOnly)
		if s.server == "" && sandbox.Home != "" && delivery.IsLocal(sandbox.Backend) {
			sandbox.Home, _ = filepath.Abs(sandbox.Home) // or it is refused as missing
		}
		takeIf(sandbox != store.Sandbox{}, &body.Sandbox, &sandbox)
		asText := func(a store.Agent) { printAgents(s, a) }
		if verb == "set" && body.Tools == nil && body.Sandbox == nil { // which an owner may do
			return show(ctx, s, api.SwitchAgent, api.SwitchInput{Scoped: agent, Body: body.Switches}, asText)
		}
		return show(ctx, s, api.PutAgent, api.PutAgentInput{Scoped: agent, Only: map[string]string{"add": "create", "set": "update"}[verb], Body: &body}, asText)
	})
	return cmd
}

func takeIf[T any](given bool, field *T, value T) {
	if given {
		*field = value
	}
}

func removeAgent(ctx context.Context, s *session, id string) error {
	agent, err := agentIn(id)
	if err == nil {
		err = show(ctx, s, api.DeleteAgent, agent, func(api.OK) { s.line(span{bold, id + ": "}, span{green, "removed"}) })
	}
	if err == nil && s.app != nil {
		if dir := filepath.Join(s.app.Home(), "agents", id); isFolder(dir) {
			s.note("its skills are still in " + dir)
		}
	}
	return err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func printAgents(s *session, agents ...store.Agent) {
	rows := make([]skillRow, len(agents))
	for i, agent := range agents {
		rows[i] = skillRow{name: agent.ID, description: describeAgent(agent)}
	}
	printRows(s.output, rows)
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
	if agent.Sandbox != nil {
		facts = append(facts, "runs on "+agent.Sandbox.Backend)
	}
	return strings.Join(facts, "; ")
}
