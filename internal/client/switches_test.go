package client

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func changeMark(t *testing.T, c *Client, path string, change *MarkChange) string {
	t.Helper()
	edit, err := c.EditMarks(SwitchFile{Path: path}, []*MarkChange{change})
	testkit.Must(t, err)
	testkit.Must(t, edit.Apply())

	content, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(content)
}

func TestAMarkThatIsTakenBackLeavesTheFileAsItWas(t *testing.T) {
	tests := map[string]struct {
		client *Client
		src    string
	}{
		"other settings":     {claudeCode, "{\n    \"model\": \"opus\" // mine\n}\n"},
		"another value":      {claudeCode, `{"skillOverrides": {"deploy": "name-only", "a": "off"}}`},
		"no list":            {geminiCLI, "{\n  \"theme\": \"dark\"\n}\n"},
		"a list on a line":   {geminiCLI, `{"skills": {"disabled": ["a", "b"], "enabled": true}}`},
		"a commented list":   {geminiCLI, "{\"skills\": {\"disabled\": [\n  \"a\", // slow\n]}}\n"},
		"an empty file":      {codex, ""},
		"other tables":       {codex, "# mine\nmodel = \"o3\"\n\n[skills]\nx = 1\n\n[tui]\ny = 2\n"},
		"a rule that is on":  {codex, "[[skills.config]]\nname = \"deploy\"\nenabled = true\n"},
		"a rule for another": {codex, "[[skills.config]] # slow\nname = \"a\"\nenabled = false\n"},
	}
	for name, test := range tests {
		for _, src := range []string{test.src, "\ufeff" + strings.ReplaceAll(test.src, "\n", "\r\n")} {
			places := Places{UserHome: t.TempDir()}
			path := test.client.Path(places, test.client.switching.user)
			testkit.Write(t, filepath.Dir(path), testkit.Files{filepath.Base(path): src})

			change := &MarkChange{Mark: Mark{Name: "deploy", Value: Off}}
			marked := changeMark(t, test.client, path, change)
			if test.client.ReadMarks(places).TurnOff(Copy{Folder: "deploy", Declared: "deploy"}) != path {
				t.Errorf("%s: the skill is still on in %q", name, marked)
			}

			change.TakeBack = true
			if got := changeMark(t, test.client, path, change); got != src {
				t.Errorf("%s: got %q, want %q", name, got, src)
			}
		}
	}
}

func TestSettingsOfAnotherShapeGetNoMark(t *testing.T) {
	tests := map[string]*Client{
		`{"skillOverrides": []}`:                             claudeCode,
		`{"skills": {"disabled": "a"}}`:                      geminiCLI,
		`skills.config = [{name = "a", enabled = false}]`:    codex,
		`skills = {config = [{name = "a", enabled = true}]}`: codex,
		`model = `: codex,
	}
	for src, c := range tests {
		path := filepath.Join(testkit.Dir(t, testkit.Files{"settings": src}), "settings")
		_, err := c.EditMarks(SwitchFile{Path: path}, []*MarkChange{{Mark: Mark{Name: "deploy", Value: Off}}})
		if err == nil {
			t.Errorf("%s was edited", src)
		}
	}
}
