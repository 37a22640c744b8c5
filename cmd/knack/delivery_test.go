//go:build unix

package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
)

func TestAWrongDatabaseWipesNothing(t *testing.T) {
	t.Parallel()
	r := serve(t, t.TempDir(), nil)
	b, file := newBox(t, r, nil, "ops", "host"), filepath.Join(r.home, ".knack/knack.db")
	r.publish("a", a1)
	r.publish("b", b1)
	b.assign("enable", "a")
	b.settles(holding{"a": a1})
	backup := read(file, "")
	b.assign("enable", "b")
	b.settles(holding{"a": a1, "b": b1})

	r.restart(func() { testkit.Must(t, os.WriteFile(file, []byte(backup), 0o600)) })
	for n := range 5 { // however much the restored one then changes
		r.publish("a", version("a", 2+n))
		b.fails("newer than this database", holding{"a": a1, "b": b1})
	}
	r.restart(func() {
		testkit.Must(t, os.Remove(file))
		testkit.Must(t, os.RemoveAll(filepath.Join(r.home, ".knack/archives")))
	})
	r.knack(adminToken, 0, "agent", "add", "ops", "--sandbox", "host", "--home", b.home)
	testkit.WantText(t, r.knack(adminToken, 1, "fleet", "sync"), "failing", "knack fleet sync --adopt --agent ops")
	b.fails("another installation", holding{"a": a1, "b": b1})
	r.knack(adminToken, 0, "fleet", "sync", "--adopt")
	b.settles(holding{})

	// Adopting is for the sandboxes of that moment.
	r.admin("PUT /api/admin/agents/later", 200)
	r.knack(adminToken, 0, "fleet", "sync", "--adopt")
	r.knack(adminToken, 0, "agent", "set", "later", "--sandbox", "host", "--home", b.home)
	r.soon(adminToken, "GET /api/agents/later/sandbox", "those of the agent")
}

func TestAPullTellsWhereItIs(t *testing.T) {
	t.Parallel()
	r, home := serve(t, t.TempDir(), nil), t.TempDir()
	token := r.token("ops", "agent")
	r.publish("a", a1)
	r.admin(`PUT /api/admin/agents/ops {"sandbox":{"backend":"pull"}}`, 200)
	r.admin("POST /api/admin/skills/a/enable", 200)
	testkit.WantText(t, r.knack(token, 0, "fleet", "pull", "--home", home), "system/a: placed", "has 1 skill, at revision 1")
	r.as(token, `POST /api/agents/~/tools/load_skill {"name":"a"}`, 200, "Run "+home+"/.knack/skills/system/a/scripts/run.sh")
	r.knack("wrong", 1, "fleet", "pull", "--watch")
}

func TestReplicasShareSandboxes(t *testing.T) {
	t.Parallel()
	cloud := testkit.StartCloud(t)
	env := slices.Concat(startCluster(t).env(), cloud.Env())
	one, two := serve(t, t.TempDir(), append(slices.Clone(env), "KNACK_NODE=one")), serve(t, t.TempDir(), append(slices.Clone(env), "KNACK_NODE=two"))
	local, hosted := newBox(t, one, cloud, "local", "host"), newBox(t, one, cloud, "hosted", "e2b")
	local.gateway, hosted.gateway = two, two
	two.publish("a", a1)
	hosted.settles(holding{})
	hosted.machine.Gate.Lock()
	two.admin("POST /api/admin/skills/a/enable", 200)
	local.settles(holding{"a": a1})
	local.write("own/SKILL.md", "From the other node's disk.")
	two.soon(local.token, "GET /api/agents/~/index", "From the other node")
	testkit.Eventually(t, func() error { return map[int64]error{0: errors.New("no upload waits")}[hosted.machine.Held.Load()] })
	if held := hosted.machine.Held.Load(); held != 1 {
		t.Errorf("%d syncs ran at once", held)
	}
	hosted.machine.Gate.Unlock()
	hosted.settles(holding{"a": a1})

	one.stop()
	two.admin("POST /api/admin/skills/a/disable", 200)
	hosted.settles(holding{})
	local.fails(`"node":"one"`, holding{"a": a1})
	serve(t, t.TempDir(), one.env)
	local.settles(holding{})
}

// More of them hang than there are slots for quick syncs.
func TestHungSandboxesHoldUpNoOther(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	var hung atomic.Int64
	provider := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		hung.Add(1)
		<-release
	}))
	defer provider.Close()
	defer close(release)
	r := serve(t, t.TempDir(), []string{"E2B_API_KEY=" + testkit.CloudKey, "E2B_API_URL=" + provider.URL})
	var adding sync.WaitGroup
	for n := range 80 {
		adding.Go(func() {
			r.send(adminToken, fmt.Sprintf(`PUT /api/admin/agents/hung%d {"sandbox":{"backend":"e2b","id":"x"}}`, n))
		})
	}
	adding.Wait()
	b := newBox(t, r, nil, "ops", "host")
	r.publish("a", a1)
	b.assign("enable", "a")
	b.settles(holding{"a": a1})
	if status := r.admin("GET /api/admin/sandboxes", 200); hung.Load() < 64 || strings.Contains(status, "lastError") {
		t.Errorf("%d hung, and some had timed out first: %.500s", hung.Load(), status)
	}
}

// TestALiveSandbox runs only if KNACK_TEST_SANDBOX is BACKEND:ID, with the provider's variables set.
// It writes in .knack-test below that sandbox's home.
func TestALiveSandbox(t *testing.T) {
	backend, id, given := strings.Cut(os.Getenv("KNACK_TEST_SANDBOX"), ":")
	if !given {
		t.Skip("set KNACK_TEST_SANDBOX to e2b:ID, daytona:ID or tenki:ID")
	}
	r := serve(t, t.TempDir(), slices.DeleteFunc(os.Environ(), func(v string) bool {
		return !strings.HasPrefix(v, strings.ToUpper(backend)+"_") && !strings.Contains(strings.ToUpper(v), "_PROXY=")
	}))
	r.publish("a", a1)
	settings, _ := json.Marshal(store.Sandbox{Backend: backend, ID: id, Home: os.Getenv("KNACK_TEST_SANDBOX_HOME"), Dir: ".knack-test/" + rand.Text()})
	r.admin(`PUT /api/admin/agents/live {"sandbox":`+string(settings)+`}`, 200)
	for _, verb := range []string{"enable", "disable"} {
		r.admin("POST /api/agents/live/skills/a/"+verb, 200)
		r.admin("POST /api/agents/live/sandbox/ensure", 200, `"state":"running","pending_sync_skills":false`)
		// With its archive gone, a check that found any difference could not mend it.
		r.restart(func() { testkit.Must(t, os.RemoveAll(filepath.Join(r.home, ".knack/archives"))) })
		r.admin(`POST /api/agents/live/sandbox/ensure {"fresh":true}`, 200, `"pending_sync_skills":false`)
	}
}
