//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/testkit"
)

func groupsOnAGateway(t *testing.T, env []string) {
	r := serve(t, t.TempDir(), env)
	owner := r.token("ops", "owner")
	r.admin(registering("deploy", testkit.Skill("deploy", "Ships.")), 201)
	r.admin("POST /api/admin/skills/deploy/enable", 200)
	r.admin(`PUT /api/admin/agents/ops {"groups":["eu"]}`, 200, `"groups":["eu"]`)
	r.admin(`PUT /api/admin/agents/ops {"groups":["a,b"]}`, 400)
	r.admin(`POST /api/assignments {"skillId":"deploy","groups":["eu"],"to":"off"}`, 200)

	// An owner can neither leave the group, nor get round what it has turned off.
	r.as(owner, "POST /api/agents/ops/skills/deploy/enable", 403)
	r.as(owner, "POST /api/agents/ops/skills/deploy/disable", 200)
	r.as(owner, "POST /api/agents/ops/skills/deploy/enable", 403)
	r.as(owner, "DELETE /api/agents/ops/skills/deploy/assignment", 200)
	r.as(owner, `POST /api/assignments {"skillId":"deploy","groups":["eu"],"to":"on"}`, 403)
	r.as(owner, `PATCH /api/agents/ops {"groups":[]}`, 400)
	r.knack(owner, 1, "agent", "set", "ops", "--groups=")
	r.as(owner, "GET /api/agents/ops/assignments?id=deploy", 200)
	r.as(owner, "GET /api/agents/ops/library/deploy/why", 200, "the group eu")

	r.admin("GET /api/admin/fleet/agent-ids?group=eu", 200, `["ops"]`)
	r.admin("GET /api/admin/fleet/skills/deploy", 200, `"firstExceptions":["ops"]`)
	r.admin("GET /api/admin/skills/assignments?groups=true", 200, `"@eu"`)
	if listed := r.admin("GET /api/admin/skills/assignments", 200); strings.Contains(listed, "@eu") {
		t.Errorf("OpenHermit's list has a group: %s", listed)
	}

	r.admin("POST /api/agents/~/undo", 200)
	r.as(owner, "GET /api/agents/ops/index", 200, "As given.")
}

func applyingOnAGateway(t *testing.T, env []string) {
	r := serve(t, t.TempDir(), env)
	owner := r.token("ops", "owner")
	source := t.TempDir()
	write := func(name, content string) {
		testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(source, name)), 0o755))
		testkit.Must(t, os.WriteFile(filepath.Join(source, name), []byte(content), 0o644))
	}
	write("deploy/SKILL.md", testkit.Skill("deploy", "Ships."))
	write("notes/SKILL.md", testkit.Skill("notes", "Notes."))

	// There are more settings than a list of history shows.
	agents := []string{"ops"}
	for i := range 25 {
		agents = append(agents, fmt.Sprint("a", i))
	}
	members := strings.Join(agents, ", ")
	write("fleet.yaml", "version: 1\ngroups: {eu: ["+members+"]}\nassignments: {deploy: {groups: {eu: on}}}\n")

	// What is confirmed is what is done.
	plan := parse[fleet.ApplyPlan](t, r.admin(fmt.Sprintf(`POST /api/admin/fleet/plan {"source":%q}`, source), 200))
	apply := fmt.Sprintf(`POST /api/admin/fleet/apply {"source":%q,"expect":%q}`, source, plan.Checksum)
	write("deploy/more.md", "More.")
	r.admin(apply, 409)
	testkit.Must(t, os.Remove(filepath.Join(source, "deploy/more.md")))
	r.admin(apply, 200, `"history":`)
	r.admin(apply, 200, `"skills":[],"settings":[]`)
	r.as(owner, "GET /api/agents/ops/index", 200, "Ships.")

	// An undo that cannot delete a skill leaves the settings too.
	r.as(owner, "POST /api/agents/ops/skills/notes/enable", 200)
	r.admin("POST /api/agents/~/undo", 400)
	r.admin("GET /api/admin/fleet/groups", 200, `"members":26,"on":["deploy"]`)

	// An owner's choice is not pruned, and is exported as the owner's.
	testkit.WantText(t, r.knack(adminToken, 0, "fleet", "apply", source, "--prune"), "Nothing to change")
	exported := t.TempDir()
	r.knack(adminToken, 0, "fleet", "export", exported)
	testkit.WantText(t, r.knack(adminToken, 0, "fleet", "apply", exported, "--prune"), "Nothing to change")
	r.admin("GET /api/admin/fleet/export", 200, `"notes":{"owners":{"ops":true}}`)

	r.as(owner, "DELETE /api/agents/ops/skills/notes/assignment", 200)
	r.admin("POST /api/agents/~/undo", 200)
	r.admin("GET /api/admin/fleet/groups", 200, `[]`)
	r.knack(adminToken, 0, "fleet", "apply", exported, "--yes")
	r.as(owner, "GET /api/agents/ops/index", 200, "Ships.", "Notes.")

	// The gateway's policy holds, though the operator's machine has none.
	write("deploy/more.md", "More.")
	repository := "file://" + source
	for _, args := range []string{"init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm one"} {
		testkit.Must(t, command(source, "git", strings.Fields(args)...).Run())
	}
	rules := fmt.Sprintf("sources: {deny: [%q]}\n", repository)
	testkit.Must(t, os.MkdirAll(filepath.Join(r.home, ".knack"), 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(r.home, ".knack", "knack.yaml"), []byte(rules), 0o600))
	testkit.WantText(t, r.knack(adminToken, 1, "fleet", "apply", repository, "--yes"), "knack.yaml")
	testkit.WantText(t, r.knack(adminToken, 1, "fleet", "register", "deploy", repository), "knack.yaml")
}
