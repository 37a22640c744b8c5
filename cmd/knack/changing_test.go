//go:build unix

package main

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/testkit"
)

const hookedSkill = "---\nname: hooked\ndescription: Format the code\n" +
	"hooks:\n  PostToolUse:\n    - hooks:\n        - type: command\n          command: make fmt\n---\nFormat.\n"

func homeWithSources(t *testing.T) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	testkit.Write(t, home, testkit.Files{
		"source/deploy/SKILL.md": testkit.Skill("deploy", "Deploy the service"),
		"source/rotate/SKILL.md": "---\ndescription: Rotate the keys. Use when one is old.\n---\nRotate.\n",
		"hooked/SKILL.md":        hookedSkill,
	})
	return home
}

func TestChangingIsAlikeHereAndOnAGateway(t *testing.T) {
	t.Parallel()
	home := homeWithSources(t)
	r := serve(t, homeWithSources(t), nil)

	for _, line := range []string{
		"install ~/source --on-gateway",
		"install ~/source --on-gateway --all --dry-run --json",
		"install ~/hooked --on-gateway --force",
		"tap add ~/source --on-gateway",
		"tap list --json",
		"install deploy rotate absent",
		"outdated",
		"update --json",
		"verify",
		"new beta",
		"remove deploy absent",
		"tap remove source",
		"tap remove source",
		"import",
		"gc --dry-run --json",
		"distill --dry-run",
	} {
		local := command(home, "knack", strings.Fields(strings.ReplaceAll(line, "~", home)+" --agent ops")...)
		here, _ := local.CombinedOutput() // its exit code is compared too
		args := strings.Fields(strings.ReplaceAll(line, "~", r.home) + " --agent ops")
		there := r.knack(adminToken, local.ProcessState.ExitCode(), args...)

		if withoutPlaces(there, r.home) != withoutPlaces(string(here), home) {
			t.Errorf("knack %s gives, on a gateway:\n%s\nand here:\n%s", line, there, here)
		}
	}
}

// withoutPlaces drops the home, the fingerprints that cover it, and the lines that name a gateway or count its own
// entries of history.
func withoutPlaces(output, home string) string {
	output = regexp.MustCompile(`"fingerprint":"[^"]*"`).ReplaceAllString(output, "")

	var kept []string
	for line := range strings.Lines(strings.ReplaceAll(output, home, "~")) {
		if !strings.Contains(line, "changed on ") && !strings.Contains(line, "knack undo") &&
			!strings.Contains(line, "knack validate") {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "")
}

func TestAGatewayTakesAYesOnlyForWhatWasShown(t *testing.T) {
	t.Parallel()
	r := serve(t, homeWithSources(t), nil)
	install := func(replies ...api.Reply) api.Outcomes {
		body, err := json.Marshal(api.InstallSkillsRequest{
			Skills:   []string{filepath.Join(r.home, "hooked"), filepath.Join(r.home, "source", "deploy")},
			Dialogue: api.Dialogue{Ask: true, Replies: replies},
		})
		testkit.Must(t, err)
		return parse[api.Outcomes](t, r.admin("POST /api/agents/ops/installed/add "+string(body), 200))
	}
	yesTo := func(asked api.Outcomes) api.Reply {
		if len(asked.Questions) != 1 || len(asked.History) != 0 {
			t.Fatalf("want one question and no change, got %+v", asked)
		}
		question := asked.Questions[0]
		return api.Reply{Topic: question.Topic, Name: question.Skill.Name, Digest: question.Skill.Digest, Yes: true}
	}

	stale := yesTo(install())
	testkit.Write(t, r.home, testkit.Files{"hooked/SKILL.md": strings.Replace(hookedSkill, "fmt", "lint", 1)})
	done := install(yesTo(install(stale)))
	if len(done.Skills) != 2 || len(done.History) != 1 {
		t.Errorf("want two skills in one entry, got %+v", done)
	}
}

func TestRolesAndPathsOfChangesOnAGateway(t *testing.T) {
	t.Parallel()
	r := serve(t, homeWithSources(t), nil)
	owner := r.token("ops", "owner")
	source := filepath.Join(r.home, "source")

	for _, refused := range [][]string{{"install", source, "--all"}, {"tap", "add", source}, {"import", source}} {
		testkit.WantText(t, r.knack(adminToken, 1, refused...), "--on-gateway")
	}
	r.knack(adminToken, 0, "install", source, "--all", "--on-gateway", "--agent", "ops")
	r.knack(adminToken, 0, "install", filepath.Join(r.home, "hooked"), "--on-gateway", "--agent", "ops", "--yes")
	r.as(owner, "POST /api/agents/ops/installed/add {}", 403)

	answers := []string{
		r.knack(owner, 0, "verify", "--json"),
		r.knack(owner, 0, "new", "beta"),
		r.knack(owner, 1, "new", "beta"),
		r.as(owner, `POST /api/agents/ops/validate {"names":["rotate"],"fix":true}`, 200, `"history":[`),
		r.knack(owner, 1, "verify", "rotate"),
		r.knack(owner, 0, "remove", "deploy", "--json"),
	}
	for _, answer := range answers {
		if strings.Contains(answer, r.home) {
			t.Errorf("it shows the gateway's folder: %s", answer)
		}
	}
}
