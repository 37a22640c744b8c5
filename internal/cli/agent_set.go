package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

// agentOptions are the options of "agent add" and "agent set".
type agentOptions struct {
	backend
	id    string
	isNew bool

	tools           []string
	groups          []string
	skillLearning   bool
	authoring       string
	recordTurns     bool
	sandbox         store.Sandbox
	deliverUserOnly bool
}

func newAgentAdd(s *session) *cobra.Command {
	opts := &agentOptions{backend: s.backend(), isNew: true}
	return opts.addFlags(&cobra.Command{
		Use:   "add ID",
		Short: "Add an agent, with its own folder of skills",
		Args:  arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runAgentSet(ctx, opts)
		}),
	})
}

func newAgentSet(s *session) *cobra.Command {
	opts := &agentOptions{backend: s.backend()}
	return opts.addFlags(&cobra.Command{
		Use:   "set ID",
		Short: "Change an agent's settings",
		Long: `Change the settings that you give, and keep the others. A running 'knack mcp'
must be restarted to see a change to the agent's tools.`,
		Args: arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runAgentSet(ctx, opts)
		}),
	})
}

func (opts *agentOptions) addFlags(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.tools, "tools", []string{},
		"turn on exactly these optional `TOOLS`: "+strings.Join(tools.Optional, ", "))
	flags.StringSliceVar(&opts.groups, "groups", []string{},
		"put the agent in exactly these `GROUPS`; an empty value takes it out of all")
	flags.BoolVar(&opts.skillLearning, "skill-learning", false,
		"have the agent offer to save and correct skills; =false turns this off")
	flags.StringVar(&opts.authoring, "authoring", store.Ask,
		"the `MODE` of save_skill: ask, or auto to save the agent's own skills without asking")
	flags.BoolVar(&opts.recordTurns, "record-turns", false,
		"record the agent's turns for 'knack distill'; =false deletes them")

	flags.StringVar(&opts.sandbox.Backend, "sandbox", "",
		"the `BACKEND` that the agent runs on: "+strings.Join(delivery.Backends, ", "))
	flags.StringVar(&opts.sandbox.Home, "home", "", "the agent's home `FOLDER` in its sandbox")
	flags.StringVar(&opts.sandbox.ID, "sandbox-id", "", "the sandbox's `ID` at its provider")
	flags.StringVar(&opts.sandbox.Mount, "mount", "", "for docker, the `PATH` of the home folder in the container")
	flags.StringVar(&opts.sandbox.Node, "node", "",
		"for host and docker, the `NAME` of the gateway replica that has the home folder")
	flags.StringVar(&opts.sandbox.User, "sandbox-user", "", "for e2b, the `USER` that commands run as")
	flags.StringVar(&opts.sandbox.Dir, "sandbox-dir", "",
		"the `FOLDER` for skills below the home folder, instead of the setting sandbox.dir")
	flags.BoolVar(&opts.deliverUserOnly, "deliver-user-only", false,
		"also put user-only skills in the sandbox, where the model can read them")
	return cmd
}

func runAgentSet(ctx context.Context, opts *agentOptions) error {
	agent, err := parseAgent(opts.id)
	if err != nil {
		return err
	}
	if err := opts.check(); err != nil {
		return err
	}
	client, err := opts.client()
	if err != nil {
		return err
	}

	sandbox := &opts.sandbox
	if client.URL == "" && sandbox.Home != "" && delivery.IsLocal(sandbox.Backend) {
		sandbox.Home, err = filepath.Abs(sandbox.Home)
		if err != nil {
			return fmt.Errorf("cannot find the folder of --home: %w", err)
		}
	}
	settings := opts.settings()

	// An agent's owner may change its switches, but only an admin its tools, sandbox and groups.
	if !opts.isNew && settings.Tools == nil && settings.Sandbox == nil && settings.Groups == nil {
		in := api.SwitchInput{Scoped: agent, Body: settings.Switches}
		return show(ctx, opts.backend, api.SwitchAgent, in, printChangedAgent)
	}

	in := api.PutAgentInput{Scoped: agent, Only: "update", Body: &settings}
	if opts.isNew {
		in.Only = "create"
	}
	return show(ctx, opts.backend, api.PutAgent, in, printChangedAgent)
}

func printChangedAgent(out *output, changed gate.ChangedAgent) {
	printAgent(out, changed.Agent)
	printUndoHint(out, changed.History)
}

func (opts *agentOptions) check() error {
	if _, err := tools.CheckNames(opts.tools); err != nil {
		return usageError{err}
	}
	if err := gate.CheckGroups(opts.groups); err != nil {
		return usageError{err}
	}
	if opts.authoring != store.Ask && opts.authoring != store.Auto {
		return usagef("--authoring is ask or auto, not %.40q", opts.authoring)
	}
	sandbox := opts.sandbox
	if sandbox.Backend != "" && !slices.Contains(delivery.Backends, sandbox.Backend) {
		return usagef("--sandbox is %s, not %.40q", text.List(delivery.Backends, "or"), sandbox.Backend)
	}

	// In a request, an empty field means "keep the old value".
	fields := []struct{ flag, value string }{
		{"sandbox", sandbox.Backend},
		{"home", sandbox.Home},
		{"sandbox-id", sandbox.ID},
		{"mount", sandbox.Mount},
		{"node", sandbox.Node},
		{"sandbox-user", sandbox.User},
		{"sandbox-dir", sandbox.Dir},
	}
	for _, field := range fields {
		if opts.given(field.flag) && field.value == "" {
			return usagef("--%s cannot be empty; to clear it, set --sandbox none, and then set the sandbox again",
				field.flag)
		}
	}
	return nil
}

// settings holds only the flags that were given, so that the agent keeps its other settings.
func (opts *agentOptions) settings() api.Settings {
	var settings api.Settings
	if opts.given("skill-learning") {
		settings.SkillLearning = &opts.skillLearning
	}
	if opts.given("authoring") {
		settings.Authoring = &opts.authoring
	}
	if opts.given("record-turns") {
		settings.RecordTurns = &opts.recordTurns
	}
	if opts.given("tools") {
		settings.Tools = &opts.tools
	}
	if opts.given("groups") {
		settings.Groups = &opts.groups
	}

	sandbox := opts.sandbox
	if opts.given("deliver-user-only") {
		sandbox.UserOnly = &opts.deliverUserOnly
	}
	if sandbox != (store.Sandbox{}) {
		settings.Sandbox = &sandbox
	}
	return settings
}
