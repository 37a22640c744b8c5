// Package client holds the facts about the coding agents that knack connects to: where each keeps
// its skills and its settings, and which skills it shows to its model. The package also edits those
// settings, to add knack's MCP server and hooks.
package client

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A Client is one coding agent.
type Client struct {
	ID    string
	Title string
	// DescriptionLimit is the length at which the client cuts a tool's description, or 0 for none.
	DescriptionLimit int

	aliases  []string // other names that Find accepts
	program  string   // its command
	ownFiles []string // that it writes beside the user's MCP settings once it has run

	// Where the client looks for skills.
	projectDirs   []string // relative, with slashes
	userDirs      []string // each starts with "~/"
	plugins       string   // where it keeps its plugins, likewise
	searchesAbove bool     // it also looks in the folders above the working one, up to the project's root
	findsNested   bool     // it finds skills more than one folder deep

	// Which skills the client shows to its model.
	listsHeaderless bool     // it lists a skill that has no description
	strictRules     []string // rules, besides headerRules, whose findings keep it from reading a header
	hiding          hidingMethod
	listing         *listing // nil if it states no budget

	switching *switching // nil if no settings file turns a skill off

	// Where the client keeps its MCP servers.
	userSettings    func(*Client, Places) string
	projectSettings string // relative, with slashes
	serversKey      string // the key that holds the servers in either file
}

// IDs returns the ID of every known client.
func IDs() []string {
	ids := make([]string, len(All))
	for i, c := range All {
		ids[i] = c.ID
	}
	return ids
}

// Find returns the client with an ID or alias, in any letter case or spacing.
func Find(id string) (*Client, error) {
	slug := skill.Slug(id)
	for _, c := range All {
		if c.HasID(slug) {
			return c, nil
		}
	}
	return nil, fmt.Errorf("unknown client %.40q; choose %s", id, text.List(IDs(), "or"))
}

// HasID reports whether a slug is the client's ID, or one of its aliases.
func (c *Client) HasID(id string) bool { return c.ID == id || slices.Contains(c.aliases, id) }

// IsInstalled reports whether the client's program is on PATH, or the user has settings for it. The second finds
// a desktop program too. A skills folder says nothing, since installers make those for any client.
func (c *Client) IsInstalled(p Places) bool {
	if _, err := exec.LookPath(c.program); err == nil {
		return true
	}
	settings := c.UserSettings(p)
	if settings == "" {
		return false
	}

	beside := append([]string{filepath.Base(settings)}, c.ownFiles...)
	return slices.ContainsFunc(beside, func(name string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(settings), name))
		return err == nil
	})
}

// SkillDirs returns the folders in which the client looks for skills.
func (c *Client) SkillDirs(p Places) []string {
	top := p.WorkDir
	if c.searchesAbove && p.Project != "" {
		top = p.Project
	}

	dirs := c.UserSkillDirs(p)
	for dir := p.WorkDir; dir != ""; dir = filepath.Dir(dir) {
		for _, relative := range c.projectDirs {
			dirs = append(dirs, filepath.Join(dir, filepath.FromSlash(relative)))
		}
		if len(dir) <= len(top) {
			break
		}
	}
	return dirs
}

// AllSkillDirs returns the skill folders of every client, sorted and without duplicates.
func AllSkillDirs(p Places) []string {
	var dirs []string
	for _, c := range All {
		dirs = append(dirs, c.SkillDirs(p)...)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
