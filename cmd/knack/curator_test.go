package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/testkit/corpus"
)

// A library is a home in which the agent ops has written skills.
type library struct {
	t    *testing.T
	home string
}

const opsShelf = ".knack/agents/ops/skills/"

// newLibrary has each skill as "name: description". The last is saved for real, which
// starts the record of use.
func newLibrary(t *testing.T, skills ...string) library {
	l := library{t, t.TempDir()}
	l.must("agent", "add", "ops", "--tools", "save_skill", "--authoring", "auto")
	var names []string
	for _, s := range skills {
		name, description, _ := strings.Cut(s, ": ")
		testkit.Write(t, l.home, testkit.Files{opsShelf + name + "/SKILL.md": testkit.Skill(name, description)})
		names = append(names, name)
	}
	testkit.Must(t, corpus.Attribute(filepath.Join(l.home, opsShelf), names, "ops", time.Now()))
	l.call("save_skill", `{"name":"`+names[len(names)-1]+`","body":"Saved."}`)
	return l
}

func numbered(n int) (skills []string) {
	for i := range n {
		skills = append(skills, fmt.Sprintf("s%03d: task%[1]d tool%[1]d", i))
	}
	return skills
}

func (l library) must(args ...string) string {
	l.t.Helper()
	return mustRun(l.t, l.home, append(args, "--agent", "ops")...)
}

func (l library) fail(args ...string) string {
	l.t.Helper()
	return mustFail(l.t, l.home, append(args, "--agent", "ops")...)
}

// call uses a server of its own, so that a load is on record when it returns.
func (l library) call(tool, arguments string) string {
	l.t.Helper()
	s := connect(l.t, nil, l.home, "--agent", "ops")
	defer s.Close()
	return s.call(tool, arguments)
}

// rollBack runs "curator rollback", and returns the ID of the snapshot that the rollback took first.
func (l library) rollBack(args ...string) string {
	l.t.Helper()
	printed := l.must(append([]string{"curator", "rollback", "--json"}, args...)...)

	var report struct{ Snapshot int64 }
	testkit.Must(l.t, json.Unmarshal([]byte(printed), &report))
	return fmt.Sprint(report.Snapshot)
}

func inDays(n int) string { return "--as-of=" + time.Now().AddDate(0, 0, n).Format(time.DateOnly) }

// states has "name:state" for each skill that is not bundled.
func (l library) states() string {
	l.t.Helper()
	var rows []struct{ Name, State, Tier string }
	testkit.Must(l.t, json.Unmarshal([]byte(l.must("list", "--all", "--json")), &rows))
	var states []string
	for _, r := range rows {
		if r.Tier != "bundled" {
			states = append(states, r.Name+":"+r.State)
		}
	}
	return strings.Join(states, " ")
}

func (l library) want(states string) {
	l.t.Helper()
	if got := l.states(); got != states {
		l.t.Errorf("the skills are %s, want %s", got, states)
	}
}

// everything has each file of the home, with its time and content.
func (l library) everything() string {
	var all strings.Builder
	testkit.Must(l.t, filepath.WalkDir(l.home, func(path string, d fs.DirEntry, err error) error {
		if info, _ := d.Info(); err == nil {
			fmt.Fprintln(&all, path, info.ModTime(), read("", path))
		}
		return err
	}))
	return all.String()
}

