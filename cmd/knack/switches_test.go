package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/testkit"
)

func TestARunningServerFollowsPackagesAndSwitches(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{
		"repo/.git/HEAD":                      "",
		"repo/.agents/skills/deploy/SKILL.md": testkit.Skill("deploy", "The root's."),
		"repo/api/main.go":                    "",
	})
	pkg := filepath.Join(home, "repo", "api")
	server := command(home, "knack", "mcp")
	server.Dir = pkg
	s := connectTo(t, nil, server)
	testkit.WantText(t, s.loadTool().Description, "The root's.")

	testkit.Write(t, pkg, testkit.Files{".agents/skills/deploy/SKILL.md": testkit.Skill("deploy", "The package's.")})
	testkit.WantText(t, s.loadTool().Description, "The package's.")

	offers := func() []bool {
		prompts, err := s.ListPrompts(t.Context(), nil)
		testkit.Must(t, err)
		_, byName := s.GetPrompt(t.Context(), &mcp.GetPromptParams{
			Name:      "skill",
			Arguments: map[string]string{"name": "deploy"},
		})
		return []bool{
			strings.Contains(s.loadTool().Description, `"deploy"`),
			strings.Contains(s.call("list_skills", `{}`), "The package's."),
			!strings.HasPrefix(s.call("load_skill", `{"name": "deploy"}`), "error"),
			slices.ContainsFunc(prompts.Prompts, func(p *mcp.Prompt) bool { return p.Name == "deploy" }),
			byName == nil,
		}
	}
	for _, verb := range []string{"disable", "enable"} {
		switcher := command(home, "knack", verb, "deploy")
		switcher.Dir = filepath.Dir(pkg)
		testkit.Must(t, switcher.Run())

		if got := offers(); slices.Contains(got, verb == "disable") {
			t.Errorf("after %s, the index, the list, a load, the prompts and /skill have it: %v", verb, got)
		}
	}
}
