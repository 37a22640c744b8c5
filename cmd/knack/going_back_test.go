//go:build unix

package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestEachCuratorRollbackGoesFurtherBack(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, "idle: I")
	l.must("curator", "run", inDays(14))
	l.must("curator", "run", inDays(30))
	l.want("idle:archived")

	l.rollBack()
	l.want("idle:stale")
	taken := l.rollBack()
	l.want("idle:active")
	l.fail("curator", "rollback")
	l.want("idle:active")

	l.rollBack(taken)
	l.want("idle:stale")
}

func TestABundledSkillStaysOffWhenYourVersionIsDeleted(t *testing.T) {
	t.Parallel()
	const id = "web-research"
	r := serve(t, t.TempDir(), nil)
	agent := r.token("ops", "agent")
	r.as(agent, "GET /api/agents/~/index", 200, id)

	r.admin(registering(id, testkit.Skill(id, "Use for our own research.")), 201)
	r.admin("POST /api/admin/skills/"+id+`/disable {"agentId":"*"}`, 200)
	r.admin("DELETE /api/admin/skills/"+id, 200)
	r.restart(func() {})

	r.admin("GET /api/admin/skills/"+id, 200)
	index := r.as(agent, "GET /api/agents/~/index", 200)
	if strings.Contains(index, id) {
		t.Errorf("the skill is on again: %s", index)
	}
}

func TestAnOwnerCannotRunACuratorThatAnAdminPaused(t *testing.T) {
	t.Parallel()
	const routes = "POST /api/agents/ops/curator/"
	r := serve(t, t.TempDir(), nil)
	owner := r.token("ops", "owner")

	r.as(owner, routes+"pause", 200)
	r.as(owner, routes+"run {}", 200)

	r.admin(routes+"pause", 200)
	r.as(owner, routes+"run {}", 403)
	r.as(owner, routes+"curate {}", 403)
	r.as(owner, routes+`run {"dryRun":true}`, 200)
	r.admin(routes+"run {}", 200)
}

// The first release wrote the home. It registered three versions of a skill, each with a prod.env.
func TestGoingBackPassesOverTheRemovalOfPrivateFiles(t *testing.T) {
	t.Parallel()
	for _, goBack := range []string{"knack fleet rollback deploy", "knack undo"} {
		home := t.TempDir()
		unpack := exec.CommandContext(t.Context(), "tar", "-xzpf", "testdata/versions-with-env.tar.gz", "-C", home)
		testkit.Must(t, unpack.Run())
		follow(t, home, ".", "knack fleet sync")

		// The agent comes and goes, since an undo would first take back its settings.
		for _, want := range []string{"Version 2.", "Version 1."} {
			follow(t, home, ".", goBack+"; mkdir box; knack agent add ops --sandbox host --home box")
			testkit.WantText(t, read(home, "box/.knack/skills/system/deploy/SKILL.md"), want)
			wantNothingPrivate(t, follow(t, home, ".", "ls -A box/.knack/skills/system/deploy"))
			follow(t, home, ".", "knack fleet sync; knack agent remove ops --yes; rm -rf box")
		}
	}
}
