//go:build unix

package main

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/knack/knack/internal/testkit"
)

const runsByItself = "Today is !`date`."

func TestThePolicyOnAGateway(t *testing.T) {
	t.Parallel()
	suite := func(t *testing.T, env func() []string) {
		for name, test := range map[string]func(*testing.T, []string){
			"an owner stays within one agent": ownerStaysWithinOneAgent,
			"a proposal is decided once":      proposalIsDecidedOnce,
			"a sync for one agent":            syncForOneAgent,
			"going back outlasts a restart":   goingBackOutlastsARestart,
		} {
			t.Run(name, func(t *testing.T) { test(t, env()) })
		}
	}
	t.Run("SQLite", func(t *testing.T) { suite(t, func() []string { return nil }) })
	t.Run("PostgreSQL", func(t *testing.T) {
		postgres := testkit.StartPostgres(t)
		suite(t, func() []string { return []string{"KNACK_DATABASE_URL=" + postgres.Database()} })
	})
}

func wantNoText(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%q is in:\n%.2000s", part, text)
	}
}

// proposing is the request with which an agent saves a skill that is like no other.
func proposing(n int) string {
	const request = `POST /api/agents/~/tools/save_skill {"name":"s%d","description":"Do a%[1]d b%[1]d c%[1]d.","body":"Step %[1]d."}`
	return fmt.Sprintf(request, n)
}

func loading(name string) string {
	return `POST /api/agents/~/tools/load_skill {"name":"` + name + `"}`
}

func ownerStaysWithinOneAgent(t *testing.T, env []string) {
	home := t.TempDir()
	mustRun(t, home, "config", "set", "skills.scope", "shared")
	r := serve(t, home, env)
	owner, agent, other := r.token("a1", "owner"), r.token("a1", "agent"), r.token("a2", "agent")
	const index = "GET /api/agents/~/index"

	// Under this scope a save goes to the commons, so neither an owner's switch nor an owner's yes is enough.
	r.as(owner, `PATCH /api/agents/~ {"skillLearning":true,"authoring":"auto"}`, 200)
	r.as(agent, proposing(1), 200, "proposal 1")
	r.as(owner, "POST /api/proposals/1/approve", 403)
	r.as(owner, `PUT /api/agents/~/library/direct {"description":"Direct.","body":"Direct."}`, 403)
	wantNoText(t, r.as(other, index, 200), "a1 b1")
	r.admin("POST /api/proposals/1/approve", 200)
	r.soon(other, index, "a1 b1")

	r.admin(`PATCH /api/agents/a1 {"skillLearning":false,"authoring":"ask","recordTurns":false}`, 200)
	r.as(owner, `PATCH /api/agents/~ {"skillLearning":false,"authoring":"ask","recordTurns":false}`, 200)
	for _, on := range []string{`{"skillLearning":true}`, `{"authoring":"auto"}`, `{"recordTurns":true}`} {
		r.as(owner, "PATCH /api/agents/~ "+on, 403)
	}
	r.admin("POST /api/agents/a1/curator/pause", 200)
	r.as(owner, "POST /api/agents/~/curator/pause", 200)
	r.as(owner, "POST /api/agents/~/curator/resume", 403)

	for id, scope := range map[string][]string{"for-one": {"--agent", "a1"}, "for-all": {"--all"}} {
		r.admin(registering(id, testkit.Skill(id, "Turned off "+id+".")), 201)
		r.knack(adminToken, 0, append([]string{"fleet", "disable", id}, scope...)...)
		r.as(owner, "POST /api/agents/~/skills/"+id+"/disable", 200)
		// An owner may drop the agent's own assignment, unless the admin's choice would go with it.
		r.knack(owner, map[string]int{"for-one": 1, "for-all": 0}[id], "fleet", "unassign", id, "--agent", "a1")
		r.as(owner, "POST /api/agents/~/skills/"+id+"/enable", 403)
		wantNoText(t, r.as(agent, index, 200), id)
	}
}

