package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/testkit/corpus"
	"github.com/knack/knack/internal/text"
)

func output[T any](t *testing.T, cmd *exec.Cmd) (value T) {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, &stderr)
	}
	testkit.Must(t, json.Unmarshal(out, &value))
	return value
}

func TestRealSkills(t *testing.T) {
	library, want := testkit.Corpus(t)
	home := t.TempDir()
	type row struct{ Name, Description, Path string }
	for _, cache := range []string{"cold", "warm"} {
		t.Run("list, "+cache, func(t *testing.T) {
			got := map[string]row{}
			for _, r := range output[[]row](t, command(home, "knack", "list", "--json", "--dir", library)) {
				got[filepath.Base(r.Path)] = r
			}
			if len(got) != len(want) {
				t.Errorf("%d skills, want %d", len(got), len(want))
			}
			for _, w := range want {
				if g := got[w.Folder]; g.Name != w.Name || g.Description == "" || w.Description != nil && g.Description != *w.Description {
					t.Errorf("%s lists as %+v", w.Folder, g)
				}
			}
		})
	}
	t.Run("MCP Inspector", func(t *testing.T) { inspect(t, library, want[len(want)-1].Name) })
}

func TestInspectorOnTheBundledSkills(t *testing.T) {
	library, err := filepath.Abs("../../skills")
	testkit.Must(t, err)
	inspect(t, library, "web-research")
}

// inspect has the protocol's reference client see a bounded index and load a skill.
func inspect(t *testing.T, library, name string) {
	home := testkit.Dir(t, testkit.Files{".knack/library": "-> " + library})
	ask := func(args ...string) *exec.Cmd {
		return command(home, inspector(t), append([]string{"--cli", "knack", "mcp", "--method"}, args...)...)
	}
	var index string
	for _, tool := range output[mcp.ListToolsResult](t, ask("tools/list")).Tools {
		if at := strings.Index(tool.Description, "<available_skills>"); at >= 0 {
			index = tool.Description[at:]
		}
	}
	if !strings.Contains(index, "<skill name=") || text.Length(index) > 8000 {
		t.Errorf("the index has %d characters:\n%s", text.Length(index), index)
	}
	listed := output[struct{ StructuredContent page }](t, ask("tools/call", "--tool-name", "list_skills", "--tool-arg", "limit=2"))
	if len(listed.StructuredContent.Skills) != 2 {
		t.Errorf("listed %v", listed)
	}
	loaded := output[struct{ Content []struct{ Text string } }](t, ask("tools/call", "--tool-name", "load_skill", "--tool-arg", "name="+name))
	testkit.WantText(t, loaded.Content[0].Text, "# Skill: "+name, "## Procedure")
}

func TestSearchQuality(t *testing.T) {
	library, _ := testkit.Corpus(t)
	queries, err := corpus.Path("queries.jsonl")
	testkit.Must(t, err)
	got := output[struct{ Hit1, Recall10 float64 }](t, command(t.TempDir(), "knack", "eval", queries, "--json", "--dir", library))
	if got.Hit1 < 70 || got.Recall10 < 93 {
		t.Errorf("%+v", got)
	}
}

func inspector(t *testing.T) string {
	path, err := exec.LookPath("mcp-inspector")
	if err != nil {
		testkit.Lacking(t, "inspector", "put mcp-inspector, of the npm package @modelcontextprotocol/inspector, on PATH")
	}
	return path
}
