//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
)

// A team shares one repository, and installs from one source that stands for GitHub's anthropics/skills.
type team struct {
	t   *testing.T
	dir string
}

// builderSkill has a first step and a last one, far enough apart to be changed separately.
func builderSkill(first, last string) string {
	return testkit.Skill("mcp-builder", "Build an MCP server.") + first + "\n\nTwo.\n\nThree.\n\n" + last + "\n"
}

func newTeam(t *testing.T, files testkit.Files) team {
	t.Helper()
	tm := team{t: t, dir: t.TempDir()}
	tm.release(testkit.Files{
		"skills/mcp-builder/SKILL.md":    builderSkill("One.", "Four."),
		"skills/webapp-testing/SKILL.md": testkit.Skill("webapp-testing", "Test a web application."),
	})
	testkit.Commit(t, filepath.Join(tm.dir, "github/someone/skills"), testkit.Files{
		"other/SKILL.md": testkit.Skill("other", "Do something else."),
	})
	testkit.Commit(t, filepath.Join(tm.dir, "first"), files)
	testkit.Git(t, tm.dir, "clone", "--quiet", "--bare", "first", "shared.git")
	return tm
}

// release commits a new version to the source.
func (tm team) release(files testkit.Files) {
	testkit.Commit(tm.t, filepath.Join(tm.dir, "github/anthropics/skills"), files)
}

// cloneOf returns a member's clone, which lies in a home of their own.
func (tm team) cloneOf(member string) string {
	clone := filepath.Join(tm.dir, member, "app")
	if !disk.Exists(clone) {
		redirect := fmt.Sprintf("[url \"file://%s/github/\"]\ninsteadOf = https://github.com/\n", tm.dir)
		testkit.Write(tm.t, filepath.Dir(clone), testkit.Files{".gitconfig": redirect})
		testkit.Git(tm.t, tm.dir, "clone", "--quiet", "shared.git", clone)
	}
	return clone
}

// try runs a script in a member's clone.
func (tm team) try(member, script string, env ...string) (string, error) {
	clone := tm.cloneOf(member)
	cmd := command(filepath.Dir(clone), "bash", "-euc", script)
	cmd.Dir = clone
	cmd.Env = slices.Concat(cmd.Env, testkit.GitEnv, []string{"GIT_ALLOW_PROTOCOL=file"}, env)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (tm team) run(member, script string, env ...string) string {
	tm.t.Helper()
	out, err := tm.try(member, script, env...)
	if err != nil {
		tm.t.Fatalf("%s ran:\n%s\n%v: %s", member, script, err, out)
	}
	return out
}

func TestTheGuideForATeam(t *testing.T) {
	t.Parallel()
	for name, ignored := range map[string]string{
		"with the folders committed": "",
		"with the folders ignored":   "/.agents/skills/mcp-builder\n/.agents/skills/webapp-testing\n/.claude/skills\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			followTeamGuide(t, newTeam(t, testkit.Files{".gitignore": ignored}))
		})
	}
}

func followTeamGuide(t *testing.T, tm team) {
	t.Helper()
	// Each block of the guide begins with a comment that says who runs it, and when.
	members := map[string]string{"You": "lead", "A teammate": "teammate", "CI": "ci"}
	releases := map[string]string{
		"after the source has changed":                   builderSkill("One, improved.", "Four."),
		"after the source has changed the patched lines": builderSkill("One, improved.", "Four.\nUse no style."),
	}

	var output strings.Builder
	block := regexp.MustCompile("(?s)```sh\n# ([^,\n]+)(?:, ([^\n]+))?\n(.*?)```")
	for _, step := range block.FindAllStringSubmatch(read("../..", "docs/guide-team.md"), -1) {
		who, when, script := step[1], step[2], step[3]
		if next := releases[when]; next != "" {
			tm.release(testkit.Files{"skills/mcp-builder/SKILL.md": next})
		}
		output.WriteString(tm.run(members[who], script))
	}
	testkit.WantText(t, output.String(),
		"listed with its whole description", "mcp-builder: conflict", "sources.allow", "The policy holds.")

	for _, member := range members {
		clone := tm.cloneOf(member)
		if got := read(clone, ".claude/skills/mcp-builder/SKILL.md"); !strings.HasSuffix(got,
			"One, improved.\n\nTwo.\n\nThree.\n\nFour.\nUse our house style.\n") {
			t.Errorf("%s has:\n%s", member, got)
		}
		for _, gone := range []string{".agents/skills/webapp-testing", ".claude/skills/webapp-testing", ".agents/skills/other"} {
			if _, err := os.Lstat(filepath.Join(clone, gone)); err == nil {
				t.Errorf("%s has %s", member, gone)
			}
		}
		if changed := tm.run(member, "knack verify >/dev/null 2>&1; git status --porcelain"); changed != "" {
			t.Errorf("%s has uncommitted changes:\n%s", member, changed)
		}
	}
}
