//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/testkit"
)

func TestALostArchiveCanBeReplaced(t *testing.T) {
	t.Parallel()
	r := serve(t, t.TempDir(), nil)
	token := r.token("ops", "agent")
	lose := func(n int) {
		key, _ := blob.Key(version("lost", n).ID())
		r.restart(func() { testkit.Must(t, os.Remove(filepath.Join(r.home, ".knack/archives", key))) })
	}
	const load = `POST /api/agents/ops/tools/load_skill {"name":"lost"}`
	r.publish("lost", version("lost", 1))
	r.admin("POST /api/admin/skills/lost/enable", 200)
	lose(1)
	r.admin(load, 500, r.home)
	r.admin(`POST /api/admin/skills/sync {"id":"lost"}`, 200, "registering or installing")
	overMCP, _ := r.send(token, `POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"load_skill","arguments":{"name":"lost"}}}`,
		"Accept", "application/json, text/event-stream", "Content-Type", "application/json")
	testkit.WantText(t, overMCP, "see its log for the cause")
	r.publish("lost", version("lost", 1))
	r.admin(load, 200)
	lose(1)
	r.publish("lost", version("lost", 2))
	r.admin(load, 200)
	lose(2)
	r.admin("POST /api/admin/skills/lost/disable", 200)
	r.admin("DELETE /api/admin/skills/lost", 200, `"deleted":true`)
}

func TestAnEditedBuiltInStaysOn(t *testing.T) {
	t.Parallel()
	r := serve(t, testkit.Dir(t, testkit.Files{"ours/SKILL.md": testkit.Skill("skill-creator", "Our way")}), nil)
	const index = "GET /api/agents/ops/index"
	r.admin("DELETE /api/admin/skills/skill-creator", 400, "fleet disable skill-creator --all")
	r.knack(adminToken, 0, "fleet", "sync", "skill-creator", "--path", "ours")
	r.restart(func() {})
	r.admin(index, 200, "Our way")
	r.knack(adminToken, 0, "fleet", "rollback", "skill-creator")
	r.admin(index, 200, "Write, improve or audit")
}

func TestAMovedHomeAndSkillsDirectory(t *testing.T) {
	t.Parallel()
	home := testkit.Dir(t, testkit.Files{"old/linked/SKILL.md": testkit.Skill("linked", "Linked")})
	r := serve(t, home, nil, "--skills-dir", "old")
	r.admin(`PUT /api/admin/agents/ops {"tools":["save_skill"]}`, 200)
	r.admin(`POST /api/agents/ops/tools/save_skill {"name":"first","description":"Rotate logs.","body":"Rotate."}`, 200)
	r.admin(`POST /api/agents/ops/tools/save_skill {"name":"second","description":"Bake a cake.","body":"Bake."}`, 200)
	r.admin("POST /api/proposals/1/approve", 200)
	r.stop()
	for from, to := range map[string]string{".knack": "moved", "old": "new"} {
		testkit.Must(t, os.Rename(filepath.Join(home, from), filepath.Join(home, to)))
	}
	r = serve(t, home, []string{"KNACK_HOME=" + filepath.Join(home, "moved")}, "--skills-dir", "new")
	r.admin("GET /api/agents/ops/history", 200, `"first"`)
	r.admin("POST /api/proposals/2/approve", 200, "/moved/agents/ops/skills/second")
	r.admin(`POST /api/admin/skills/sync {"id":"linked"}`, 200, `"read":"disk"`)
	testkit.WantText(t, r.knack(adminToken, 0, "fleet", "enable", "linked", "--agent", "opps"), "no agent opps has been added")
	testkit.WantText(t, r.knack(adminToken, 0, "fleet", "register", "twin", "--path", "new/linked"), "linked has the name linked too")
}

func TestACopyKeepsProposalsAndSandboxes(t *testing.T) {
	t.Parallel()
	env := append(startCluster(t).env(), "KNACK_NODE=here")
	r := serve(t, t.TempDir(), nil)
	b := newBox(t, r, nil, "ops", "host")
	r.publish("a", a1)
	b.assign("enable", "a")
	b.settles(holding{"a": a1})
	r.admin(`PUT /api/admin/agents/ops {"tools":["save_skill"]}`, 200)
	r.admin(`POST /api/agents/ops/tools/save_skill {"name":"first","description":"Rotate logs.","body":"Rotate."}`, 200)
	r.stop()
	copying := command(r.home, "knack", "fleet", "copy")
	copying.Env = append(copying.Env, env...)
	testkit.Must(t, copying.Run())
	b.gateway = serve(t, t.TempDir(), env)
	b.gateway.admin("POST /api/proposals/1/approve", 200)
	b.gateway.admin("GET /api/agents/ops/sandbox", 200, `"node":"here"`)
	b.settles(holding{"a": a1})
	testkit.WantText(t, read(b.path("user/first"), "SKILL.md"), "Rotate.")
}
