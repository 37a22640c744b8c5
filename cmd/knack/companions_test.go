//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
)

func linkingSource(t *testing.T) string {
	return testkit.Dir(t, testkit.Files{
		"skills/plan/SKILL.md": testkit.Skill("plan", "Plan.") +
			"Read ../build/notes.md and ${CLAUDE_PLUGIN_ROOT}/shared/style.md.\n",
		"skills/build/SKILL.md": testkit.Skill("build", "Build."),
		"skills/build/notes.md": "Notes.",
		"shared/style.md":       "Our style.",
	})
}

func TestAPersonIsAskedAboutWhatComesAlong(t *testing.T) {
	t.Parallel()
	source := linkingSource(t)

	for answer, wanted := range map[string]bool{"y": true, "n": false} {
		home := t.TempDir()
		cmd := command(home, "knack", "install", "plan", "--source", source, "-g")
		tty, err := pty.Start(cmd)
		testkit.Must(t, err)

		screen := bufio.NewReader(tty)
		question, err := screen.ReadString('?')
		testkit.Must(t, err)
		testkit.WantText(t, question, "build", "shared/style.md")
		fmt.Fprintln(tty, answer)
		_, _ = io.Copy(io.Discard, screen) // it ends with an error when the program does
		if err := cmd.Wait(); (err == nil) != wanted {
			t.Errorf("after the answer %s: %v", answer, err)
		}
		tty.Close()

		for _, name := range []string{"plan", "build"} {
			if got := disk.Exists(filepath.Join(home, ".agents/skills", name)); got != wanted {
				t.Errorf("after the answer %s, %s is there: %v", answer, name, got)
			}
		}
	}
}

func TestAModelReadsWhatCameAlong(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	mustRun(t, home, "install", "plan", "--source", linkingSource(t), "--library")
	s := connect(t, nil, home)

	copied := filepath.Join(home, ".knack/library/plan/_linked/shared/style.md")
	testkit.WantText(t, s.call("load_skill", `{"name":"plan"}`), copied)
	file := `{"name":"plan","file":"${CLAUDE_SKILL_DIR}/_linked/shared/style.md"}`
	testkit.WantText(t, s.call("load_skill", file), "Our style.")
	testkit.WantText(t, s.call("load_skill", `{"name":"plan","file":"../build/notes.md"}`), `"build"`, `"notes.md"`)
}

func TestAYesOverHTTPCoversOnlyTheCompanionsThatWereShown(t *testing.T) {
	t.Parallel()
	source := testkit.Dir(t, testkit.Files{
		"release/SKILL.md": "---\nname: release\ndescription: R.\nmetadata:\n  requires-skills: tag\n---\nRelease.\n",
		"tag/SKILL.md":     testkit.Skill("tag", "Tag.") + "Today is !`date`.\n",
	})
	r := serve(t, t.TempDir(), nil)
	r.admin("PUT /api/admin/agents/ops", 200)
	install := func(consent string) string {
		return fmt.Sprintf(`POST /api/agents/ops/install {"name":"release","source":%q%s}`, source, consent)
	}
	preview := func() (digest, both string) {
		shown := parse[api.Installing](t, r.admin(install(""), 200)).Skill
		if len(shown.Along) != 1 || len(shown.Along[0].SelfRunning) != 1 {
			t.Fatalf("got %+v, want the companion with what it runs", shown.Along)
		}
		digest = fmt.Sprintf(`,"digest":%q`, shown.Digest)
		return digest, digest + fmt.Sprintf(`,"fingerprint":%q`, shown.Fingerprint)
	}

	digest, both := preview()
	r.admin(install(digest), 400, `"code":"blocked"`)
	testkit.Write(t, source, testkit.Files{"tag/SKILL.md": testkit.Skill("tag", "Tag.") + "I am !`whoami`.\n"})
	r.admin(install(both), 409)
	r.admin("GET /api/agents/ops/library/tag", 404)

	_, both = preview()
	r.admin(install(both), 200)
	r.admin("GET /api/agents/ops/library/tag", 200)
	testkit.WantText(t, r.knack(adminToken, 0, "remove", "release", "--agent", "ops"), "tag: removed")
}

func TestLinksBringOnlySoManySkills(t *testing.T) {
	t.Parallel()
	const linked, brought = 23, 20
	files := testkit.Files{"index/SKILL.md": testkit.Skill("index", "Index.")}
	for i := range linked {
		name := fmt.Sprintf("part-%d", i)
		files["index/SKILL.md"] += fmt.Sprintf("[%s](../%[1]s/SKILL.md)\n", name)
		files[name+"/SKILL.md"] = testkit.Skill(name, "A part.")
	}
	source := testkit.Dir(t, files)
	home := t.TempDir()

	for range 2 { // installing it again brings no more
		mustRun(t, home, "install", "index", "--source", source, "-g")
		document := read(home, ".agents/skills/index/SKILL.md")
		if strings.Count(document, "(../part-") != brought || strings.Count(document, "(_linked/") != linked-brought {
			t.Fatalf("want %d links to skills and the rest to copies, got:\n%s", brought, document)
		}
	}
}
