//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// homeToRead has skills of the agent ops that are installed and edited, shadowing, user-only and unreadable.
func homeToRead(t *testing.T) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	testkit.Write(t, home, testkit.Files{
		"source/deploy/SKILL.md":   testkit.Skill("deploy", "Deploy the service"),
		"source/deploy/notes.txt":  "Roll out slowly.\n",
		"source/rotate/SKILL.md":   "---\nname: rotate\ndescription: Rotate the keys\nuser_only: true\n---\nRotate.\n",
		"source/shadower/SKILL.md": testkit.Skill("knack-admin", "Run our own gateway"),
	})
	for _, folder := range []string{"deploy", "rotate", "shadower"} {
		mustRun(t, home, "install", filepath.Join(home, "source", folder), "--agent", "ops", "--global")
	}

	shown := parse[struct{ Path string }](t, mustRun(t, home, "show", "deploy", "--agent", "ops", "--json"))
	testkit.Write(t, filepath.Dir(shown.Path), testkit.Files{
		"deploy/notes.txt": "Roll out at once.\n",
		"broken/SKILL.md":  "",
	})
	return home
}

var readingCommands = []struct {
	args string
	code int
}{
	{args: "list"},
	{args: "list --all"},
	{args: "list --limit 2 --offset 1"},
	{args: "search deploy the service"},
	{args: "search rotate keys --all --installed"},
	{args: "show deploy notes.txt"},
	{args: "show deploy absent.txt", code: 1},
	{args: "show broken", code: 1},
	{args: "show absent", code: 1},
	{args: "index"},
	{args: "why deploy"},
	{args: "why rotate"},
	{args: "why broken", code: 1},
	{args: "why absent", code: 1},
}

func TestReadingIsAlikeHereAndOnAGateway(t *testing.T) {
	t.Parallel()
	r := serve(t, homeToRead(t), nil)

	// The two commands have different homes, and a gateway serves the bundled skills from its registry.
	places := strings.NewReplacer(r.home, "~", "registry:system/", "bundled:", "registry:system", "bundled:")

	all := []string{"diff deploy", "diff deploy --local --global", "diff absent"}
	for _, c := range readingCommands {
		all = append(all, c.args)
	}
	for _, line := range all {
		for _, format := range []string{"", " --json"} {
			args := strings.Fields(line + format + " --agent ops")
			local := command(r.home, "knack", args...)
			here, _ := local.CombinedOutput() // its exit code is compared too

			there := r.knack(adminToken, local.ProcessState.ExitCode(), args...)
			if places.Replace(there) != places.Replace(string(here)) {
				t.Errorf("knack %v gives, on a gateway:\n%s\nand here:\n%s", args, there, here)
			}
		}
	}
	testkit.WantText(t, r.knack(adminToken, 0, "diff", "deploy", "--agent", "ops"), "+Roll out at once.")
	r.knack(adminToken, 1, "show", "deploy") // which the default agent lacks
	r.knack(adminToken, 2, "index", "--client", "codex")
}

func TestAnOwnerSeesNoPathOfTheGateway(t *testing.T) {
	t.Parallel()
	r := serve(t, homeToRead(t), nil)
	owner := r.token("ops", "owner")

	answers := []string{r.knack(owner, 0, "show", "deploy"), r.knack(owner, 0, "show", "deploy", "--json")}
	for _, c := range readingCommands {
		answers = append(answers, r.knack(owner, c.code, strings.Fields(c.args)...))
		answers = append(answers, r.knack(owner, c.code, strings.Fields(c.args+" --json")...))
	}
	for _, answer := range answers {
		if strings.Contains(answer, r.home) {
			t.Errorf("it shows the gateway's folder: %s", answer)
		}
	}

	testkit.WantText(t, r.knack(owner, 0, "why", "deploy"), "The agent ops", "[private]/deploy")
	r.as(owner, "GET /api/agents/default/library", 403, `"code":"forbidden"`)
	r.as(owner, "GET /api/agents/~/library/deploy/diff", 403, `"code":"forbidden"`)
}