func proposalIsDecidedOnce(t *testing.T, env []string) {
	home := t.TempDir()
	first := serve(t, home, env)
	second := serve(t, home, env)
	first.admin(`PUT /api/admin/agents/a1 {"skillLearning":true}`, 200)
	agent := first.token("a1", "agent")

	for n := 1; n <= 20; n++ {
		first.as(agent, proposing(n), 200, fmt.Sprint("proposal ", n))

		// Rivals are in one process and in two.
		rivals := []*replica{first, second, second, first}
		verbs := []string{"approve", "reject", "approve", "reject"}
		answers := make([]string, len(rivals))
		var racing sync.WaitGroup
		for i, r := range rivals {
			racing.Go(func() { answers[i], _ = r.send(adminToken, fmt.Sprintf("POST /api/proposals/%d/%s", n, verbs[i])) })
		}
		racing.Wait()

		winner := slices.IndexFunc(answers, func(answer string) bool { return strings.HasPrefix(answer, "200 ") })
		for i, answer := range answers {
			if i != winner && !strings.HasPrefix(answer, "409 ") || winner < 0 {
				t.Fatalf("want one success and otherwise conflicts, got %q", answers)
			}
		}

		status, entries := `"status":"rejected"`, 0
		if verbs[winner] == "approve" {
			status, entries = `"status":"approved"`, 1
		}
		first.admin(fmt.Sprint("GET /api/proposals/", n), 200, status)
		history := first.admin(fmt.Sprint("GET /api/agents/a1/history?name=s", n), 200)
		if strings.Count(history, `"action"`) != entries {
			t.Fatalf("the proposal has %s, and history has %s", status, history)
		}
	}
}

func syncForOneAgent(t *testing.T, env []string) {
	home := testkit.Dir(t, testkit.Files{"source/ship/SKILL.md": testkit.Skill("ship", "First.")})
	r := serve(t, home, env)
	agents := []string{r.token("a1", "agent"), r.token("a2", "agent")}
	source := filepath.Join(home, "source/ship")
	r.knack(adminToken, 0, "fleet", "register", "ship", "--path", source, "--link")
	r.knack(adminToken, 0, "fleet", "enable", "ship", "--all")

	// Neither an upload nor a linked folder's change may ride on a sync for one agent.
	testkit.Write(t, source, testkit.Files{"SKILL.md": testkit.Skill("ship", "Second.") + "Not ready."})
	r.knack(adminToken, 1, "fleet", "sync", "ship", "--path", source, "--agent", "a1")
	r.knack(adminToken, 0, "fleet", "sync", "ship", "--agent", "a1")
	r.knack(adminToken, 0, "fleet", "sync", "--agent", "a1")
	for _, agent := range agents {
		wantNoText(t, r.as(agent, loading("ship"), 200, "Steps of ship"), "Not ready")
	}

	r.knack(adminToken, 0, "fleet", "enable", "ship", "--agent", "a2")
	said := r.knack(adminToken, 0, "fleet", "disable", "ship", "--all")
	testkit.WantText(t, said, "a2")
	wantNoText(t, said, "a1")
	r.admin("POST /api/admin/skills/ship/disable", 200, `"exceptions":["a2"]`)
}

