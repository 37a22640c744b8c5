//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

const publishedAs = `publish:
  name: tools
  version: 1.0.0
  description: Tools for <our> team & yours.
  author: {name: Example, url: "https://example.invalid"}
  license: MIT
`

// publishedLayouts are the ways in which repositories hold skills. Each has a skill named deploy.
var publishedLayouts = map[string]testkit.Files{
	"one plugin": {
		"knack.yaml":                  publishedAs,
		"skills/deploy/SKILL.md":      testkit.Skill("deploy", "Deploy the service."),
		"skills/deploy/docs/steps.md": "Steps.\n",
		"skills/review/SKILL.md":      testkit.Skill("review", "Review a change."),
	},
	"a folder for each plugin": {
		"knack.yaml":                              publishedAs,
		"plugins/ops/skills/deploy/SKILL.md":      testkit.Skill("deploy", "Deploy the service."),
		"plugins/ops/skills/deploy/docs/steps.md": "Steps.\n",
		"plugins/dev/skills/review/SKILL.md":      testkit.Skill("review", "Review a change."),
	},
	"plugins that share a folder": {
		"knack.yaml": publishedAs + "  plugins: [{name: ops, skills: [deploy]}, {name: dev, skills: [review]}]\n",

		"skills/deploy/SKILL.md":      testkit.Skill("deploy", "Deploy the service."),
		"skills/deploy/docs/steps.md": "Steps.\n",
		"skills/review/SKILL.md":      testkit.Skill("review", "Review a change."),
	},
	"a skill at the root": {
		"knack.yaml":    publishedAs,
		"SKILL.md":      testkit.Skill("deploy", "Deploy the service."),
		"docs/steps.md": "Steps.\n",
	},
}

// withoutTelemetry keeps real clients from contacting their makers.
var withoutTelemetry = []string{
	"DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
}

// forEachPublished publishes each layout, and gives a check the repository and a home.
func forEachPublished(t *testing.T, check func(t *testing.T, home, repository string)) {
	t.Helper()
	for name, files := range publishedLayouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			repository := filepath.Join(home, "tools")
			testkit.Commit(t, repository, files)
			follow(t, home, "tools", "knack publish")
			check(t, home, repository)
		})
	}
}

func needProgram(t *testing.T, name, howToGet string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		testkit.Lacking(t, name, howToGet)
	}
}

// wantInstallable installs the skill deploy with a script, which finds the source in $SOURCE: once from the
// repository, and once from its well-known index.
func wantInstallable(t *testing.T, home, repository, script string) {
	t.Helper()
	site := httptest.NewServer(http.FileServer(http.Dir(repository)))
	defer site.Close()

	for project, source := range map[string]string{"from-git": "file://" + repository, "from-site": site.URL} {
		testkit.Commit(t, filepath.Join(home, project), testkit.Files{"main.c": ""})
		follow(t, home, project, script, append([]string{"SOURCE=" + source}, withoutTelemetry...)...)
		if got := read(home, project+"/.agents/skills/deploy/docs/steps.md"); got != "Steps.\n" {
			t.Errorf("%s: the skill's second file has %q", project, got)
		}
	}
}

func TestKnackInstallsWhatItPublished(t *testing.T) {
	t.Parallel()
	forEachPublished(t, func(t *testing.T, home, repository string) {
		wantInstallable(t, home, repository, `knack install deploy --source "$SOURCE"`)
	})
}

func TestNpmSkillsInstallsWhatWasPublished(t *testing.T) {
	t.Parallel()
	needProgram(t, "skills", "npm install -g skills")
	forEachPublished(t, func(t *testing.T, home, repository string) {
		wantInstallable(t, home, repository, `skills add "$SOURCE" --skill deploy --agent codex --yes`)
	})
}

func TestClaudeCodeAcceptsWhatWasPublished(t *testing.T) {
	t.Parallel()
	needProgram(t, "claude", "npm install -g @anthropic-ai/claude-code")
	const script = `claude plugin validate --strict .
for manifest in $(find . -path '*/.claude-plugin/plugin.json'); do claude plugin validate --strict "$manifest"; done`

	forEachPublished(t, func(t *testing.T, home, _ string) {
		testkit.WantText(t, follow(t, home, "tools", script, withoutTelemetry...), "Validation passed")
	})
}