func TestAgeing(t *testing.T) {
	l := newLibrary(t, "edited: E", "pinned: P", "idle: I")
	testkit.Write(t, l.home, testkit.Files{opsShelf + "edited/notes.md": "Mine.", opsShelf + "mine.md": "Mine.", "src/theirs.md": "T"})
	l.must("install", "./src/theirs.md")
	l.must("pin", "pinned")
	const rest = "mine:active pinned:active theirs:active"

	testkit.WantText(t, l.must("curator", "run", inDays(13)), "nothing to change", "5 skills, 1 eligible")
	testkit.WantText(t, l.must("curator", "run", inDays(14)), "idle  stale  no use on record, and idle for 14 days")
	l.want("edited:active idle:stale " + rest)
	testkit.WantText(t, l.must("why", "idle"), "knack pin idle")
	l.call("load_skill", `{"name":"idle"}`)
	l.want("edited:active idle:active " + rest)

	before := l.everything()
	testkit.WantText(t, l.must("curator", "run", "--dry-run", inDays(30))+l.must("curate", "--dry-run", inDays(300)), "idle  archive", "confidence")
	if l.everything() != before {
		t.Error("a dry run changed something")
	}
	l.must("curator", "run", inDays(29))
	l.must("curator", "run", inDays(30))
	l.want("edited:active " + rest + " idle:archived")
	testkit.WantText(t, l.call("load_skill", `{"name":"idle"}`)+l.fail("why", "idle"), "no skill named", "knack restore idle")
	l.must("curator", "rollback")
	l.want("edited:active idle:stale " + rest)
	l.must("undo")

	// A namesake is never overwritten, and both can be archived.
	l.call("save_skill", `{"name":"idle","description":"Newer.","body":"Newer."}`)
	testkit.WantText(t, l.fail("restore", "idle"), "is not overwritten")
	l.must("curator", "run", inDays(30))
	l.must("restore", "idle")
	testkit.WantText(t, l.must("show", "idle")+l.must("verify"), "Newer.", "idle: current", "edited: edited")
	l.want("edited:active idle:active " + rest + " idle:archived")
	testkit.WantText(t, l.must("curator", "status", "--json"), `"exempt":"it was edited by hand"`, `"exempt":"it was installed"`, `"archived":1`)
}

func TestADryRunMakesNoHome(t *testing.T) {
	home := t.TempDir()
	mustRun(t, home, "curator", "run", "--dry-run", "--if-due")
	mustRun(t, home, "curate", "--dry-run", "--tier", "commons")
	mustRun(t, home, "curator", "status")
	if made, _ := os.ReadDir(home); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
}

func TestLostUsageIsNotIdleness(t *testing.T) {
	l := newLibrary(t, "a: A")
	testkit.Write(t, l.home, testkit.Files{".knack/knack.db-usage": strings.Repeat("damaged ", 100)})
	testkit.WantText(t, l.must("curator", "run", inDays(99)), "No skill counts as idle", "knack.db-usage")
	testkit.Must(t, os.Remove(filepath.Join(l.home, ".knack/knack.db-usage")))
	testkit.WantText(t, l.must("curate", inDays(999)), "record of use is missing")
	l.want("a:active")

	// A load that could not be recorded starts the count again.
	testkit.Write(t, l.home, testkit.Files{".knack/knack.db-usage-gap": ""})
	missed := time.Now().AddDate(0, 0, 20)
	testkit.Must(t, os.Chtimes(filepath.Join(l.home, ".knack/knack.db-usage-gap"), missed, missed))
	l.must("curator", "run", inDays(33))
	l.want("a:active")
}

func TestPinsAndTrustOutliveTheDatabase(t *testing.T) {
	l := newLibrary(t, "pinned: P")
	testkit.Write(t, l.home, testkit.Files{"src/theirs.md": "T"})
	l.must("install", "./src/theirs.md")
	s := connect(t, nil, l.home, "--agent", "ops")
	s.call("load_skill", `{"name":"theirs"}`)
	s.call("save_skill", newSkill)
	l.must("pin", "pinned")
	testkit.Must(t, os.Remove(filepath.Join(l.home, ".knack/knack.db")))
	testkit.Must(t, os.RemoveAll(filepath.Join(l.home, ".knack/archives")))
	l.must("curator", "run", inDays(40))
	l.want("pinned:active theirs:active tag-release:archived")
	testkit.Must(t, os.Remove(filepath.Join(l.home, ".knack/knack.db")))
	testkit.Must(t, os.RemoveAll(filepath.Join(l.home, ".knack/archives")))
	put, away := filepath.Join(l.home, opsShelf, "tag-release"), filepath.Join(l.home, opsShelf, ".archive", "tag-release")
	testkit.Must(t, os.Rename(away, put))
	testkit.WantText(t, l.must("show", "tag-release"), "BEGIN UNTRUSTED")
	testkit.Must(t, os.Rename(put, away))
	testkit.Must(t, os.Rename(filepath.Join(put, "..", "theirs"), filepath.Join(away, "..", "theirs")))
	l.must("restore", "theirs")
	testkit.WantText(t, l.must("show", "theirs"), "BEGIN UNTRUSTED")
	l.must("restore", "tag-release")
	testkit.WantText(t, l.must("show", "tag-release"), "BEGIN UNTRUSTED")

	l.must("config", "set", "skills.top_k", "1")
	l.must("unpin", "pinned")
	l.must("pin", "web-research")
	testkit.WantText(t, l.must("index"), `name="web-research"`)
}

