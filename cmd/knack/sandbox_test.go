//go:build unix

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/testkit"
)

// TestSandboxes runs one suite on every backend.
func TestSandboxes(t *testing.T) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			cloud := testkit.StartCloud(t)
			r := serve(t, t.TempDir(), cloud.Env())
			r.publish("a", a1)
			r.publish("b", b1)
			for i, scenario := range []func(*box){
				followsAssignments, leavesTheAgentsFiles, keepsWhatTheAgentWrote, repairs, waitsOutAPause, tellsTheAgent, withholds, needsEverySource, refusesAStranger, outlastsFaults, countsRoundTrips,
			} {
				b := newBox(t, r, cloud, fmt.Sprint("agent", i), backend)
				scenario(b)
				b.halt()
				r.admin("DELETE /api/admin/agents/"+b.agent, 200)
			}
			r.stop()
			if stored := read(r.home, "log") + read(r.home, ".knack/knack.db"); strings.Contains(stored, testkit.CloudKey) || !strings.Contains(stored, "SQLite") {
				t.Error("the key is in the log or the database")
			}
		})
	}
}

var a1, b1 = version("a", 1), version("b", 1)

func followsAssignments(b *box) {
	b.gateway.publish("c", version("c", 1))
	b.assign("enable", "a", "c")
	b.settles(holding{"a": a1, "c": version("c", 1)})
	before := map[string]os.FileInfo{b.home: nil, b.path("system"): nil, b.path("system/a"): nil}
	for path := range before {
		before[path], _ = os.Stat(path)
	}
	big, noise := version("c", 2), make([]byte, 5<<20) // more than one message of gRPC
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	big, _ = tree.New(append(big.Files, tree.Plain("assets/noise.png", append([]byte("\x89PNG\r\n\x1a\n"), noise...), false)))
	if b.backend != "tenki" {
		big = version("c", 2)
	}
	b.gateway.publish("c", big)
	b.settles(holding{"a": a1, "c": big})
	b.assign("disable", "c")
	b.settles(holding{"a": a1})
	for path, was := range before {
		if now, _ := os.Stat(path); !os.SameFile(was, now) {
			b.t.Errorf("%s was replaced", path)
		}
	}
	b.replace()
	b.settles(holding{"a": a1})
}

func leavesTheAgentsFiles(b *box) {
	b.assign("enable", "a")
	b.settles(holding{"a": a1})
	own := []string{"system/mine/notes", "user/mine/notes", "notes", "../precious/notes"}
	for _, file := range append(own, "system/b/notes") {
		b.write(file, "the agent's")
	}
	b.write(".knack-sync/manifest.json", strings.Replace(read(b.path(".knack-sync"), "manifest.json"), `"skills":{`,
		`"skills":{"system/../../precious":"x","system/..":"x","system/":"x","system":"x","notes":"x","user/*":"x","system/mine/notes":"x","user/a\nnotes":"x",`, 1))
	b.assign("disable", "a")
	b.assign("enable", "b")
	b.settles(holding{"b": b1})
	kept, _ := fs.Glob(os.DirFS(b.path(".")), ".knack-sync/kept/*/system/b/notes")
	for _, file := range append(own, append(kept, "what was in the way")[0]) {
		testkit.WantText(b.t, read(b.path("."), file), "the agent's")
	}
	testkit.WantText(b.t, strings.Join(b.status().Notes, "\n"), "moved to .knack-sync/kept: system/b")
}

func repairs(b *box) {
	b.assign("enable", "a", "b")
	outside := testkit.Dir(b.t, testkit.Files{"SKILL.md": "outside"})
	for _, damage := range []func() error{
		func() error { return os.WriteFile(b.path("system/a/SKILL.md"), nil, 0o644) },
		func() error { return os.Chmod(b.path("system/a/scripts/run.sh"), 0o644) },
		func() error {
			document := b.path("system/a/SKILL.md")
			return errors.Join(os.Remove(document), os.Symlink(outside, document), os.Chmod(b.path("system/a"), 0o555))
		},
		func() error {
			return errors.Join(os.RemoveAll(b.path("system/a")), os.Symlink(outside, b.path("system/a")))
		},
		func() error {
			return errors.Join(os.Remove(b.path("system/b/SKILL.md")), syscall.Mkfifo(b.path("system/b/SKILL.md"), 0o644))
		},
		func() error { return os.WriteFile(b.path(".knack-sync/manifest.json"), []byte("{"), 0o644) },
		func() error { return os.RemoveAll(b.path("..")) },
	} {
		b.settles(holding{"a": a1, "b": b1})
		testkit.Must(b.t, damage())
		b.sync("")
	}
	b.settles(holding{"a": a1, "b": b1})
	testkit.WantText(b.t, read(outside, "SKILL.md"), "outside")
	b.write("system/a/scripts/__pycache__/x.pyc", "what running a script leaves")
	b.sync("")
	b.settles(holding{"a": a1, "b": b1})
	testkit.WantText(b.t, read(b.path("system/a/scripts/__pycache__"), "x.pyc"), "leaves")

	b.write(".knack-sync/manifest.json", "")
	b.assign("disable", "b")
	b.settles(holding{"a": a1, "b": b1})
	testkit.WantText(b.t, strings.Join(b.status().Notes, "\n"), "may be old skills, and were left: system/b")
	if b.backend == "host" { // as after a power cut
		b.gateway.restart(func() { b.write("system/a/SKILL.md", "") })
		b.settles(holding{"a": a1, "b": b1})
	}
}

