package client

// TestFolderPrefix and some digits name the working folder of a run of 'knack test', whose loads are no usage.
const TestFolderPrefix = "knack-work-"

// WithTranscripts are the clients whose transcripts knack can read.
var WithTranscripts = []*Client{claudeCode, codex, geminiCLI, openCode}

// openCode is not in [All], since knack does not edit its settings.
var openCode = &Client{
	ID:    "opencode",
	Title: "OpenCode",

	projectDirs:   []string{".opencode/skills", ".agents/skills", ".claude/skills"},
	userDirs:      []string{"~/.config/opencode/skills", "~/.agents/skills", "~/.claude/skills"},
	searchesAbove: true,
	findsNested:   true,

	hiding: hidesNothing,
}

// TranscriptDirs returns the folders in which the client keeps its sessions. Any of them may be "".
func (c *Client) TranscriptDirs(p Places) []string {
	switch c {
	case claudeCode:
		return []string{c.Path(p, "~/.claude/projects")}
	case codex:
		return []string{c.Path(p, "~/.codex/sessions"), c.Path(p, "~/.codex/archived_sessions")}
	case geminiCLI:
		return []string{c.Path(p, "~/.gemini/tmp")}
	case openCode:
		return []string{p.expand("~/.local/share/opencode", variable{name: "XDG_DATA_HOME", folder: "~/.local/share"})}
	}
	return nil
}