func TestTheCapAndAFailedSnapshot(t *testing.T) {
	l := newLibrary(t, numbered(51)...)
	archives := filepath.Join(l.home, ".knack/archives/v1")
	testkit.Must(t, os.RemoveAll(archives))
	testkit.Write(t, l.home, testkit.Files{".knack/archives/v1": "in the way"})
	testkit.WantText(t, l.fail("curator", "run", inDays(40)), "nothing was changed: the snapshot failed")
	count := func(state string, want int) {
		t.Helper()
		if got := strings.Count(l.states(), state); got != want {
			t.Errorf("%d are %s, want %d", got, state, want)
		}
	}
	count("active", 51)
	testkit.Must(t, os.Remove(archives))
	testkit.WantText(t, l.must("curator", "run", inDays(40)), "s025  archive  [held]", "--force")
	count("archived", 25)
	l.must("curator", "run", inDays(40), "--force")
	count("archived", 51)
}

func TestRollbackKeepsItsSnapshotAndAPersonsWork(t *testing.T) {
	l := newLibrary(t, "a: A", "b: B", "c: C")
	l.must("curator", "backup")
	l.must("curator", "run", inDays(14))
	for i := range 9 {
		l.must("curator", "run", inDays(i%2*14))
	}
	l.call("save_skill", `{"name":"a","body":"By the agent."}`)
	l.call("save_skill", newSkill)
	testkit.Write(t, l.home, testkit.Files{opsShelf + "b/SKILL.md": "By hand.", opsShelf + "new.md": "New."})
	testkit.Must(t, os.RemoveAll(filepath.Join(l.home, opsShelf, "c")))
	l.must("curator", "rollback", "2") // of a run, which did none of that
	l.want("a:active b:active new:active tag-release:active")
	testkit.WantText(t, read(l.home, opsShelf+"a/SKILL.md"), "By the agent.")
	l.must("curator", "rollback", "2") // so it was not evicted
	testkit.WantText(t, l.must("curator", "rollback", "1", "--dry-run"), "reverts a later edit")
	l.rollBack(l.rollBack("1"))
	l.want("a:active b:active new:active tag-release:active")
	testkit.WantText(t, l.must("curator", "rollback", "1"), "edited by hand; --force")
	l.want("a:active b:active c:active new:active tag-release:active")
	testkit.WantText(t, read(l.home, opsShelf+"a/SKILL.md")+read(l.home, opsShelf+"b/SKILL.md"), "Steps of a", "By hand.")
	beforeForce := l.rollBack("1", "--force")
	testkit.WantText(t, read(l.home, opsShelf+"b/SKILL.md"), "Steps of b")
	l.rollBack(beforeForce)
	testkit.WantText(t, read(l.home, opsShelf+"b/SKILL.md"), "By hand.")
	testkit.WantText(t, mustFail(t, l.home, "curator", "rollback", "1"), "--agent")
}

func TestCurateKeepsTheMostUsedAndDoesNotCompound(t *testing.T) {
	const deploy, asked = ": Deploy the billing service to the staging cluster", ": Use this when the user asks you to do the "
	l := newLibrary(t, "a"+deploy, "b"+deploy+" quickly", "c"+deploy, "dishes"+asked+"dishes", "laundry"+asked+"laundry")
	l.call("load_skill", `{"name":"b"}`)
	testkit.WantText(t, l.must("curate"), "archive  it nearly duplicates b, which is kept: 1 load against 0")
	for range 2 {
		testkit.WantText(t, l.must("curate", inDays(180), "--json"), `"actions":[]`, `"b":0.25`)
	}
	l.must("curate", inDays(208))
	l.want("b:active dishes:active laundry:active a:archived c:archived")
	l.must("curate", inDays(209))
	testkit.WantText(t, l.states(), "b:archived")
}

func TestTheSchedule(t *testing.T) {
	l := newLibrary(t, "a: A")
	due := func(want string, args ...string) {
		t.Helper()
		testkit.WantText(t, l.must(append([]string{"curator", "run", "--if-due"}, args...)...), want)
	}
	l.must("curator", "set", "enabled", "false")
	due("turned off")
	l.must("curator", "set", "enabled", "true")
	l.must("curator", "pause")
	due("paused")
	l.must("curator", "resume")
	due("first look")
	due("not due until", inDays(6))
	due("not been used", inDays(40))
	l.call("list_skills", `{}`)
	l.must("curator", "set", "interval_hours", "0")
	due("busy")
	due("a  archive", inDays(40))
	due("not been used", inDays(80))
	testkit.WantText(t, l.fail("curator", "set", "stale_after_days", "31"), "may not exceed")
	testkit.WantText(t, l.must("curator", "settings", "--json"), `"stale_after_days":14`)
}

