//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/testkit"
)

// A portModel knows the port only if a skill's description tells it, and puts markup in its answer.
type portModel struct {
	env       []string
	requests  atomic.Int64
	meanwhile atomic.Pointer[func()] // is called once, during the next request
}

func newPortModel(t *testing.T) *portModel {
	m := &portModel{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		if meanwhile := m.meanwhile.Swap(nil); meanwhile != nil {
			(*meanwhile)()
		}
		answer := "<script>guess()</script>"
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "is 4711") {
			answer += " 4711"
		}
		testkit.Says(answer)(w, r)
	}))
	t.Cleanup(server.Close)
	m.env = []string{"KNACK_MODEL_URL=" + server.URL + "/v1", "KNACK_MODEL=scripted"}
	return m
}

// portSkill has cases that look for a port, which a version may get right or wrong.
func portSkill(description, wanted string) testkit.Files {
	var cases []string
	for i := range 12 {
		cases = append(cases, fmt.Sprintf(`{"prompt":"Port %d?","checks":[{"type":"contains","value":%q}]}`, i, wanted))
	}
	return testkit.Files{
		"SKILL.md":         testkit.Skill("ports", description),
		"evals/evals.json": `{"evals":[` + strings.Join(cases, ",") + `]}`,
	}
}

func withTest(args ...string) []string { return append(args, "--test", "--runs", "1", "--yes") }

func TestAnUpdateThatHurtsIsStopped(t *testing.T) {
	t.Parallel()
	home, source, model := t.TempDir(), filepath.Join(t.TempDir(), "ports"), newPortModel(t)
	knack := func(args ...string) string { return mustHere(t, home, model.env, args...) }
	refused := func(args ...string) { refusedHere(t, home, model.env, args...) }

	testkit.Write(t, source, portSkill("The port is 4711.", "4711"))
	knack("install", source, "-g")

	// The new version also rewrites the cases to suit itself.
	testkit.Write(t, source, portSkill("The port is 80.", "guess"))
	refused(withTest("update")...)
	if model.requests.Load() != 0 {
		t.Fatal("an unreviewed skill was run")
	}
	knack("review", "ports", "--yes")
	refused("update", "--test")
	if model.requests.Load() != 0 {
		t.Fatal("a third party's changes were run without a yes")
	}

	refused(withTest("update")...)
	testkit.WantText(t, knack("show", "ports", "--json"), "is 4711")
	testkit.WantText(t, knack("why", "ports"), "another version was tested", "hurts")

	// A version that arrives during the test is not the one that has passed.
	testkit.Write(t, source, portSkill("The port is 4711, still.", "4711"))
	model.meanwhile.Store(new(func() { testkit.Write(t, source, portSkill("The port is 81.", "4711")) }))
	refused(withTest("update")...)
	testkit.WantText(t, knack("show", "ports", "--json"), "is 4711.")

	testkit.Write(t, source, portSkill("The port is 4711, still.", "4711"))
	knack(withTest("update")...)
	testkit.WantText(t, knack("show", "ports", "--json"), "is 4711, still")
}

func TestAResultFollowsItsSkill(t *testing.T) {
	t.Parallel()
	home, model := t.TempDir(), newPortModel(t)
	knack := func(args ...string) string { return mustHere(t, home, model.env, args...) }
	folder := filepath.Join(home, ".knack", "library", "ports")
	testkit.Write(t, folder, portSkill("The port is 4711.", "4711"))
	testkit.Write(t, folder, testkit.Files{"evals/result.json": `{"verdict":"helps"}`})

	r := serve(t, home, nil)
	evidence := func() trial.Evidence {
		return parse[trial.Evidence](t, r.admin("GET /api/agents/default/library/ports/evidence", 200))
	}
	if e := evidence(); e.Result != nil || len(e.Claims) != 1 {
		t.Fatalf("a report inside the skill gives %+v", e)
	}

	knack("test", "ports", "--runs", "1", "--yes")
	testkit.WantText(t, knack("why", "ports"), "helps: +100 points", "author's claim")

	const base = "/console/agents/default/"
	admin, id := signedInAs(r, adminToken), evidence().Result.ID
	admin.sees(200, base+"skills/ports?tab=tests", "", "100% pass", `class="baseline"`, "tests/"+id)
	if page := admin.sees(200, base+"tests/"+id, "", "&lt;script&gt;guess"); strings.Contains(page, "<script>guess") {
		t.Error("a transcript's markup reaches the page")
	}
	r.as(r.token("default", "owner"), "GET /api/admin/tests/"+id, 403)

	// A proposal that hurts stays in the Inbox, with its result.
	r.admin(`PUT /api/admin/agents/default {"skillLearning":true}`, 200)
	r.admin(`POST /api/agents/default/tools/save_skill {"name":"ports","description":"The port is 80."}`, 200)
	refusedHere(t, home, model.env, withTest("proposals", "approve", "1")...)
	admin.sees(200, base+"inbox", "", "approve-1", ">hurts<", "-100 points")

	testkit.Write(t, folder, testkit.Files{"SKILL.md": testkit.Skill("ports", "Edited by hand.")})
	if evidence().Stale == "" {
		t.Error("the result holds for an edited skill")
	}
	admin.sees(200, base+"skills/ports?tab=tests", "", "no longer holds")
}

func TestARolloutIsTestedOnTheCallersMachine(t *testing.T) {
	t.Parallel()
	r, model := serve(t, t.TempDir(), nil), newPortModel(t)
	laptop, folder := t.TempDir(), filepath.Join(t.TempDir(), "ports")
	env := append([]string{"KNACK_SERVER=" + r.url, "KNACK_TOKEN=" + adminToken}, model.env...)
	start := withTest("fleet", "rollout", "start", "ports", "--path", folder, "--percent", "10")

	testkit.Write(t, folder, portSkill("The port is 4711.", "4711"))
	mustHere(t, laptop, env, "fleet", "register", "ports", "--path", folder)
	testkit.Write(t, folder, portSkill("The port is 80.", "4711"))
	refusedHere(t, laptop, env, start...)
	if model.requests.Load() == 0 {
		t.Fatal("the rollout was refused without a test")
	}

	// The registered version changes during the test, which then no longer says anything.
	other := filepath.Join(t.TempDir(), "ports")
	testkit.Write(t, other, portSkill("The port is 4711, says another admin.", "4711"))
	testkit.Write(t, folder, portSkill("The port is 4711, still.", "4711"))
	model.meanwhile.Store(new(func() {
		if out, err := here(t, t.TempDir(), env, "fleet", "register", "ports", "--path", other); err != nil {
			t.Error(out)
		}
	}))
	refusedHere(t, laptop, env, start...)
	r.admin("GET /api/admin/fleet/rollouts/ports", 404)

	mustHere(t, laptop, env, start...)
	r.admin("GET /api/admin/fleet/rollouts/ports", 200)

	r.knack(adminToken, 2, "update", "--test")
	r.knack(adminToken, 2, "usage", "--from-clients")
}
