//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestReplicas(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	t.Run("agree", func(t *testing.T) { replicasAgree(t, c.env()) })
	t.Run("copy", func(t *testing.T) { copyingAnInstallation(t, c.env()) })
	t.Run("PgBouncer", func(t *testing.T) { throughPgBouncer(t, c) })
	t.Run("busy backups", func(t *testing.T) { backingUpWhileBusy(t, c.env) })
	t.Run("outages", func(t *testing.T) { outages(t, c) })
}

// here runs a command on the installation itself.
func here(t *testing.T, home string, env []string, args ...string) (string, error) {
	t.Helper()
	cmd := command(home, "knack", args...)
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func replicasAgree(t *testing.T, env []string) {
	// They migrate and seed one empty database at once.
	var replicas [2]*replica
	var wg sync.WaitGroup
	for i := range replicas {
		wg.Go(func() { replicas[i] = serve(t, t.TempDir(), env) })
	}
	wg.Wait()
	for worker := range uint64(6) {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(worker, 1))
			for range 60 {
				id := fmt.Sprint("s", random.IntN(4))
				at, whom := "/api/admin/skills/"+id, fmt.Sprintf(` {"agentId":%q}`, []string{"*", "ops"}[random.IntN(2)])
				request := []string{
					registering(id, fmt.Sprint("Version ", random.IntN(5))), "POST " + at + "/enable" + whom, "POST " + at + "/disable" + whom, "POST " + at + "/disable" + whom, "DELETE " + at,
				}[random.IntN(5)]
				if answer, _ := replicas[worker%2].send(adminToken, request); answer[0] != '2' && !strings.Contains(answer, "is registered") && !strings.Contains(answer, "still enabled") {
					t.Errorf("%.50s: %s", request, answer)
				}
			}
		})
	}
	wg.Go(func() {
		for range 5 {
			if out, err := here(t, t.TempDir(), env, "gc", "--keep-days", "0"); err != nil {
				t.Errorf("gc: %s", out)
			}
		}
	})
	wg.Wait()

	// A third has nothing in memory, so it says what is really stored.
	third := serve(t, t.TempDir(), env)
	skills, assignments := third.admin("GET /api/admin/skills", 200), third.admin("GET /api/admin/skills/assignments", 200)
	for _, r := range replicas {
		r.soon(adminToken, "GET /api/admin/skills", skills)
		r.soon(adminToken, "GET /api/agents/ops/index", third.admin("GET /api/agents/ops/index", 200))
	}
	for _, a := range parse[[]struct{ SkillID string }](t, assignments) {
		testkit.WantText(t, skills, `"id":"`+a.SkillID+`"`)
	}
	if synced := third.admin("POST /api/admin/skills/sync", 200); strings.Contains(synced, "failed") {
		t.Errorf("a row has no archive: %s", synced)
	}
	token := replicas[0].token("ops", "agent")
	replicas[1].as(token, "GET /api/agents/ops/index", 200)
	replicas[0].admin("DELETE /api/admin/agents/ops", 200)
	replicas[1].soon(token, "GET /api/agents/ops/index", "401 ")
}

func outages(t *testing.T, c cluster) {
	r := serve(t, t.TempDir(), c.env())
	token, fresh := r.token("ops", "agent"), 0
	// unread returns the request for a skill that is not in memory yet.
	unread := func() string {
		fresh++
		r.admin(registering(fmt.Sprint("s", fresh), fmt.Sprint("Steps about topic", fresh)), 201)
		r.admin(fmt.Sprint("POST /api/admin/skills/s", fresh, "/enable"), 200)
		return fmt.Sprintf(`POST /api/agents/ops/tools/load_skill {"name":"s%d"}`, fresh)
	}
	const index = "GET /api/agents/ops/index"
	for _, away := range [][2]func(){
		{c.MinIO.Stop, c.MinIO.Start},
		{c.MinIO.Freeze, func() { c.MinIO.Signal(syscall.SIGCONT) }},
	} {
		load := unread()
		search := fmt.Sprintf(`POST /api/agents/ops/tools/list_skills {"query":"topic%d"}`, fresh)
		away[0]()
		var answers []string
		for _, request := range []string{load, search, registering("new", "N"), index} {
			answer, _ := r.send(adminToken, request)
			answers = append(answers, answer[:3])
		}
		if away[1](); fmt.Sprint(answers) != "[503 503 503 200]" {
			t.Errorf("without S3 it answered %v", answers)
		}
		r.soon(token, load, "Steps about")
		r.as(token, search, 200, fmt.Sprint("- s", fresh))
	}

	r.as(token, unread(), 200)
	c.Postgres.Stop()
	r.admin("POST /api/admin/skills/s1/disable", 503, `"code":"unavailable"`)
	r.soon(token, index, "503 ")
	r.as("", "GET /healthz", 503)
	c.Postgres.Start()
	r.soon("", "GET /healthz", "200 ")
	r.soon(adminToken, "POST /api/admin/skills/s1/disable", "200 ")
	r.soon(adminToken, "GET /api/agents/ops/usage", `{"name":"s3","tier":"assigned","loads":1`)
}

func copyingAnInstallation(t *testing.T, env []string) {
	l := newLibrary(t, "idle: I", "pinned: P")
	testkit.Write(t, l.home, testkit.Files{"src/theirs.md": "A stranger's.", "src/deploy/SKILL.md": testkit.Skill("deploy", "D"), ".knack/library/mine.md": "Mine."})
	for _, args := range []string{"install ./src/theirs.md", "pin pinned", "promote pinned", "curator run " + inDays(40), "fleet register deploy --path src/deploy", "fleet enable deploy"} {
		l.must(strings.Fields(args)...)
	}
	l.call("load_skill", `{"name":"deploy"}`) // a laptop is a fleet of one
	token := strings.TrimSpace(l.must("agent", "token", "ops", "--role", "owner"))
	out, err := here(t, l.home, env, "fleet", "copy")
	testkit.WantText(t, out, "5 skills of agents")
	testkit.Must(t, err)
	out, _ = here(t, l.home, env, "fleet", "copy")
	testkit.WantText(t, out, "not empty")

	r := serve(t, testkit.Dir(t, testkit.Files{".knack/config.yaml": "skills: {scope: layered}"}), env)
	r.as(token, "GET /api/agents/ops/usage", 200, `{"name":"deploy","tier":"assigned","loads":1`)
	r.as(token, "GET /api/agents/ops/curator", 200, `"archived":1`, "it is pinned")
	r.as(token, `POST /api/agents/ops/tools/load_skill {"name":"theirs"}`, 200, "BEGIN UNTRUSTED")
	r.as(token, "POST /api/agents/ops/curator/rollback", 200, `"name":"idle","action":"restore","status":"done"`)
	r.admin("GET /api/agents/default/index", 200, "mine", "pinned")
}