func waitsOutAPause(b *box) {
	b.assign("enable", "a")
	b.settles(holding{"a": a1})
	b.pause()
	b.assign("disable", "a")
	b.assign("enable", "b")
	if b.sync(""); b.backend != "pull" {
		b.fails(`"state":"paused"`, holding{"a": a1})
	}
	if s := b.status(); !s.Pending || s.Error != "" || s.Wanted != s.Delivered+1 {
		b.t.Fatalf("%+v", s)
	}
	b.gateway.restart(func() {}) // nothing that a sync had at hand is left
	b.resume()
	if b.settles(holding{"b": b1}); b.backend == "pull" {
		return
	}
	b.pause()
	b.write("system/b/extra", "unseen")
	b.resume()
	testkit.WantText(b.t, read(b.path("system/b"), "extra"), "unseen") // it was not flagged
	testkit.Must(b.t, os.RemoveAll(b.path("..")))                      // it is fresh, under the same name
	if b.machine != nil {
		b.machine.Starting.Store(2)
	}
	b.resume()
	testkit.Must(b.t, b.differs(holding{"b": b1}))
}

func tellsTheAgent(b *box) {
	r, inside := b.gateway, filepath.Join(b.told, ".knack/skills")
	loads := func(name, folder string) {
		b.t.Helper()
		r.soon(b.token, `POST /api/agents/~/tools/load_skill {"name":"`+name+`"}`, strings.ReplaceAll("Folder: "+inside+"/"+folder+`\n`, `"`, `\"`))
	}
	b.write("a/SKILL.md", "The workspace's namesake.")
	b.write("Local Notes/skill.md", "Kept in the workspace.")
	r.admin("PUT /api/admin/agents/"+b.agent+` {"tools":["save_skill"],"authoring":"auto"}`, 200)
	r.as(b.token, `POST /api/agents/~/tools/save_skill {"name":"learnt","description":"Rotate the logs.","body":"Rotate them."}`, 200)
	b.assign("enable", "a")
	b.settles(holding{"a": a1})
	testkit.WantText(b.t, read(b.path("user/learnt"), "SKILL.md"), "Rotate them.")
	loads("a", "system/a")
	loads("learnt", "user/learnt")
	loads("local-notes", "Local Notes")
	r.as(b.token, "GET /api/agents/~/index", 200, "Kept in the workspace.")
	r.admin("GET /api/agents/"+b.agent+"/skills", 200, `/.knack/skills/system/a","source":"system"`, `/user/learnt","source":"user"`, `/Local Notes","source":"workspace"`)
	b.assign("disable", "a")
	loads("a", "a")
	if b.backend == "host" || b.backend == "docker" { // which the gateway reads itself, and only within
		secret := testkit.Dir(b.t, testkit.Files{"SKILL.md": "The gateway's secret."})
		testkit.Must(b.t, os.Symlink(secret, b.path("stolen")))
		b.write("later/SKILL.md", "Just written.")
		if index := r.as(b.token, "GET /api/agents/~/index", 200, "Just written."); strings.Contains(index, "secret") {
			b.t.Error(index)
		}
	}
}

func withholds(b *box) {
	hidden, _ := tree.New([]tree.File{tree.Plain("SKILL.md", []byte("---\ndescription: For people.\nuser_only: true\n---\nWipe it."), false)})
	b.gateway.publish("hidden", hidden)
	b.assign("enable", "a", "hidden")
	b.settles(holding{"a": a1})
	testkit.WantText(b.t, b.gateway.knack(adminToken, 0, "fleet", "status"), "in sync", "hidden is not delivered: it is user-only")
	if own := b.gateway.as(b.token, "GET /api/agents/~/sandbox", 200, `"pending_sync_skills":false`); strings.Contains(own, "hidden") {
		b.t.Error(own)
	}
	b.gateway.knack(adminToken, 0, "agent", "set", b.agent, "--deliver-user-only")
	b.settles(holding{"a": a1, "hidden": hidden})
}

