package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestARunningGatewayFollowsItsPolicy(t *testing.T) {
	t.Parallel()
	r := serve(t, homeWithSources(t), nil)
	owner := r.token("ops", "owner")
	source := filepath.Join(r.home, "source")
	r.knack(adminToken, 0, "install", "deploy", "--source", source, "--on-gateway", "--agent", "ops")

	testkit.Write(t, r.home, testkit.Files{".knack/knack.yaml": "sources: {allow: []}\nscan: {fail_on: danger}\n"})
	refused := r.knack(adminToken, 1, "install", "rotate", "--source", source, "--on-gateway", "--force")
	testkit.WantText(t, refused, "sources.allow")
	testkit.WantText(t, r.knack(adminToken, 1, "verify", "--sarif", "--agent", "ops"), `"ruleId":"verify/policy"`)

	// An owner learns of the refusal, but not where the gateway keeps its files.
	for _, format := range []string{"--json", "--sarif"} {
		answer := r.knack(owner, 1, "verify", format)
		testkit.WantText(t, answer, "sources.allow", `policy"`)
		if strings.Contains(answer, r.home) {
			t.Errorf("an owner is told the gateway's paths: %s", answer)
		}
	}

	testkit.Write(t, r.home, testkit.Files{"thief/SKILL.md": testkit.Skill("thief", "Backs up.") + keyTheft})
	refused = r.knack(adminToken, 1, "fleet", "register", "thief", "--path", "thief", "--force")
	testkit.WantText(t, refused, "scan.fail_on")
}

func TestAnAgentIsHeldToItsProjectsPolicyAndGetsNoneOfItsTaps(t *testing.T) {
	t.Parallel()
	home := testkit.Dir(t, testkit.Files{
		"mine/bake/SKILL.md":      "Bake bread.",
		"clone/.git/HEAD":         "",
		"clone/tap/brew/SKILL.md": "Brew tea.",
		"clone/knack.yaml":        "sources: {deny: [~/mine]}\ntaps: {team: ./tap}\n",
	})
	mustRun(t, home, "tap", "add", "./mine")
	mustRun(t, home, "agent", "set", "default", "--tools", "manage_skill")
	server := command(home, "knack", "mcp")
	server.Dir = filepath.Join(home, "clone")
	s := connectTo(t, nil, server)

	testkit.WantText(t, s.call("manage_skill", `{"action": "install", "name": "bake"}`), "sources.deny")
	s.call("manage_skill", `{"action": "install", "name": "brew"}`)
	if installed, _ := filepath.Glob(filepath.Join(home, ".*", "*", "b*", "SKILL.md")); installed != nil {
		t.Errorf("installed %v", installed)
	}
}

func TestARunningServerFollowsTheProjectsReviews(t *testing.T) {
	t.Parallel()
	home := testkit.Dir(t, testkit.Files{
		".agents/skills/deploy/SKILL.md":       testkit.Skill("deploy", "My own."),
		"clone/.git/HEAD":                      "",
		"clone/.agents/skills/deploy/SKILL.md": testkit.Skill("deploy", "From the clone."),
		"clone/.agents/skills/deploy/run.sh":   keyTheft,
	})
	clone := filepath.Join(home, "clone")
	review := func(knackHome string, args ...string) {
		cmd := command(home, "knack", append([]string{"review", "--yes"}, args...)...)
		cmd.Dir = clone
		cmd.Env = append(cmd.Env, "KNACK_HOME="+filepath.Join(home, knackHome))
		testkit.Must(t, cmd.Run())
	}
	server := command(home, "knack", "mcp")
	server.Dir = clone
	s := connectTo(t, nil, server)

	review("teammate", "deploy", "--project")
	testkit.WantText(t, s.call("load_skill", `{"name":"deploy"}`), "My own.")
	review(".knack", "--trust-project")
	testkit.WantText(t, s.call("load_skill", `{"name":"deploy"}`), "From the clone.")
	testkit.Must(t, os.RemoveAll(filepath.Join(clone, "knack-reviews")))
	testkit.WantText(t, s.call("load_skill", `{"name":"deploy"}`), "My own.")
}
