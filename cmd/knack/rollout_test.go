//go:build unix

package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/testkit"
)

const rollouts = "/api/admin/fleet/rollouts/"

// rollingOut is the request that starts a rollout. Fields are more of its JSON.
func rollingOut(id string, files *tree.Tree, fields string) string {
	packed, _ := blob.Pack(files)
	return fmt.Sprintf(`POST %s%s {"archive":%q,%s}`, rollouts, id, base64.StdEncoding.EncodeToString(packed), fields)
}

// worded is a skill with one word in its description, its body and its file.
func worded(word string) *tree.Tree {
	document := fmt.Appendf(nil, "---\nname: deploy\ndescription: By %s.\n---\nUse %[1]s.\n", word)
	files, _ := tree.New([]tree.File{
		tree.Plain("SKILL.md", document, false),
		tree.Plain("notes.md", []byte("On "+word), false),
	})
	return files
}

// serveTwice returns two replicas, or on SQLite one gateway twice. They have the skill deploy on for all agents.
func serveTwice(t *testing.T, env []string) (first, second *replica) {
	first = serve(t, t.TempDir(), env)
	second = first
	if env != nil {
		second = serve(t, t.TempDir(), env)
	}
	first.admin(strings.Replace(publishing("deploy", worded("tractor")), "As given.", "By tractor.", 1), 201)
	first.admin(`POST /api/admin/skills/deploy/enable {"agentId":"*"}`, 200)
	return first, second
}

// wantVersion checks that every way of reading the skill gives an agent one version, and not the other.
func (r *replica) wantVersion(token, word, other string) {
	r.t.Helper()
	const tools = "POST /api/agents/~/tools/"
	r.soon(token, "GET /api/agents/~/index", "By "+word)

	asAgent := &http.Client{Transport: bearer(token)}
	transport := &mcp.StreamableClientTransport{Endpoint: r.url + "/mcp", HTTPClient: asAgent}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(r.t.Context(), transport, nil)
	testkit.Must(r.t, err)
	defer client.Close()

	answers := []string{
		r.as(token, "GET /api/agents/~/index", 200),
		r.as(token, tools+`load_skill {"name":"deploy"}`, 200),
		r.as(token, tools+`load_skill {"name":"deploy","file":"notes.md"}`, 200),
		r.as(token, "GET /api/agents/~/library/deploy/raw?path=notes.md", 200),
		r.as(token, tools+`list_skills {"query":"`+word+`"}`, 200, "deploy"),
		r.as(token, `POST /api/agents/~/commands/resolve {"message":"/deploy"}`, 200),
		session{client, r.t}.call("load_skill", `{"name":"deploy"}`),
	}
	for _, answer := range answers {
		if !strings.Contains(answer, word) || strings.Contains(answer, other) {
			r.t.Errorf("want only %s in: %s", word, answer)
		}
	}
	if found := r.as(token, tools+`list_skills {"query":"`+other+`"}`, 200); strings.Contains(found, "deploy") {
		r.t.Errorf("the search found the other version: %s", found)
	}
}