func TestAScheduledRunOnlyProposesWhereClientsRead(t *testing.T) {
	home := saving(t, "auto", nil)
	mustRun(t, home, "curator", "run", "--if-due")
	connect(t, nil, home).call("save_skill", newSkill)
	testkit.WantText(t, mustRun(t, home, "curator", "run", "--if-due", inDays(40)), ": proposed", "tag-release  archive")
	testkit.WantText(t, mustRun(t, home, "curator", "status"), "1 active", "proposed")
	mustRun(t, home, "curator", "run", inDays(40))
	mustFail(t, home, "show", "tag-release")
}

func TestAServerKeepsTheScheduleOnItsOwnStore(t *testing.T) {
	model := testkit.NewModel(t, testkit.Calls("save_skill "+newSkill), testkit.Says("One."))
	home := saving(t, "auto", testkit.Files{".knack/config.yaml": fmt.Sprintf(`
skills: {dir: own, db_path: elsewhere/s.db}
curator: {interval_hours: 0, min_idle_hours: 0}
learning: {distill: true}
model: {url: %q, name: m}`, model.URL)})
	mustRun(t, home, "agent", "set", "default", "--record-turns")
	mustRun(t, home, "curator", "run", "--if-due")
	mustRun(t, home, "distill", "--if-due")
	for range 2 {
		event(t, home, "UserPromptSubmit", `"prompt":"Tag."`)
		event(t, home, "PostToolUse", `"tool_name":"Bash"`)
		event(t, home, "Stop", `"x":1`)
	}
	s := connect(t, nil, home)
	s.call("save_skill", `{"name":"a","description":"Water the plants.","body":"Pour."}`)
	for deadline := time.Now().Add(time.Minute); !strings.Contains(mustRun(t, home, "proposals"), "tag-release") || len(model.Requests()) < 2; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("distill did not run")
		}
	}
	testkit.WantText(t, mustRun(t, home, "curator", "report"), "own: done", "1 eligible")
}

func TestTheCommonsIsOnlyDeduplicated(t *testing.T) {
	const deploy = ": Deploy the billing service to the staging cluster"
	l := newLibrary(t, "a"+deploy, "b"+deploy, "c: Bake bread")
	testkit.Write(t, l.home, testkit.Files{opsShelf + "mine.md": deploy[2:]})
	for _, name := range []string{"a", "b", "c", "mine"} {
		l.must("promote", name)
	}
	l.must("config", "set", "skills.scope", "shared")
	l.call("load_skill", `{"name":"b"}`)
	testkit.WantText(t, l.must("curator", "run", inDays(999)), "never ages")
	testkit.WantText(t, l.must("curate", "--tier", "commons", inDays(999)), "mine  keep     it nearly duplicates b, but a person wrote it")
	l.want("b:active c:active mine:active a:archived")
	l.must("curate", "--prune", inDays(999))
	l.want("mine:active a:archived b:archived c:archived")
	l.must("curator", "rollback")
	l.must("restore", "a")
	l.want("a:active b:active c:active mine:active")
}

func TestOneOddSkillStopsNoRun(t *testing.T) {
	l := newLibrary(t, "a: A", "locked: L", "z: Z")
	testkit.Write(t, l.home, testkit.Files{".knack/config.yaml": "limits: {skill_bytes: 1000}", opsShelf + "big/SKILL.md": "B", opsShelf + "big/data": strings.Repeat("x", 2000)})
	testkit.Must(t, os.Chmod(filepath.Join(l.home, opsShelf, "locked"), 0o555))
	defer os.Chmod(filepath.Join(l.home, opsShelf, "locked"), 0o755) //nolint:errcheck // or the clean-up tells of it
	testkit.WantText(t, l.must("curator", "run", inDays(40)), "No snapshot has big")
	l.want("big:active locked:active a:archived z:archived")
	l.must("curator", "rollback")
	l.want("a:active big:active locked:active z:active")
}