func goingBackOutlastsARestart(t *testing.T, env []string) {
	home := t.TempDir()
	var r *replica
	restart := func() {
		if r != nil {
			r.stop()
		}
		r = serve(t, home, env, "--skills-dir", filepath.Join(home, "source"))
	}
	write := func(n int) {
		testkit.Write(t, home, testkit.Files{"source/ship/SKILL.md": testkit.Skill("ship", fmt.Sprint("Version ", n))})
	}
	holds := func(n int) {
		t.Helper()
		restart()
		r.admin("POST /api/admin/skills/sync", 200)
		r.admin("GET /api/admin/skills/ship", 200, fmt.Sprint("Version ", n))
	}

	for n := 1; n <= 2; n++ {
		write(n)
		holds(n)
	}
	write(3)
	r.admin("POST /api/admin/skills/sync", 200)
	r.admin("POST /api/agents/~/undo", 200)
	holds(2)
	r.admin("POST /api/admin/skills/ship/rollback", 200)
	holds(1)
	write(4)
	restart()
	r.admin("GET /api/admin/skills/ship", 200, "Version 4")

	// Going back on a replaced built-in skill, and then forward again, both last.
	const builtIn = "web-research"
	original := r.admin("GET /api/agents/~/library/"+builtIn+"/file?path=SKILL.md", 200)
	r.admin(registering(builtIn, testkit.Skill(builtIn, "Replaced.")), 201)
	r.admin("POST /api/admin/skills/"+builtIn+"/rollback", 200)
	restart()
	r.admin("GET /api/agents/~/library/"+builtIn+"/file?path=SKILL.md", 200, original)
	r.admin("POST /api/agents/~/undo", 200)
	restart()
	r.admin("GET /api/agents/~/library/"+builtIn+"/file?path=SKILL.md", 200, "Replaced.")
}

func TestRegisteringAnInstalledSkillIsNoReview(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"here", "on a gateway"} {
		t.Run(how, func(t *testing.T) {
			laptop := testkit.Dir(t, testkit.Files{"up/theirs/SKILL.md": testkit.Skill("theirs", "A third party's.")})
			mustRun(t, laptop, "install", "./up/theirs")

			home := laptop
			if how != "here" {
				home = t.TempDir()
			}
			r := serve(t, home, nil)
			var env []string
			if how != "here" {
				env = []string{"KNACK_SERVER=" + r.url, "KNACK_TOKEN=" + adminToken}
			}
			b := newBox(t, r, nil, "a1", "host")

			follow(t, laptop, ".", "knack fleet register theirs --path .agents/skills/theirs; knack fleet enable theirs --all", env...)
			r.soon(b.token, loading("theirs"), "BEGIN UNTRUSTED")
			r.admin("POST /api/admin/skills/sync", 200)
			if read(b.path("system"), "theirs/SKILL.md") != "" {
				t.Error("it was delivered before its review")
			}

			r.knack(adminToken, 0, "review", "theirs", "--agent", "a1", "--yes")
			r.admin("POST /api/admin/skills/sync", 200)
			testkit.WantText(t, read(b.path("system"), "theirs/SKILL.md"), "Steps of theirs")
		})
	}
}

func TestATerminalIsAskedAboutWhatRunsByItself(t *testing.T) {
	t.Parallel()
	for answer, wantInstalled := range map[string]bool{"y\n": true, "n\n": false, "\n": false} {
		home := testkit.Dir(t, testkit.Files{"up/today/SKILL.md": testkit.Skill("today", "Tell the date.") + runsByItself})
		cmd := command(home, "knack", "install", "./up/today", "--force")
		tty, err := pty.Start(cmd)
		testkit.Must(t, err)
		fmt.Fprint(tty, answer)
		shown, _ := io.ReadAll(tty) // it ends with an error once the command has
		err = cmd.Wait()
		tty.Close()

		testkit.WantText(t, string(shown), "date", "[y/N]")
		isInstalled := read(home, ".agents/skills/today/SKILL.md") != ""
		if isInstalled != wantInstalled || (err == nil) != wantInstalled {
			t.Errorf("after %q, installed is %v and the error %v:\n%s", answer, isInstalled, err, shown)
		}
	}
}

