package client

import (
	"os"
	"path/filepath"
)

// All is every client that knack can connect to. folders.txt lists many more, of which knack knows
// only the skill folders.
var All = []*Client{claudeCode, codex, cursor, geminiCLI, vsCode}

var claudeCode = &Client{
	ID:               "claude-code",
	Title:            "Claude Code",
	DescriptionLimit: 2048,
	aliases:          []string{"claude"},
	program:          "claude",

	projectDirs:   []string{".claude/skills"},
	userDirs:      []string{"~/.claude/skills"},
	plugins:       "~/.claude/plugins",
	searchesAbove: true,

	listsHeaderless: true,
	hiding:          hidesByHeader,
	listing:         &listing{budget: 8000, budgetVariable: "SLASH_COMMAND_TOOL_CHAR_BUDGET", descriptionLimit: 1536},

	switching: &switching{
		format:        overrideMap{},
		namesByFolder: true,
		user:          "~/.claude/settings.json",
		shared:        ".claude/settings.json",
		local:         ".claude/settings.local.json",
	},

	userSettings:    claudeSettings,
	projectSettings: ".mcp.json",
	serversKey:      "mcpServers",
}

var codex = &Client{
	ID:       "codex",
	Title:    "Codex",
	program:  "codex",
	ownFiles: []string{"auth.json", "sessions"},

	projectDirs:   []string{".agents/skills", ".codex/skills"},
	userDirs:      []string{"~/.agents/skills", "~/.codex/skills"},
	plugins:       "~/.codex/plugins",
	searchesAbove: true,
	findsNested:   true,

	strictRules: []string{"byte-order-mark"},
	hiding:      hidesByPolicy,
	listing:     &listing{budget: 8000, descriptionLimit: 1024, showsPath: true},

	// Codex ignores skills.config in a project's own file.
	switching: &switching{format: ruleTables{}, user: "~/.codex/config.toml"},

	userSettings:    settingsAt("~/.codex/config.toml"),
	projectSettings: ".codex/config.toml",
	serversKey:      "mcp_servers",
}

var cursor = &Client{
	ID:       "cursor",
	Title:    "Cursor",
	program:  "cursor",
	ownFiles: []string{"argv.json", "extensions"},

	projectDirs:   []string{".agents/skills", ".cursor/skills", ".claude/skills", ".codex/skills"},
	userDirs:      []string{"~/.agents/skills", "~/.cursor/skills", "~/.claude/skills", "~/.codex/skills"},
	plugins:       "~/.cursor/plugins",
	searchesAbove: true,
	findsNested:   true,

	hiding: hidesByHeader,

	userSettings:    settingsAt("~/.cursor/mcp.json"),
	projectSettings: ".cursor/mcp.json",
	serversKey:      "mcpServers",
}

var geminiCLI = &Client{
	ID:      "gemini-cli",
	Title:   "Gemini CLI",
	aliases: []string{"gemini"},
	program: "gemini",

	projectDirs: []string{".agents/skills", ".gemini/skills"},
	userDirs:    []string{"~/.agents/skills", "~/.gemini/skills"},
	plugins:     "~/.gemini/extensions",

	hiding: hidesNothing,

	switching: &switching{format: disabledList{}, user: "~/.gemini/settings.json", shared: ".gemini/settings.json"},

	userSettings:    settingsAt("~/.gemini/settings.json"),
	projectSettings: ".gemini/settings.json",
	serversKey:      "mcpServers",
}

var vsCode = &Client{
	ID:       "vscode",
	Title:    "VS Code",
	aliases:  []string{"vs-code", "code", "github-copilot"},
	program:  "code",
	ownFiles: []string{"settings.json", "globalStorage"},

	projectDirs:   []string{".agents/skills", ".github/skills", ".claude/skills"},
	userDirs:      []string{"~/.agents/skills", "~/.copilot/skills", "~/.claude/skills"},
	plugins:       "~/.copilot/installed-plugins",
	searchesAbove: true,

	hiding: hidesByHeader,

	userSettings: func(*Client, Places) string {
		dir, err := os.UserConfigDir()
		if err != nil {
			return ""
		}
		return filepath.Join(dir, "Code", "User", "mcp.json")
	},
	projectSettings: ".vscode/mcp.json",
	serversKey:      "servers",
}

func settingsAt(path string) func(*Client, Places) string {
	return func(c *Client, p Places) string { return c.Path(p, path) }
}

// claudeSettings lie in the home, beside Claude Code's folder, but move into that folder with its variable.
func claudeSettings(c *Client, p Places) string {
	return p.expand("~/.claude.json", variable{name: c.variable().name, folder: "~"})
}
