package cli

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

type connectOptions struct{ project, remove, hooks, dryRun, agentGiven bool }

func newConnect(s *session) *cobra.Command {
	var opts connectOptions
	cmd := &cobra.Command{
		Use:   "connect CLIENT",
		Short: "Add knack to a coding agent's MCP settings",
		Long: "Add knack to the MCP settings of " + text.List(client.IDs(), "or") + `.
All else in that file stays as it is. The client goes on listing the skills that
it finds on disk, and knack adds only the others, so none is listed twice.
It also turns on the agent's save_skill, which asks you before it writes.`,
		Args:      arity(1, 1),
		ValidArgs: client.IDs(),
		RunE: s.run(func(ctx context.Context, args []string) error {
			s.clientID = args[0]
			return runConnect(ctx, s, opts)
		}),
	}
	cmd.PreRun = func(*cobra.Command, []string) { opts.agentGiven = cmd.Flags().Changed("agent") }
	cmd.Flags().BoolVar(&opts.project, "project", false, "change the project's settings, not your own")
	cmd.Flags().BoolVar(&opts.hooks, "hooks", false, "also have Claude Code run 'knack hook', for usage and offers to learn")
	cmd.Flags().BoolVar(&opts.remove, "remove", false, "take knack out again; with --hooks, only its hooks")
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "say what would change, and write nothing")
	return cmd
}

type connection struct {
	Client  string         `json:"client"`
	Path    string         `json:"path"`
	Changed bool           `json:"changed"`
	DryRun  bool           `json:"dryRun"`
	Server  *client.Server `json:"server"`          // null when removing
	Hooks   string         `json:"hooks,omitempty"` // the file whose hooks it changed
}

func runConnect(ctx context.Context, s *session, opts connectOptions) error {
	c, err := client.Find(s.clientID)
	if err != nil {
		return usageError{err}
	}
	if opts.hooks && !c.HasHooks() {
		return usagef("--hooks is for claude-code only")
	}
	if _, err := s.open(); err != nil {
		return err
	}
	var server *client.Server
	if !opts.remove {
		server = serverFor(s, c, opts)
	}
	edit, hooks, err := planConnection(s, c, opts, server)
	if err == nil && !opts.dryRun {
		if err = edit.Apply(); err == nil {
			err = hooks.Apply()
		}
	}
	if err != nil {
		return err
	}
	report := connection{c.ID, edit.Path, edit.Changed() || hooks.Changed(), opts.dryRun, server, ""}
	takeIf(hooks.Changed(), &report.Hooks, hooks.Path)
	if s.json {
		err = printJSON(s.output, report)
	} else {
		printConnection(s, c, opts, edit, hooks, server)
	}
	if server != nil && !opts.dryRun {
		allowSaving(ctx, s, opts, edit.Changed())
	}
	return err
}

// planConnection reads both files before either is written.
func planConnection(s *session, c *client.Client, opts connectOptions, server *client.Server) (edit, hooks *client.Edit, err error) {
	places, edit, hooks := s.app.Places(), &client.Edit{}, &client.Edit{}
	if !opts.remove || !opts.hooks {
		if edit, err = c.Connect(places, opts.project, server); err != nil {
			return nil, nil, err
		}
	}
	if opts.remove && c.HasHooks() {
		hooks, err = c.Hook(places, opts.project, nil)
	} else if opts.hooks {
		command := &client.Server{Command: server.Command, Args: []string{hookCommand}, Env: server.Env}
		if i := slices.Index(server.Args, "--agent"); i >= 0 && i+1 < len(server.Args) {
			command.Args = append(command.Args, server.Args[i:i+2]...)
		}
		hooks, err = c.Hook(places, opts.project, command)
	}
	return edit, hooks, err
}

func printConnection(s *session, c *client.Client, opts connectOptions, edit, hooks *client.Edit, server *client.Server) {
	path := s.short(edit.Path)
	switch {
	case !edit.Changed() && hooks.Changed():
	case !edit.Changed() && opts.remove:
		s.linef("knack is not in %s; nothing changed.", cmp.Or(path, s.short(hooks.Path)))
	case !edit.Changed():
		s.linef("%s is already connected in %s; nothing changed.", c.Title, path)
	case opts.dryRun && opts.remove:
		s.linef("Would remove knack from %s.", path)
	case opts.dryRun:
		s.linef("Would have %s run, by %s: %s %s", c.Title, path, server.Command, strings.Join(server.Args, " "))
	case opts.remove:
		s.linef("Removed knack from %s.", path)
	default:
		s.linef("Connected %s in %s. Restart it to use knack's skills.", c.Title, path)
	}
	switch path = s.short(hooks.Path); {
	case !hooks.Changed():
	case opts.dryRun:
		s.linef("Would change knack's hooks in %s.", path)
	case opts.remove:
		s.linef("Removed knack's hooks from %s.", path)
	default:
		s.linef("Added knack's hooks to %s.", path)
	}
}

// allowSaving turns on save_skill for a new connection, which works without it too.
func allowSaving(ctx context.Context, s *session, opts connectOptions, isNew bool) {
	agent, _, err := s.app.Agent(ctx, s.agent)
	if err == nil && isNew && !slices.Contains(agent.Tools, tools.SaveSkill) {
		withSaving := append(slices.Clone(agent.Tools), tools.SaveSkill)
		_, err = s.app.SetAgent(ctx, gate.Person(), s.agent, gate.AgentSettings{Tools: &withSaving})
		if err == nil && !s.json && agent.Authoring == store.Ask {
			s.line(span{dim, "It can also save skills, each after your yes."})
		}
	}
	if err != nil {
		s.warn("save_skill stays off: " + err.Error())
	}
	if opts.hooks && !agent.SkillLearning && !s.json {
		s.line(span{dim, "For offers to learn, also run: knack agent set " + s.agent + " --skill-learning"})
	}
}

// serverFor says how to start this knack. A project's settings are shared, so
// they get no path of this machine.
func serverFor(s *session, c *client.Client, opts connectOptions) *client.Server {
	server := &client.Server{Command: "knack", Args: []string{"mcp", "--client", c.ID}}
	if opts.agentGiven {
		server.Args = append(server.Args, "--agent", s.agent)
	}
	if !opts.project {
		server.Command = executable()
		if os.Getenv("KNACK_HOME") != "" { // clients pass on few variables
			server.Env = map[string]string{"KNACK_HOME": s.app.Home()}
		}
	}
	if _, err := exec.LookPath("knack"); err != nil && server.Command == "knack" {
		s.warn("knack is not on PATH, where " + c.Title + " will look for it; install it with: go install ./cmd/knack")
	}
	return server
}

// executable returns a full path, since a desktop program's PATH is not the
// shell's. A link on PATH outlives upgrades, and what go run builds does not last.
func executable() string {
	self, err := os.Executable()
	if err != nil || strings.Contains(self, string(filepath.Separator)+"go-build") {
		return "knack"
	}
	if onPath, err := exec.LookPath("knack"); err == nil && filepath.IsAbs(onPath) {
		a, _ := os.Stat(onPath)
		if b, _ := os.Stat(self); os.SameFile(a, b) {
			return onPath
		}
	}
	return self
}
