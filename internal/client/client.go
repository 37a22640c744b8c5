// Package client knows the coding agents that knack connects to: where each
// keeps its skills and its MCP settings, and what it shows to its model.
package client

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A Client is one coding agent.
type Client struct {
	ID, Title string
	// DescriptionLimit is where it cuts a tool's description; 0 if it does not.
	DescriptionLimit int

	aliases     []string
	projectDirs []string              // of skills, with slashes
	userDirs    func(Places) []string // of skills
	upward      bool                  // it also looks in folders above the working one
	nested      bool                  // it finds skills more than one folder deep
	headerless  bool                  // it lists a skill that has no description
	blindTo     []string              // rules whose faults keep it from finding a header
	hiding      hiding
	listing     *listing // nil if it states no budget

	userSettings    func(Places) string
	projectSettings string
	serversKey      string
}

// Places are the folders from which a client's own are found.
type Places struct{ UserHome, WorkDir, Project string }

// home joins a path onto the user's home, or onto what a variable sets instead.
func (p Places) home(variable, folder string, rest ...string) string {
	dir := os.Getenv(variable)
	if dir == "" && p.UserHome != "" {
		dir = filepath.Join(p.UserHome, folder)
	}
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, filepath.Join(rest...))
}

func (p Places) skillsIn(folders ...string) []string {
	dirs := make([]string, len(folders))
	for i, folder := range folders {
		dirs[i] = p.home("", folder, "skills")
	}
	return dirs
}

// hiding is the spelling of user-only that a client honours.
type hiding int

const (
	hidesNothing hiding = iota
	hidesByHeader
	hidesByPolicy
)

// All is every known client.
var All = []*Client{
	{
		ID: "claude-code", Title: "Claude Code", aliases: []string{"claude"}, DescriptionLimit: 2048,
		projectDirs: []string{".claude/skills"}, upward: true, headerless: true, hiding: hidesByHeader,
		listing:         &listing{budget: 8000, variable: "SLASH_COMMAND_TOOL_CHAR_BUDGET", description: 1536},
		userDirs:        func(p Places) []string { return []string{p.home("CLAUDE_CONFIG_DIR", ".claude", "skills")} },
		userSettings:    func(p Places) string { return p.home("CLAUDE_CONFIG_DIR", "", ".claude.json") },
		projectSettings: ".mcp.json", serversKey: "mcpServers",
	},
	{
		ID: "codex", Title: "Codex",
		projectDirs: []string{".agents/skills", ".codex/skills"}, upward: true, nested: true, hiding: hidesByPolicy,
		blindTo: []string{"byte-order-mark"},
		listing: &listing{budget: 8000, description: 1024, withPath: true},
		userDirs: func(p Places) []string {
			return append(p.skillsIn(".agents"), p.home("CODEX_HOME", ".codex", "skills"))
		},
		userSettings:    func(p Places) string { return p.home("CODEX_HOME", ".codex", "config.toml") },
		projectSettings: ".codex/config.toml", serversKey: "mcp_servers",
	},
	{
		ID: "cursor", Title: "Cursor",
		projectDirs: []string{".agents/skills", ".cursor/skills", ".claude/skills", ".codex/skills"},
		upward:      true, nested: true, hiding: hidesByHeader,
		userDirs:        func(p Places) []string { return p.skillsIn(".agents", ".cursor", ".claude", ".codex") },
		userSettings:    func(p Places) string { return p.home("", ".cursor", "mcp.json") },
		projectSettings: ".cursor/mcp.json", serversKey: "mcpServers",
	},
	{
		ID: "gemini-cli", Title: "Gemini CLI", aliases: []string{"gemini"},
		projectDirs: []string{".agents/skills", ".gemini/skills"},
		userDirs: func(p Places) []string {
			return []string{p.home("GEMINI_CLI_HOME", "", ".agents", "skills"), p.home("GEMINI_CLI_HOME", "", ".gemini", "skills")}
		},
		userSettings:    func(p Places) string { return p.home("GEMINI_CLI_HOME", "", ".gemini", "settings.json") },
		projectSettings: ".gemini/settings.json", serversKey: "mcpServers",
	},
	{
		ID: "vscode", Title: "VS Code", aliases: []string{"vs-code", "code", "github-copilot"},
		projectDirs: []string{".agents/skills", ".github/skills", ".claude/skills"}, upward: true, hiding: hidesByHeader,
		userDirs: func(p Places) []string { return p.skillsIn(".agents", ".copilot", ".claude") },
		userSettings: func(Places) string {
			dir, err := os.UserConfigDir()
			if err != nil {
				return ""
			}
			return filepath.Join(dir, "Code", "User", "mcp.json")
		},
		projectSettings: ".vscode/mcp.json", serversKey: "servers",
	},
}

