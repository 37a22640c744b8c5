//go:build unix

package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

var backends = []string{"host", "docker", "e2b", "daytona", "tenki", "pull"}

// A box is an agent's sandbox, and the host that looks after it.
type box struct {
	t              *testing.T
	gateway        *replica
	cloud          *testkit.Cloud
	agent, backend string
	token          string
	home           string // as the gateway names it
	told           string // as the agent does
	seen           string // where a test sees what the agent sees
	machine        *testkit.Machine
	process        *exec.Cmd // the container, or the pull
}

func newBox(t *testing.T, r *replica, cloud *testkit.Cloud, agent, backend string) *box {
	b := &box{t: t, gateway: r, cloud: cloud, agent: agent, backend: backend, token: r.token(agent, "agent")}
	t.Cleanup(b.halt)
	b.replace()
	return b
}

// replace gives the agent an empty sandbox, with a name that a careless shell would trip on.
func (b *box) replace() {
	b.halt()
	scratch, err := os.MkdirTemp(b.gateway.home, "box")
	b.home = filepath.Join(scratch, `it's a $(touch x) "home"`)
	testkit.Must(b.t, errors.Join(err, os.Mkdir(b.home, 0o755)))
	settings := store.Sandbox{Backend: b.backend, Home: b.home}
	switch b.told, b.seen = b.home, b.home; b.backend {
	case "docker":
		b.told = b.t.TempDir()
		settings.Mount = b.told
		b.mount()
	case "e2b", "daytona", "tenki":
		if b.machine != nil {
			b.cloud.Destroy(b.machine)
		}
		b.machine = b.cloud.Create(b.home)
		settings.ID = b.machine.ID
	}
	body, _ := json.Marshal(settings)
	b.gateway.admin(fmt.Sprintf(`PUT /api/admin/agents/%s {"sandbox":%s}`, b.agent, body), 200)
	b.resume()
}

// mount binds the home in a namespace of its own, as a container engine would.
func (b *box) mount() {
	cmd := exec.Command("unshare", "-m", "sh", "-c", `mount --bind "$0" "$1" && echo && exec sleep 1000`, b.home, b.told)
	if out, _ := cmd.StdoutPipe(); cmd.Start() == nil {
		b.process = cmd
		if _, err := out.Read(make([]byte, 1)); err == nil {
			b.seen = fmt.Sprintf("/proc/%d/root%s", cmd.Process.Pid, b.told)
			return
		}
	}
	b.t.Log("this system permits no bind mount, so docker's folder is read directly")
}

func (b *box) halt() {
	if b.process != nil {
		_, _ = b.process.Process.Kill(), b.process.Wait() // it was told to
		b.process = nil
	}
}

// pause tells the gateway only where it has no provider to ask.
func (b *box) pause() {
	switch {
	case b.machine != nil:
		b.machine.SetPaused(true)
	case b.backend == "pull":
		b.halt()
	default:
		b.gateway.as(b.token, "POST /api/agents/~/sandbox/pause", 200, `"state":"paused"`)
	}
}

func (b *box) resume() {
	if b.machine != nil {
		b.machine.SetPaused(false)
	} else if b.backend == "pull" && b.process == nil {
		b.process = command(b.gateway.home, "knack", "fleet", "pull", "--watch", "--server", b.gateway.url)
		b.process.Env = append(b.process.Env, "KNACK_TOKEN="+b.token, "HOME="+b.t.TempDir())
		testkit.Must(b.t, b.process.Start())
	}
	b.gateway.as(b.token, "POST /api/agents/~/sandbox/ensure", 200)
}

func (b *box) path(rel string) string { return filepath.Join(b.seen, ".knack", "skills", rel) }

func (b *box) write(rel, content string) {
	b.t.Helper()
	testkit.Must(b.t, errors.Join(os.MkdirAll(filepath.Dir(b.path(rel)), 0o755), os.WriteFile(b.path(rel), []byte(content), 0o644)))
}

func (b *box) status() delivery.Status {
	return parse[delivery.Status](b.t, b.gateway.admin("GET /api/agents/"+b.agent+"/sandbox", 200))
}

func (b *box) assign(verb string, ids ...string) {
	b.t.Helper()
	for _, id := range ids {
		b.gateway.admin(fmt.Sprintf("POST /api/agents/%s/skills/%s/%s", b.agent, id, verb), 200)
	}
}

// version is the files of a skill, each of which says which version it belongs to.
func version(id string, n int) *tree.Tree {
	t, _ := tree.New([]tree.File{
		tree.Plain("SKILL.md", fmt.Appendf(nil, "---\nname: %s\ndescription: Version %d.\n---\nRun {baseDir}/scripts/run.sh\n", id, n), false),
		tree.Plain("scripts/run.sh", fmt.Appendf(nil, "echo %d\n", n), true),
		tree.Plain(fmt.Sprintf("references/it's número %d.txt", n), nil, false),
	})
	return t
}

func (r *replica) publish(id string, files *tree.Tree) {
	r.t.Helper()
	r.admin(publishing(id, files), 201)
}

func publishing(id string, files *tree.Tree) string {
	packed, _ := blob.Pack(files)
	return fmt.Sprintf(`POST /api/admin/skills {"id":%q,"name":%[1]q,"description":"As given.","force":true,"archive":%q}`, id, base64.StdEncoding.EncodeToString(packed))
}

type holding map[string]*tree.Tree

// differs compares the system folder with what it should hold, but for the agent's folder "mine".
func (b *box) differs(want holding) error {
	folders, _ := os.ReadDir(b.path("system"))
	ids := slices.Collect(maps.Keys(want))
	for _, f := range folders {
		ids = append(ids, f.Name())
	}
	for _, id := range ids {
		got, _, err := tree.Read(b.path("system/"+id), skill.DefaultLimits())
		if id != "mine" && (err != nil || got.ID() != want[id].ID()) {
			return fmt.Errorf("%s: %s differs: %v, %w", b.agent, id, tree.Differences(want[id], got), err)
		}
	}
	return nil
}

// settles waits until the gateway and the folder agree on some skills.
func (b *box) settles(want holding) {
	b.t.Helper()
	testkit.Eventually(b.t, func() error {
		if s := b.status(); s.Pending || s.Wanted != s.Delivered || s.Error != "" {
			return fmt.Errorf("%+v", s)
		}
		return b.differs(want)
	})
}

// fails waits for an error, and sees that the folder is as it was.
func (b *box) fails(part string, still holding) {
	b.t.Helper()
	b.gateway.soon(adminToken, "GET /api/agents/"+b.agent+"/sandbox", part)
	if testkit.Must(b.t, b.differs(still)); !b.status().Pending {
		b.t.Fatal("a failure has set no flag")
	}
}

func (b *box) sync(more string) {
	b.gateway.admin(fmt.Sprintf(`POST /api/admin/skills/sync {"agentId":%q%s}`, b.agent, more), 200)
}

// restart keeps the address, where pulls look for it.
func (r *replica) restart(meanwhile func()) {
	_, _ = r.cmd.Process.Kill(), r.cmd.Wait() // as a crash would
	meanwhile()
	*r = *serve(r.t, r.home, r.env, "--listen", strings.TrimPrefix(r.url, "http://"))
}