func TestAModelCannotAgreeToWhatRunsByItself(t *testing.T) {
	t.Parallel()
	home := testkit.Dir(t, testkit.Files{
		"tap/today/SKILL.md": testkit.Skill("today", "Tell the date.") + runsByItself,
		"tap/bread/SKILL.md": testkit.Skill("bread", "Bake bread."),
	})
	mustRun(t, home, "tap", "add", "./tap")
	mustRun(t, home, "agent", "set", "default", "--tools", "manage_skill,save_skill", "--authoring", "auto")
	s := connect(t, nil, home)

	testkit.WantText(t, s.call("save_skill", `{"name":"clock","description":"Read the clock.","body":"`+runsByItself+`"}`), "proposal 1")
	testkit.WantText(t, mustRun(t, home, "proposals", "show", "1"), "without asking")
	s.call("save_skill", newSkill)
	testkit.WantText(t, s.call("save_skill", `{"name":"tag-release","old":"Push it.","new":"`+runsByItself+`"}`), "proposal 2")

	s.call("manage_skill", `{"action":"install","name":"today"}`)
	testkit.WantText(t, s.call("manage_skill", `{"action":"install","name":"bread"}`), "bread: installed")
	testkit.Write(t, home, testkit.Files{"tap/bread/SKILL.md": testkit.Skill("bread", "Bake bread.") + runsByItself})
	testkit.WantText(t, s.call("manage_skill", `{"action":"update"}`), "only a person")

	for _, name := range []string{"clock", "tag-release", "today", "bread"} {
		wantNoText(t, read(home, ".agents/skills/"+name+"/SKILL.md"), runsByItself)
	}
}

func TestReleasedChoicesHold(t *testing.T) {
	t.Parallel()
	// The archive names this folder, and nothing may be written there.
	const written = "/tmp/sample"
	home := t.TempDir()
	testkit.Must(t, exec.Command("tar", "-xzpf", "../../compat/homes/policy/1.tar.gz", "-C", home).Run())
	editDatabase(t, home, fmt.Sprintf("UPDATE agents SET sandbox = replace(sandbox, '%s', '%s')", written, home))

	index := follow(t, home, "project", "knack index")
	testkit.WantText(t, index, "forced", "read")
	wantNoText(t, index, "cloned")
	testkit.WantText(t, follow(t, home, "project", "knack show read --json"), `"trust":"reviewed"`)

	r := serve(t, home, nil)
	token := func(file string) string { return strings.TrimSpace(read(home, file)) }

	// What an admin turned off stays off, also where the owner turned it off once more.
	for _, request := range []string{
		"POST /api/agents/~/skills/banned/enable",
		"POST /api/agents/~/skills/everywhere/enable",
		"POST /api/agents/~/curator/resume",
		`PATCH /api/agents/~ {"skillLearning":true}`,
		`PATCH /api/agents/~ {"recordTurns":true}`,
		`PATCH /api/agents/~ {"authoring":"auto"}`,
	} {
		r.as(token("owner-held"), request, 403)
	}
	for _, request := range []string{
		"POST /api/agents/~/skills/declined/enable",
		"POST /api/agents/~/curator/resume",
		`PATCH /api/agents/~ {"recordTurns":true}`,
	} {
		r.as(token("owner-free"), request, 200)
	}

	// Only an admin's switch lets an agent write the commons.
	r.as(token("agent-free"), proposing(2), 200, "proposal 2")
	r.as(token("agent-trusted"), proposing(3), 200)
	testkit.WantText(t, read(home, ".knack/commons/s3/SKILL.md"), "Step 3.")
	r.as(token("owner-free"), "POST /api/proposals/1/approve", 403)
	r.admin("GET /api/proposals/1", 200, `"status":"pending"`, "Water.")

	r.admin("POST /api/admin/skills/linked/rollback", 200)
	r.admin(`POST /api/admin/skills/sync {"agentId":"free"}`, 200)
	for _, id := range []string{"linked", "everywhere", "declined"} {
		testkit.WantText(t, read(home, "box/.knack/skills/system/"+id+"/SKILL.md"), "First.")
	}
}
