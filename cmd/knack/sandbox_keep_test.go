//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
)

func withResults(t *tree.Tree) *tree.Tree {
	t, _ = tree.New(append([]tree.File{tree.Plain("results.csv", []byte("1,2"), false)}, t.Files...))
	return t
}

// wantKept checks that the status names some files, that each is where it says, and what they hold.
func (b *box) wantKept(want map[string]string) {
	b.t.Helper()
	status := b.status()
	if len(status.Kept) != len(want) {
		b.t.Fatalf("%+v", status)
	}

	for _, told := range status.Kept {
		seen := b.path(strings.TrimPrefix(told, status.Path))
		testkit.WantText(b.t, read(filepath.Dir(seen), filepath.Base(seen)), want[filepath.Base(seen)])
		testkit.WantText(b.t, strings.Join(status.Notes, "\n"), told)
	}
}

// keepsWhatTheAgentWrote is a scenario of TestSandboxes.
func keepsWhatTheAgentWrote(b *box) {
	b.gateway.publish("report", version("report", 1))
	b.assign("enable", "report")
	b.settles(holding{"report": version("report", 1)})

	b.write("system/report/results.csv", "1,2")
	b.gateway.publish("report", version("report", 2))
	b.settles(holding{"report": withResults(version("report", 2))})
	b.wantKept(nil)

	b.write("system/report/SKILL.md", "my version")
	b.sync("")
	b.settles(holding{"report": withResults(version("report", 2))})
	b.wantKept(map[string]string{"SKILL.md": "my version"})

	b.assign("disable", "report")
	b.settles(holding{})
	b.wantKept(map[string]string{"SKILL.md": "my version", "results.csv": "1,2"})
	b.gateway.as(b.token, "GET /api/agents/~/sandbox", 200, "/system/report/results.csv")
	testkit.WantText(b.t, b.gateway.knack(adminToken, 0, "fleet", "status"), "/system/report/results.csv")

	testkit.Must(b.t, os.RemoveAll(b.path(".knack-sync/kept")))
	b.sync("")
	b.settles(holding{})
	b.wantKept(nil)
}

func TestAPullSaysWhereItKeptAFile(t *testing.T) {
	t.Parallel()
	r := serve(t, t.TempDir(), nil)
	token := r.token("ops", "agent")
	r.publish("a", a1)
	r.admin("POST /api/agents/ops/skills/a/enable", 200)

	home := t.TempDir()
	r.knack(token, 0, "fleet", "pull", "--home", home)
	testkit.Write(t, home, testkit.Files{".knack/skills/system/a/results.csv": "1,2"})
	testkit.WantText(t, r.knack(token, 0, "fleet", "pull", "--home", home, "--json"), `"placed":[]`)

	r.admin("POST /api/agents/ops/skills/a/disable", 200)
	out := r.knack(token, 0, "fleet", "pull", "--home", home)
	kept, _ := filepath.Glob(filepath.Join(home, ".knack/skills/.knack-sync/kept/*/system/a/results.csv"))
	if len(kept) != 1 {
		t.Fatalf("it kept %q, and said: %s", kept, out)
	}
	testkit.WantText(t, out, kept[0])
}
