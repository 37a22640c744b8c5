//go:build unix

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestReleasedHomesOpenWhole(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob("../../compat/homes/*.tar.gz")
	if len(archives) == 0 {
		t.Fatal("there are none")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			home := t.TempDir()
			testkit.Must(t, exec.Command("tar", "-xzpf", archive, "-C", home).Run())
			says := func(script string, parts ...string) {
				t.Helper()
				testkit.WantText(t, follow(t, home, ".", script), parts...)
			}
			says("knack list --json", `"name":"by-hand"`, `"pinned":true`, `"tier":"commons"`, `"tier":"assigned"`)
			says("cd project; knack verify; knack install; knack show tidy --json; cat .claude/skills/tidy/SKILL.md", "tidy: current", `"trust":"reviewed"`, "Two.")
			says("cd project; echo Ours. >> .agents/skills/tidy/SKILL.md; sed -i.old s/Installed/Updated/ vendor/tidy/SKILL.md; knack update", "tidy: merged")
			says("knack agent list; knack usage --agent ops --json", "offers to learn; records turns; runs on pull", `"name":"learnt","tier":"private","loads":1`)
			says("knack config set learning.keep_days 99999; knack distill --dry-run --agent ops", "Recorded 2.")
			says("knack curator status --agent ops --json; knack curator report --agent ops", `"name":"learnt","state":"active","eligible":true`, "idle")
			says("knack history --agent ops; knack fleet audit", "promote", "enable-skill")

			r := serve(t, home, nil)
			token := strings.TrimSpace(read(home, "token"))
			r.as(token, "GET /api/agents/~/sandbox", 200, `"pending_sync_skills":false`)
			testkit.WantText(t, r.knack(token, 0, "fleet", "pull", "--home", "sandbox", "--json"), `"skills":3,"placed":[],"removed":[]`)
			says("knack curator rollback --agent ops --dry-run", "idle")
			says("knack proposals approve 1; knack restore idle --agent ops; knack fleet rollback deploy; knack index --agent ops", "Water the plants.", "Bake a cake.", "The first version.")
		})
	}
}
