package client

import (
	"os"
	"path/filepath"
	"strings"
)

// Places are the folders from which a client's own folders are found. Any of them may be "".
type Places struct {
	UserHome string
	WorkDir  string
	Project  string // the root of the project that WorkDir is in
}

// A variable is an environment variable that moves a client's folder. The zero value moves nothing.
type variable struct {
	name   string
	folder string // as in "~/.claude", or "~" if the variable stands for the user's home
}

// expand returns the full path of one that starts with "~/", which is where a variable says if that is set.
// The result is "" if the folder is unknown, or is not absolute.
func (p Places) expand(path string, moved variable) string {
	top := p.UserHome
	rest := strings.TrimPrefix(path, "~")

	below, isBelow := strings.CutPrefix(path+"/", moved.folder+"/")
	if value := os.Getenv(moved.name); value != "" && isBelow {
		top = value
		rest = below
	}
	if !filepath.IsAbs(top) {
		return ""
	}
	return filepath.Join(top, filepath.FromSlash(rest))
}

// Path returns the full path of one that starts with "~/" as the client finds it, or "" if that is unknown.
func (c *Client) Path(p Places, path string) string { return p.expand(path, c.variable()) }

// variable returns the variable in the client's row of the table.
func (c *Client) variable() variable {
	for _, row := range builtInTable() {
		if c.HasID(row.ID) {
			return row.variable
		}
	}
	return variable{}
}

// UserSkillDirs returns the folders in which the client looks for the user's own skills.
func (c *Client) UserSkillDirs(p Places) []string {
	var dirs []string
	for _, path := range c.userDirs {
		if dir := c.Path(p, path); dir != "" {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// ClaudeSkills returns the folder of the user's skills for Claude Code, which knack reads too.
func (p Places) ClaudeSkills() string { return claudeCode.Path(p, claudeCode.userDirs[0]) }

// PluginDir returns the folder in which the client keeps its plugins, or "" if that is unknown.
func (c *Client) PluginDir(p Places) string { return c.Path(p, c.plugins) }