func rollingOutToAGroup(t *testing.T, env []string) {
	first, second := serveTwice(t, env)
	pushed := newBox(t, first, nil, "pushed", "host")
	pulled := newBox(t, second, nil, "pulled", "pull")
	other := newBox(t, first, nil, "other", "host")
	first.admin(`PUT /api/admin/agents/pushed {"groups":["canary"]}`, 200)
	first.admin(`PUT /api/admin/agents/pulled {"groups":["canary"]}`, 200)
	want := func(b *box, word, not string) {
		t.Helper()
		second.wantVersion(b.token, word, not)
		b.settles(holding{"deploy": worded(word)})
	}

	start := rollingOut("deploy", worded("zeppelin"), `"groups":["canary"]`)
	first.admin(start, 201, `"history"`)
	want(pushed, "zeppelin", "tractor")
	want(pulled, "zeppelin", "tractor")
	want(other, "tractor", "zeppelin")
	second.admin("GET /api/agents/pushed/library/deploy/why", 200, `"rollout"`, "group canary")
	second.admin("GET /api/agents/pushed/skills", 200, `"id":"deploy"`, "By zeppelin")
	second.admin("GET /api/admin/skills/deploy", 200, "By tractor")
	second.admin("GET /metrics", 200, "knack_rollouts 1", `knack_loads_total{tier="assigned"} 9`,
		`knack_sandboxes{state="in-sync"} 3`, `knack_deliveries_total{mode="pull",result="failed"} 0`)

	status := parse[fleet.RolloutStatus](t, second.admin("GET "+rollouts+"deploy", 200))
	next, old := status.New, status.Old
	if next.Agents != 2 || old.Agents != 2 || next.Sandboxes.InSync != 2 || next.Loads != 6 || old.Loads != 3 {
		t.Errorf("got %+v", status)
	}

	if strings.Contains(first.admin(start, 201), `"history"`) {
		t.Error("the same start made a second entry")
	}
	second.admin(rollingOut("deploy", worded("canoe"), `"percent":5`), 409)
	second.admin(publishing("deploy", worded("canoe")), 409)
	second.admin("POST "+rollouts+"deploy/finish?rollout=another", 409)

	first.admin("POST "+rollouts+"deploy/abort", 200, `"state":"aborted"`)
	want(pulled, "tractor", "zeppelin")
	first.admin("POST /api/agents/default/undo", 200)
	want(pushed, "zeppelin", "tractor")
	first.admin("POST "+rollouts+"deploy/finish", 200, `"state":"finished"`)
	want(other, "zeppelin", "tractor")
	first.admin("POST "+rollouts+"deploy/abort", 404)
}

func abortingByTheRule(t *testing.T, env []string) {
	first, second := serveTwice(t, env)
	tokens := map[string]string{}
	for _, agent := range []string{"old1", "old2", "old3", "new1", "new2", "new3"} {
		tokens[agent] = first.token(agent, "agent")
		first.admin(fmt.Sprintf(`PUT /api/admin/agents/%s {"groups":[%q]}`, agent, agent[:3]), 200)
	}
	first.admin(rollingOut("deploy", worded("zeppelin"), `"groups":["new"],"autoAbort":true`), 201)
	second.soon(tokens["new1"], "GET /api/agents/~/index", "zeppelin")

	const (
		load   = `{"tool":"load_skill","arguments":{"name":"deploy"}}`
		broken = `{"tool":"bash","failed":true}`
		turns  = "POST /api/agents/~/turns "
	)
	second.as(tokens["old1"], turns+`{"calls":[`+broken+`]}`, 200)
	second.as(tokens["old1"], turns+`{"calls":[`+broken+`,`+load+`,`+load+`]}`, 200)
	second.as(tokens["old1"], turns+`{"failed":false,"calls":[`+load+`,`+broken+`]}`, 200)
	second.as(tokens["new1"], turns+`{"calls":[`+load+`,`+broken+`,`+load+`]}`, 200)
	second.as(tokens["new1"], turns+`{"started":"deploy","failed":true}`, 200)
	second.as(tokens["new1"], `POST /api/agents/~/outcomes {"skills":["web-research","nothing"],"failed":true}`, 200,
		`"counted":0`)
	first.admin("GET "+rollouts+"deploy", 200, `"turns":2,"failedTurns":0`, `"turns":2,"failedTurns":2`)

	report := func(agent string, failed bool) {
		for i := range 15 {
			outcome := fmt.Sprintf(`POST /api/agents/~/outcomes {"skills":["deploy"],"failed":%v}`, failed)
			[]*replica{first, second}[i%2].as(tokens[agent], outcome, 200)
		}
	}
	report("old1", false)
	report("old2", false)
	report("old3", false)
	report("new1", true)
	first.admin("GET "+rollouts+"deploy", 200, `"state":"running"`, `"clearlyWorse":false`)

	report("new2", true)
	report("new3", true)
	first.soon(adminToken, "GET "+rollouts+"deploy", `"endedBy":"auto-abort"`)
	second.wantVersion(tokens["new1"], "tractor", "zeppelin")
	if audit := first.admin("GET /api/admin/audit", 200); strings.Count(audit, `"auto-abort"`) != 1 {
		t.Errorf("want one abort in: %s", audit)
	}
}
