package client

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestAClientReadsWhereItIsLinked(t *testing.T) {
	table, err := parseFolders(nil, builtInFolders)
	if err != nil {
		t.Fatal(err)
	}
	places := Places{UserHome: t.TempDir()}
	for _, row := range table {
		if row.variable.name != "" {
			t.Setenv(row.variable.name, filepath.Join(places.UserHome, row.variable.name))
		}
	}

	for _, c := range All {
		row, err := FindFolders(table, c.ID)
		if err != nil {
			t.Fatal(err)
		}
		if linked, read := row.SkillDir(places, ""), c.UserSkillDirs(places); !slices.Contains(read, linked) {
			t.Errorf("%s is linked in %s, and reads %v", c.Title, linked, read)
		}
	}

	for got, want := range map[string]string{
		places.ClaudeSkills():                 "CLAUDE_CONFIG_DIR/skills",
		claudeCode.UserSettings(places):       "CLAUDE_CONFIG_DIR/.claude.json",
		codex.Path(places, "~/.codex/skills"): "CODEX_HOME/skills",
		codex.Path(places, "~/.codexes"):      ".codexes",
		geminiCLI.UserSettings(places):        "GEMINI_CLI_HOME/.gemini/settings.json",
	} {
		if got != filepath.Join(places.UserHome, want) {
			t.Errorf("got %s, want ~/%s", got, want)
		}
	}
}