func needsEverySource(b *box) {
	b.assign("enable", "a")
	b.settles(holding{"a": a1})
	lost := version("lost", 1)
	b.gateway.publish("lost", lost)
	key, _ := blob.Key(lost.ID())
	archive := filepath.Join(b.gateway.home, ".knack", "archives", key)
	b.gateway.restart(func() { testkit.Must(b.t, os.Rename(archive, archive+".away")) })
	b.assign("enable", "lost")
	b.assign("disable", "a")
	b.fails(`"lastError"`, holding{"a": a1})
	testkit.Must(b.t, os.Rename(archive+".away", archive))
	b.settles(holding{"lost": lost})
}

func refusesAStranger(b *box) {
	b.assign("enable", "a")
	b.settles(holding{"a": a1})
	for field, why := range map[string]string{`"installation":"`: "another installation", `"agent":"`: "those of the agent", `"revision":`: "newer than this database"} {
		b.write(".knack-sync/manifest.json", strings.Replace(read(b.path(".knack-sync"), "manifest.json"), field, field+"9", 1))
		b.assign("disable", "a")
		b.fails(why, holding{"a": a1})
		b.sync(`,"adopt":true`)
		b.settles(holding{})
		b.assign("enable", "a")
		b.settles(holding{"a": a1})
	}
}

func outlastsFaults(b *box) {
	// Even the first sync sets the flag when it fails.
	b.settles(holding{})
	testkit.Must(b.t, errors.Join(os.RemoveAll(b.path("..")), os.WriteFile(b.path(".."), nil, 0o644)))
	b.assign("enable", "a")
	b.fails(`"lastError"`, holding{})
	testkit.Must(b.t, os.Remove(b.path("..")))
	if b.settles(holding{"a": a1}); b.machine == nil {
		return
	}
	for part, fault := range map[string]*atomic.Int64{"limiting the rate": &b.machine.Throttle, "no, for [hidden]": &b.machine.Refuse} {
		fault.Store(1000)
		b.sync("")
		b.fails(part, holding{"a": a1})
		fault.Store(0)
		b.settles(holding{"a": a1})
	}
	// A change is cut off with b in place, and then withdrawn.
	b.machine.CutOffAt(3)
	b.assign("enable", "b")
	b.assign("disable", "b")
	b.settles(holding{"a": a1})

	// The same, and its command goes on after the retry.
	resume := b.machine.OutliveAt(2)
	b.assign("enable", "b")
	b.assign("disable", "b")
	b.settles(holding{"a": a1})
	resume()
	b.settles(holding{"a": a1})

	// A change arrives during a sync, and another sandbox does not wait for that one.
	other := newBox(b.t, b.gateway, b.cloud, "other", b.backend)
	b.machine.Gate.Lock()
	b.assign("enable", "b")
	testkit.Eventually(b.t, func() error { return map[int64]error{0: errors.New("no upload waits")}[b.machine.Held.Load()] })
	b.assign("disable", "a")
	other.assign("enable", "a")
	other.settles(holding{"a": a1})
	b.machine.Gate.Unlock()
	b.settles(holding{"b": b1})

	b.cloud.Destroy(b.machine)
	b.assign("enable", "a")
	b.fails(`"state":"cold"`, holding{"b": b1})
}

func countsRoundTrips(b *box) {
	if b.machine == nil {
		return
	}
	want := holding{}
	cost := func(skills int) (requests, uploaded int64) {
		b.settles(want)
		b.gateway.admin("POST /api/agents/"+b.agent+"/sandbox/pause", 200)
		requests, uploaded = b.machine.Requests.Load(), b.machine.Uploaded.Load()
		for range skills {
			id := fmt.Sprint("s", len(want))
			want[id] = version(id, 1)
			b.gateway.publish(id, want[id])
			b.assign("enable", id)
		}
		if skills == 0 {
			b.sync("")
		}
		b.resume()
		b.settles(want)
		return b.machine.Requests.Load() - requests, b.machine.Uploaded.Load() - uploaded
	}
	one, _ := cost(1)
	hundred, all := cost(100)
	_, difference := cost(1)
	if _, nothing := cost(0); one != hundred || one > 5 || nothing != 0 || difference >= all*2/3 {
		b.t.Errorf("%d requests for one skill and %d for 100; %d bytes for 100, %d for one more and %d for none", one, hundred, all, difference, nothing)
	}
}