// IDs lists the clients' ids.
func IDs() []string {
	ids := make([]string, len(All))
	for i, c := range All {
		ids[i] = c.ID
	}
	return ids
}

// Find returns a client by any spelling of its id or of another name for it.
func Find(id string) (*Client, error) {
	slug := skill.Slug(id)
	for _, c := range All {
		if c.ID == slug || slices.Contains(c.aliases, slug) {
			return c, nil
		}
	}
	return nil, fmt.Errorf("unknown client %.40q; choose %s", id, text.List(IDs(), "or"))
}

// SkillDirs returns the folders in which the client looks for skills.
func (c *Client) SkillDirs(p Places) []string {
	dirs := c.userDirs(p)
	top := p.WorkDir
	if c.upward {
		top = cmp.Or(p.Project, top)
	}
	for dir := p.WorkDir; dir != ""; dir = filepath.Dir(dir) {
		for _, rel := range c.projectDirs {
			dirs = append(dirs, filepath.Join(dir, filepath.FromSlash(rel)))
		}
		if len(dir) <= len(top) {
			break
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// AllSkillDirs returns the folders of every client, each once.
func AllSkillDirs(p Places) []string {
	var dirs []string
	for _, c := range All {
		dirs = append(dirs, c.SkillDirs(p)...)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// Lists reports whether the client shows its model a skill in one of its folders.
// It is stricter than knack, and what it passes over knack must still offer.
func (c *Client) Lists(e *shelf.Entry) bool {
	if e.UserOnly || e.Entry != layout.Entry || e.Depth() != 1 && !c.nested {
		return false
	}
	return c.headerless || !e.Summarized && !slices.ContainsFunc(e.Warnings, func(f skill.Finding) bool {
		return slices.Contains(hideHeaders, f.Rule) || slices.Contains(c.blindTo, f.Rule)
	})
}

// hideHeaders are the faults behind which only knack finds a header.
var hideHeaders = []string{"encoding", "line-ends", "header-position", "header-unclosed", "key-case"}

// A Gap is some clients that will show a user-only skill to their model.
type Gap struct{ Message, Remedy string }

// HidingGaps names the clients that ignore the way in which a skill is hidden.
func HidingGaps(s *skill.Skill) []Gap {
	header, _ := yamldoc.Parse(string(s.Header())) // JSON is YAML
	byHeader, _ := header.Get("disable-model-invocation").Bool()
	data, _ := s.ReadFile(layout.Policy) // no file, no policy
	policy, _ := yamldoc.Parse(string(data))
	allowed, said := policy.Get("policy", "allow_implicit_invocation").Bool()

	var gaps []Gap
	for _, way := range []struct {
		hiding  hiding
		present bool
		remedy  string
	}{
		{hidesByHeader, byHeader, `add "disable-model-invocation: true" to the header`},
		{hidesByPolicy, said && !allowed, `put "policy: {allow_implicit_invocation: false}" in ` + layout.Policy},
		{hidesNothing, false, "keep the skill in knack's library folder, which no client reads"},
	} {
		var titles []string
		for _, c := range All {
			if c.hiding == way.hiding && !way.present {
				titles = append(titles, c.Title)
			}
		}
		if titles != nil {
			gaps = append(gaps, Gap{"reading this folder directly, " + text.List(titles, "and") + " would still show it to the model", way.remedy})
		}
	}
	return gaps
}

func isTOML(path string) bool { return strings.HasSuffix(path, ".toml") }
