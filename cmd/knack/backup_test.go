//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func mustHere(t *testing.T, home string, env []string, args ...string) string {
	t.Helper()
	out, err := here(t, home, env, args...)
	if err != nil {
		t.Fatalf("knack %v: %v\n%s", args, err, out)
	}
	return out
}

func refusedHere(t *testing.T, home string, env []string, args ...string) {
	t.Helper()
	if out, err := here(t, home, env, args...); err == nil {
		t.Fatalf("knack %v succeeded: %s", args, out)
	}
}

func TestRestoringUnderARunningGateway(t *testing.T) {
	t.Parallel()
	restoringUnderReplicas(t, nil)
}

// restoringUnderReplicas restores, and goes back again, while two gateways serve the installation.
func restoringUnderReplicas(t *testing.T, env []string) {
	home, sandbox := t.TempDir(), t.TempDir()
	replicas := []*replica{serve(t, home, env), serve(t, home, env)}
	r := replicas[0]
	r.admin(fmt.Sprintf(`PUT /api/admin/agents/boxed {"sandbox":{"backend":"host","home":%q}}`, sandbox), 200)
	r.admin(`PUT /api/admin/agents/ops {"tools":["save_skill"],"authoring":"auto"}`, 200)
	kept, revoked, removed := r.token("ops", "agent"), r.token("ops", "agent"), r.token("gone", "agent")

	ship := func(words string) {
		r.admin(registering("deploy", "Deploy "+words), 201)
		r.admin("POST /api/admin/skills/deploy/enable", 200)
		r.as(kept, `POST /api/agents/ops/tools/save_skill {"name":"own-`+words+`","description":"D.","body":"B"}`, 200)
	}
	serves := func(words string, hasSecond bool) {
		t.Helper()
		for _, r := range replicas {
			r.soon(kept, `POST /api/agents/ops/tools/load_skill {"name":"deploy"}`, "Deploy "+words)
			testkit.Eventually(t, func() error {
				index := r.as(kept, "GET /api/agents/ops/index", 200, "own-first")
				if strings.Contains(index, "own-second") != hasSecond {
					return fmt.Errorf("the index is %s", index)
				}
				return nil
			})
		}
		testkit.Eventually(t, func() error {
			if delivered := read(sandbox, ".knack/skills/system/deploy/SKILL.md"); !strings.Contains(delivered, words) {
				return fmt.Errorf("the sandbox has %q", delivered)
			}
			return nil
		})
	}

	ship("first")
	file := filepath.Join(t.TempDir(), "backup")
	r.knack(kept, 1, "backup", "create", file)
	r.knack(adminToken, 0, "backup", "create", file)
	r.knack(adminToken, 1, "backup", "create", file)
	if audit := r.knack(adminToken, 0, "fleet", "audit"); strings.Count(audit, "create-backup") != 1 {
		t.Errorf("the audit log should have one backup:\n%s", audit)
	}

	ship("second")
	tokens := parse[[]listedToken](t, r.admin("GET /api/admin/agents/ops/tokens", 200))
	r.admin("DELETE /api/admin/agents/ops/tokens/"+tokens[len(tokens)-1].ID, 200)
	r.admin("DELETE /api/admin/agents/gone", 200)
	later := r.token("later", "agent")

	refusedHere(t, home, env, "backup", "restore", file)
	mustHere(t, home, env, "backup", "restore", file, "--dry-run", "--yes")
	r.knack(adminToken, 2, "backup", "restore", file, "--yes")
	serves("second", true)

	before := filepath.Join(t.TempDir(), "before")
	mustHere(t, home, env, "backup", "restore", file, "--yes", "--save-to", before)
	serves("first", false)
	for _, r := range replicas {
		r.admin("GET /api/admin/agents", 200, `"gone"`)
		for _, token := range []string{revoked, removed, later} {
			r.as(token, "GET /api/agents/~/index", 401)
		}
	}
	r.admin("GET /api/admin/audit?limit=1", 200, `"action":"restore-backup"`)

	mustHere(t, home, env, "backup", "restore", before, "--yes")
	serves("second", true)
	r.as(later, "GET /api/agents/~/index", 200)
	r.as(revoked, "GET /api/agents/~/index", 401)
	ship("third")
	serves("third", true)
}

func TestBackingUpABusyGateway(t *testing.T) {
	t.Parallel()
	backingUpWhileBusy(t, func() []string { return nil })
}

