package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/text"
)

type connectOptions struct{ project, remove, dryRun, agentGiven bool }

func newConnect(s *session) *cobra.Command {
	var opts connectOptions
	cmd := &cobra.Command{
		Use:   "connect CLIENT",
		Short: "Add knack to a coding agent's MCP settings",
		Long: "Add knack to the MCP settings of " + text.List(client.IDs(), "or") + `.
All else in that file stays as it is. The client goes on listing the skills that
it finds on disk, and knack adds only the others, so none is listed twice.`,
		Example:   "  knack connect claude-code\n  knack connect cursor --project\n  knack connect codex --remove",
		Args:      arity(1, 1),
		ValidArgs: client.IDs(),
		RunE: s.run(func(_ context.Context, args []string) error {
			s.clientID = args[0]
			return runConnect(s, opts)
		}),
	}
	cmd.PreRun = func(*cobra.Command, []string) { opts.agentGiven = cmd.Flags().Changed("agent") }
	cmd.Flags().BoolVar(&opts.project, "project", false, "change the project's settings, not your own")
	cmd.Flags().BoolVar(&opts.remove, "remove", false, "take knack out again")
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "say what would change, and write nothing")
	return cmd
}

type connection struct {
	Client  string         `json:"client"`
	Path    string         `json:"path"`
	Changed bool           `json:"changed"`
	DryRun  bool           `json:"dryRun"`
	Server  *client.Server `json:"server"` // null when removing
}

func runConnect(s *session, opts connectOptions) error {
	c, err := client.Find(s.clientID)
	if err != nil {
		return usageError{err}
	}
	a, err := s.open()
	if err != nil {
		return err
	}
	var server *client.Server
	if !opts.remove {
		server = serverFor(s, c, opts)
	}
	edit, err := c.Connect(a.Places(), opts.project, server)
	if err == nil && !opts.dryRun {
		err = edit.Apply()
	}
	if err != nil {
		return err
	}
	if s.json {
		return printJSON(s.output, connection{c.ID, edit.Path, edit.Changed(), opts.dryRun, server})
	}
	path := s.short(edit.Path)
	switch {
	case !edit.Changed() && opts.remove:
		s.linef("knack is not in %s; nothing changed.", path)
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
	return nil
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
