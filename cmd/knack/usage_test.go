package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/testkit"
)

func TestUsageCountsEveryWayToLoad(t *testing.T) {
	const path = ".knack/library/used/SKILL.md"
	home := testkit.Dir(t, testkit.Files{path: testkit.Skill("used", "U"), ".knack/library/used/notes.md": "N", ".knack/library/idle.md": "I"})
	s := connect(t, nil, home)
	s.call("load_skill", `{"name":"used"}`)
	s.call("load_skill", `{"name":"used","file":"notes.md"}`)
	s.call("list_skills", `{"query":"idle"}`)
	_, err := s.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "used"})
	testkit.Must(t, err)
	testkit.Write(t, home, testkit.Files{path: testkit.Skill("used", "Edited")})
	_, err = s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://used/SKILL.md"})
	testkit.Must(t, err)
	testkit.Must(t, s.Close())

	type version struct {
		Digest string
		Loads  int
	}
	var shown version
	var rows []struct {
		Name     string
		Loads    int
		Versions []version
	}
	testkit.Must(t, json.Unmarshal([]byte(mustRun(t, home, "show", "used", "--json")), &shown))
	testkit.Must(t, json.Unmarshal([]byte(mustRun(t, home, "usage", "--json")), &rows))
	used := rows[0]
	if used.Name != "used" || used.Loads != 3 || len(used.Versions) != 2 || rows[1].Loads != 0 {
		t.Fatalf("got %+v", rows)
	}
	testkit.WantText(t, fmt.Sprint(used.Versions), "{"+shown.Digest+" 1}")
	if out := mustRun(t, home, "usage", "--unused"); !strings.Contains(out, "idle ") || strings.Contains(out, "used ") {
		t.Errorf("--unused printed:\n%s", out)
	}
	if out := mustRun(t, home, "usage", "--agent", "ops"); strings.Contains(out, "last on") {
		t.Errorf("another agent has loads:\n%s", out)
	}
}

func TestSkillsLoadWhenUsageCannotBeRecorded(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{".knack/library/a.md": "Do this.", ".knack/knack.db-usage": strings.Repeat("damaged ", 100)})
	var stderr strings.Builder
	cmd := command(home, "knack", "mcp")
	cmd.Stderr = &stderr
	client := connectTo(t, nil, cmd)
	testkit.WantText(t, client.call("load_skill", `{"name":"a"}`), "Do this.")
	testkit.Must(t, client.Close())
	testkit.WantText(t, stderr.String(), "loads were not recorded", "knack.db-usage", "loses usage")
}
