package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

type connectOptions struct {
	backend
	open func() (*app.App, error)

	clientID                       string
	agentGiven                     bool
	project, remove, hooks, dryRun bool
}

func newConnect(s *session) *cobra.Command {
	opts := &connectOptions{backend: s.changer(), open: s.open}
	cmd := &cobra.Command{
		Use:   "connect CLIENT",
		Short: "Add knack to a coding agent's MCP settings",
		Long: "Add knack to a coding agent's MCP settings. CLIENT is one of:\n" + text.List(client.IDs(), "or") + `.

The rest of the settings file stays as it is. The coding agent goes on listing the skills
that it finds on disk, and knack adds only the others, so no skill is listed twice.

This also turns on the tool save_skill, which asks you before it saves a skill.`,
		Args:      arity(1, 1),
		ValidArgs: client.IDs(),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.clientID = args[0]
			opts.agentGiven = s.agentGiven
			return runConnect(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.project, "project", false, "change the project's settings, not your own")
	cmd.Flags().BoolVar(&opts.hooks, "hooks", false, "also add Claude Code hooks that count usage and offer to learn")
	cmd.Flags().BoolVar(&opts.remove, "remove", false, "remove knack from the settings; with --hooks, only its hooks")
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "show what would change, and change nothing")
	return cmd
}

type connection struct {
	Client  string         `json:"client"`
	Path    string         `json:"path"`
	Changed bool           `json:"changed"`
	DryRun  bool           `json:"dryRun"`
	Server  *client.Server `json:"server"`          // null when removing
	Hooks   string         `json:"hooks,omitempty"` // the file whose hooks were changed
}

// A connectPlan is what connecting changes in a client's two files.
type connectPlan struct {
	server          *client.Server // nil when removing
	settings, hooks *client.Edit
}

func runConnect(ctx context.Context, opts *connectOptions) error {
	c, err := client.Find(opts.clientID)
	if err != nil {
		return usageError{err}
	}
	if opts.hooks && !c.HasHooks() {
		return usagef("--hooks is for claude-code only")
	}
	a, err := opts.open()
	if err != nil {
		return err
	}

	plan, err := planConnection(a, c, opts)
	if err != nil {
		return err
	}
	if !opts.dryRun {
		err = plan.apply()
		if err != nil {
			return err
		}
	}

	if opts.out.json {
		err = printJSON(opts.out, plan.report(c, opts.dryRun))
	} else {
		printSettingsChange(c, opts, plan)
		printHooksChange(opts, plan.hooks)
	}
	if plan.server != nil && !opts.dryRun {
		allowSaving(ctx, a, opts, plan.settings.Changed())
	}
	return err
}

// planConnection reads both files before either is written.
func planConnection(a *app.App, c *client.Client, opts *connectOptions) (connectPlan, error) {
	plan := connectPlan{settings: &client.Edit{}, hooks: &client.Edit{}}
	if !opts.remove {
		plan.server = serverFor(a, c, opts)
	}

	var err error
	if !opts.remove || !opts.hooks {
		plan.settings, err = c.Connect(a.Folders.Places(), opts.project, plan.server)
		if err != nil {
			return plan, err
		}
	}

	switch {
	case opts.remove && c.HasHooks():
		plan.hooks, err = c.Hook(a.Folders.Places(), opts.project, nil)
	case opts.hooks:
		plan.hooks, err = c.Hook(a.Folders.Places(), opts.project, hookFor(plan.server))
	}
	return plan, err
}

// hookFor returns the hook that goes with an MCP server. The agent comes from the server's arguments
// and not from --agent, because connecting again keeps the agent that the settings already name.
func hookFor(server *client.Server) *client.Server {
	args := []string{hookCommand}
	if i := slices.Index(server.Args, "--agent"); i >= 0 && i+1 < len(server.Args) {
		args = append(args, "--agent", server.Args[i+1])
	}
	return &client.Server{Command: server.Command, Args: args, Env: server.Env}
}

func (p connectPlan) apply() error {
	err := p.settings.Apply()
	if err != nil {
		return err
	}
	return p.hooks.Apply()
}

func (p connectPlan) report(c *client.Client, dryRun bool) connection {
	report := connection{
		Client:  c.ID,
		Path:    p.settings.Path,
		Changed: p.settings.Changed() || p.hooks.Changed(),
		DryRun:  dryRun,
		Server:  p.server,
	}
	if p.hooks.Changed() {
		report.Hooks = p.hooks.Path
	}
	return report
}

func printSettingsChange(c *client.Client, opts *connectOptions, plan connectPlan) {
	out := opts.out
	path := out.short(plan.settings.Path)
	changed := plan.settings.Changed()

	switch {
	case !changed && plan.hooks.Changed():
	case !changed && opts.remove:
		out.linef("knack is not in %s; nothing changed.", cmp.Or(path, out.short(plan.hooks.Path)))
	case !changed:
		out.linef("%s is already connected in %s; nothing changed.", c.Title, path)
	case opts.dryRun && opts.remove:
		out.linef("Would remove knack from %s.", path)
	case opts.dryRun:
		command := plan.server.Command + " " + strings.Join(plan.server.Args, " ")
		out.linef("Would have %s run, by %s: %s", c.Title, path, command)
	case opts.remove:
		out.linef("Removed knack from %s.", path)
	default:
		out.linef("Connected %s in %s. Restart it to use knack's skills.", c.Title, path)
	}
}

func printHooksChange(opts *connectOptions, hooks *client.Edit) {
	out := opts.out
	path := out.short(hooks.Path)

	switch {
	case !hooks.Changed():
	case opts.dryRun:
		out.linef("Would change knack's hooks in %s.", path)
	case opts.remove:
		out.linef("Removed knack's hooks from %s.", path)
	default:
		out.linef("Added knack's hooks to %s.", path)
	}
}

// allowSaving turns on save_skill for a new connection, which works without it too.
func allowSaving(ctx context.Context, a *app.App, opts *connectOptions, isNew bool) {
	out := opts.out
	id := opts.scope().Agent

	agent, _, err := a.Agents.Get(ctx, id)
	if err != nil {
		out.warn("save_skill stays off: " + err.Error())
		return
	}

	if isNew && !slices.Contains(agent.Tools, tools.SaveSkill) {
		err := setTools(ctx, opts.backend, append(slices.Clone(agent.Tools), tools.SaveSkill))
		if err != nil {
			out.warn("save_skill stays off: " + err.Error())
		} else if !out.json && agent.Authoring == store.Ask {
			out.line(dim("It can also save skills, each after your yes."))
		}
	}

	if opts.hooks && !agent.SkillLearning && !out.json {
		out.line(dim("For offers to learn, also run: knack agent set " + id + " --skill-learning"))
	}
}

func setTools(ctx context.Context, b backend, names []string) error {
	in := api.PutAgentInput{Scoped: b.scope(), Body: &api.Settings{Tools: &names}}
	_, err := call(ctx, b, api.PutAgent, in)
	return err
}

// serverFor says how the client starts this knack.
func serverFor(a *app.App, c *client.Client, opts *connectOptions) *client.Server {
	agent := ""
	if opts.agentGiven {
		agent = opts.scope().Agent
	}
	server := c.UserServer(agent, a.Home())
	if opts.project {
		server = c.ProjectServer(agent)
	}

	if !server.CanStart() {
		opts.out.warn("knack is not on PATH, where " + c.Title + " will look for it; " +
			"install it with: go install ./cmd/knack")
	}
	return server
}