// backingUpWhileBusy takes backups during registrations, assignments, saves and loads, and restores each to
// a new installation. KNACK_BACKUPS says how many.
func backingUpWhileBusy(t *testing.T, newEnv func() []string) {
	rounds, _ := strconv.Atoi(os.Getenv("KNACK_BACKUPS"))
	home, env := t.TempDir(), newEnv()
	r := serve(t, home, env)
	r.admin(`PUT /api/admin/agents/ops {"tools":["save_skill"],"authoring":"auto"}`, 200)

	var done atomic.Bool
	var changes atomic.Int64
	var workers sync.WaitGroup
	stop := func() {
		done.Store(true)
		workers.Wait()
	}
	defer stop()
	for worker := range 4 {
		work := func(n int) {
			id := fmt.Sprint("s", worker)
			save := `POST /api/agents/ops/tools/save_skill {"name":"own%d","description":"D.","body":"%d"}`
			for _, request := range []string{
				registering(id, fmt.Sprint("Version ", n%20)),
				"POST /api/admin/skills/" + id + "/enable",
				fmt.Sprintf(save, worker, n%20),
				`POST /api/agents/ops/tools/load_skill {"name":"` + id + `"}`,
			} {
				if answer, _ := r.send(adminToken, request); answer[0] != '2' {
					t.Errorf("%.60s: %s", request, answer)
					done.Store(true)
				}
				changes.Add(1)
			}
		}
		work(0)
		workers.Go(func() {
			for n := 1; !done.Load(); n++ {
				work(n)
			}
		})
	}

	var files []string
	for round := range max(rounds, 2) {
		file := filepath.Join(home, fmt.Sprint("backup", round))
		files = append(files, file)
		if round%2 == 0 {
			mustHere(t, home, env, "backup", "create", file)
		} else {
			r.knack(adminToken, 0, "backup", "create", file)
		}
	}
	stop()
	t.Logf("%d backups during %d requests", len(files), changes.Load())

	for _, file := range files {
		restored, env := t.TempDir(), newEnv()
		mustHere(t, restored, env, "backup", "restore", file)
		testkit.WantText(t, mustHere(t, restored, env, "list", "--agent", "ops"), "s0", "s3", "own0", "own3")
		if synced := mustHere(t, restored, env, "fleet", "sync"); strings.Contains(synced, "failed") {
			t.Errorf("a row has no archive: %s", synced)
		}
		// This is refused if the skill's folder and its history are from different moments.
		for worker := range 4 {
			entries := parse[[]struct{ ID int }](t,
				mustHere(t, restored, env, "history", fmt.Sprint("own", worker), "--agent", "ops", "--json"))
			mustHere(t, restored, env, "undo", strconv.Itoa(entries[0].ID), "--agent", "ops")
		}
	}
}

func TestRestoringAHome(t *testing.T) {
	t.Parallel()
	home := testkit.Dir(t, testkit.Files{
		".knack/config.yaml": "skills: {dir: ~/mine, db_path: data/skills.db}\n",
		"mine/a/SKILL.md":    testkit.Skill("a", "Mine"),
		"src/theirs.md":      "A third party's.",
	})
	testkit.Must(t, os.Symlink("SKILL.md", filepath.Join(home, "mine/a/README.md")))
	file := filepath.Join(t.TempDir(), "backup")
	refusedHere(t, t.TempDir(), nil, "backup", "create", file)
	mustHere(t, home, nil, "install", "./src/theirs.md")
	mustHere(t, home, nil, "fleet", "register", "b", "--path", "mine/a")
	mustHere(t, home, nil, "backup", "create", file)

	whole, err := os.ReadFile(file)
	testkit.Must(t, err)
	flipped := slices.Clone(whole)
	flipped[len(whole)/2] ^= 1
	empty := t.TempDir()
	for _, bad := range [][]byte{nil, []byte("text"), whole[:len(whole)/2], whole[:len(whole)-1], flipped} {
		testkit.Must(t, os.WriteFile(file+"-bad", bad, 0o600))
		refusedHere(t, empty, nil, "backup", "restore", file+"-bad", "--yes")
	}
	if made, _ := os.ReadDir(empty); len(made) > 0 {
		t.Errorf("a refused restore made %v", made)
	}

	// A new home takes the settings, and history follows the folders.
	mustHere(t, empty, nil, "backup", "restore", file)
	testkit.WantText(t, read(empty, "mine/a/README.md"), "Mine")
	testkit.WantText(t, mustHere(t, empty, nil, "list", "--json"), `"community"`)
	mustHere(t, empty, nil, "undo", "1")
	if strings.Contains(mustHere(t, empty, nil, "list"), "theirs") {
		t.Error("undo did not act on the restored folder")
	}
	testkit.WantText(t, mustHere(t, home, nil, "list"), "theirs")

	// A damaged database is renamed, settings are kept, and later files are in the way back.
	const settings = "skills: {dir: ~/mine, db_path: data/skills.db, top_k: 3}\n"
	testkit.Write(t, home, testkit.Files{
		".knack/data/skills.db": strings.Repeat("damage", 1000),
		".knack/config.yaml":    settings,
		"mine/later/SKILL.md":   testkit.Skill("later", "Later"),
	})
	refusedHere(t, home, nil, "backup", "restore", file)
	mustHere(t, home, nil, "backup", "restore", file, "--yes")
	mustHere(t, home, nil, "doctor")
	if read(home, ".knack/config.yaml") != settings || strings.Contains(mustHere(t, home, nil, "list"), "later") {
		t.Error("the settings are lost, or a later skill is left")
	}
	saved, _ := filepath.Glob(filepath.Join(home, ".knack/backups/*"))
	mustHere(t, home, nil, "backup", "restore", saved[0], "--yes")
	testkit.WantText(t, read(home, "mine/later/SKILL.md"), "Later")

	mustHere(t, home, nil, "backup", "restore", file, "--yes")
	testkit.Must(t, os.RemoveAll(filepath.Join(home, ".knack/archives/v1")))
	refusedHere(t, home, nil, "backup", "create", file, "--force")
	mustHere(t, home, nil, "backup", "create", file+"-rest", "--allow-missing")
	mustHere(t, home, nil, "backup", "restore", file, "--yes")
	mustHere(t, home, nil, "backup", "create", file, "--force")
}
