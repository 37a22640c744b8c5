package client

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ProjectServer says how the client starts knack in a project's settings. Those are shared, so they get
// no path of this machine. The agent is "" for the default one.
func (c *Client) ProjectServer(agent string) *Server {
	args := []string{"mcp", "--client", c.ID}
	if agent != "" {
		args = append(args, "--agent", agent)
	}
	return &Server{Command: "knack", Args: args}
}

// UserServer is ProjectServer for the user's own settings, which name this very program and its home.
func (c *Client) UserServer(agent, home string) *Server {
	server := c.ProjectServer(agent)
	server.Command = executable()
	if os.Getenv("KNACK_HOME") != "" { // clients pass on few variables
		server.Env = map[string]string{"KNACK_HOME": home}
	}
	return server
}

// CanStart reports whether the server's command has a path, or is on PATH.
func (s *Server) CanStart() bool {
	_, err := exec.LookPath(s.Command)
	return err == nil
}

// executable returns a full path, since a desktop program's PATH is not the
// shell's. A link on PATH outlives upgrades, and what go run builds does not last.
func executable() string {
	self, err := os.Executable()
	if err != nil || strings.Contains(self, string(filepath.Separator)+"go-build") {
		return "knack"
	}
	onPath, err := exec.LookPath("knack")
	if err != nil || !filepath.IsAbs(onPath) {
		return self
	}

	// A file that cannot be read has no FileInfo, and is then the same as no other.
	found, _ := os.Stat(onPath)
	running, _ := os.Stat(self)
	if os.SameFile(found, running) {
		return onPath
	}
	return self
}
