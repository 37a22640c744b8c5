//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
)

func loadOwn(name string) string {
	return `POST /api/agents/~/tools/load_skill {"name":"` + name + `"}`
}

func recallsOverHTTP(t *testing.T, env []string) {
	const procedure = "Build the service, run its tests, and then send it to the staging cluster, one region at a time."
	const saving = `POST /api/agents/~/tools/save_skill {"name":"NAME","description":"Mine.","body":"` + procedure + `"}`

	r := serve(t, t.TempDir(), env)
	agent := r.token("ops", "agent")
	owner := r.token("ops", "owner")
	r.admin(`PUT /api/admin/agents/ops {"tools":["save_skill"],"authoring":"auto"}`, 200)
	r.admin(`PUT /api/admin/agents/away {"sandbox":{"backend":"pull"}}`, 200)
	r.admin(registering("deploy", "---\nname: deploy\ndescription: D.\n---\n"+procedure), 201)
	r.as(agent, strings.Replace(saving, "NAME", "mine", 1), 200)
	r.admin(`POST /api/admin/skills/deploy/enable {"agentId":"*"}`, 200)
	r.as(agent, loadOwn("mine"), 200, procedure)
	r.as(agent, loadOwn("deploy"), 200, procedure) // which the gateway then keeps in memory

	r.as(owner, "POST /api/admin/skills/deploy/recall", 403)
	r.admin(`POST /api/admin/skills/deploy/recall {"reason":"Bad."}`, 200, `"unconfirmed":[{"agentId":"away"`)
	for _, name := range []string{"deploy", "mine"} {
		r.as(agent, loadOwn(name), 404)
		r.as(agent, "GET /api/agents/~/library/"+name+"/raw?path=SKILL.md", 404)
		r.as(owner, `POST /api/agents/~/commands/resolve {"message":"/`+name+`"}`, 404)
		r.as(owner, "GET /api/agents/~/library/"+name+"/why", 200, `"topic":"recalled"`, `"usable":false`)

		listed := r.as(agent, "GET /api/agents/~/index", 200) + r.as(agent, "GET /api/agents/~/commands", 200) +
			r.as(agent, `POST /api/agents/~/tools/list_skills {"query":"staging cluster"}`, 200)
		if strings.Contains(listed, `"`+name+`\"`) || strings.Contains(listed, "- "+name+":") {
			t.Errorf("%s is still listed: %s", name, listed)
		}
	}
	r.as(agent, strings.Replace(saving, "NAME", "again", 1), 409)
	r.admin("GET /api/admin/fleet/skills/deploy", 200, procedure, `"recalled":"`)

	// An owner can neither lift it, undo it, nor get round it by an assignment.
	r.as(owner, "DELETE /api/admin/skills/deploy/recall", 403)
	entry := parse[[]struct{ ID json.Number }](t, r.admin("GET /api/agents/ops/history?name=deploy", 200))[0].ID
	undoing := `POST /api/agents/ops/undo {"id":` + entry.String() + `}`
	if answer, _ := r.send(owner, undoing); answer[0] != '4' {
		t.Errorf("an owner's undo got %s", answer)
	}
	r.as(owner, "POST /api/agents/ops/skills/deploy/enable", 200)
	r.as(agent, loadOwn("deploy"), 404)

	r.admin(undoing, 200)
	r.as(agent, loadOwn("deploy"), 200, procedure)
	r.as(agent, loadOwn("mine"), 200, procedure)
}

func tellingHosts(t *testing.T, env []string) {
	const picture = "\x89PNG\r\n\x1a\n\x00\xff"

	r := serve(t, t.TempDir(), env)
	agent := r.token("ops", "agent")
	other := r.token("other", "agent")
	for id, field := range map[string]string{"deploy": "x: y", "wipe": "user_only: true"} {
		files, err := tree.New([]tree.File{
			tree.Plain("SKILL.md", []byte(testkit.Skill(id, "D", field)), false),
			tree.Plain("assets/logo.png", []byte(picture), false),
			tree.Plain(".env", []byte("PRIVATE=1"), false),
		})
		testkit.Must(t, err)
		r.publish(id, files)
		r.admin("POST /api/agents/ops/skills/"+id+"/enable", 200)
	}

	const raw = "GET /api/agents/~/library/deploy/raw?path="
	answer, header := r.send(agent, raw+"assets/logo.png")
	if answer != "200 "+picture || header.Get("Content-Type") != "application/octet-stream" {
		t.Errorf("got %q as %s", answer, header.Get("Content-Type"))
	}
	for _, path := range []string{".env", "assets", "../wipe/SKILL.md", "/SKILL.md/x", "none"} {
		r.as(agent, raw+path, 404)
	}
	r.as(agent, raw, 400)
	r.as(other, raw+"assets/logo.png", 404)
	r.as(agent, "GET /api/agents/~/library/wipe/raw?path=assets/logo.png", 404)

	r.admin("POST /api/agents/other/skills/deploy/enable", 200)
	for _, token := range []string{agent, agent, other} {
		r.as(token, loadOwn("deploy"), 200)
	}
	testkit.WantText(t, r.knack(adminToken, 0, "usage", "--all"), "3 loads by 2 agents", "never loaded")
	r.knack(agent, 1, "usage", "--all")

	// One client listens as the newest protocol has it, and one as the older ones do.
	changed := make(chan bool, 10)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
	})
	transport := &mcp.StreamableClientTransport{Endpoint: r.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(agent)}}
	listener, err := client.Connect(t.Context(), transport, nil)
	testkit.Must(t, err)
	defer listener.Close()
	events := openEvents(t, r, other)

	r.admin("POST /api/admin/skills/deploy/recall", 200)
	select {
	case <-changed:
	case <-time.After(time.Minute):
		t.Fatal("subscriptions/listen announced nothing")
	}
	for line := ""; !strings.Contains(line, "notifications/tools/list_changed"); {
		line, err = events.ReadString('\n')
		testkit.Must(t, err)
	}

	// A stream ends with its token, and keeps no gateway from stopping.
	r.admin("DELETE /api/admin/agents/other", 200)
	_, err = io.ReadAll(events)
	testkit.Must(t, err)
	openEvents(t, r, agent)
	r.stop()
}

func openEvents(t *testing.T, r *replica, token string) *bufio.Reader {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.url+"/mcp", nil)
	testkit.Must(t, err)
	req.Header.Set("Accept", "text/event-stream")

	client := &http.Client{Transport: bearer(token), Timeout: time.Minute}
	resp, err := client.Do(req) //nolint:bodyclose // the cleanup closes it
	testkit.Must(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	return bufio.NewReader(resp.Body)
}
