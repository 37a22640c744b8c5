//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/testkit"
)

const portsSkill = ".agents/skills/ports"

// portFiles returns a skill that names a port, with cases that ask for port 4711.
func portFiles(folder, port string, count int) testkit.Files {
	var cases []string
	for i := range count {
		const form = `{"prompt": "Which port has host %d?", "checks": [{"type": "contains", "value": "4711"}]}`
		cases = append(cases, fmt.Sprintf(form, i))
	}
	return testkit.Files{
		folder + "/SKILL.md":         testkit.Skill("ports", "Knows the ports.") + "\nThe port is " + port + ".\n",
		folder + "/evals/evals.json": `{"evals": [` + strings.Join(cases, ",") + `]}`,
	}
}

// believeThePortsSkill plays a model that loads the skill when asked for a port, and repeats what it says.
func believeThePortsSkill(turn testkit.Turn) testkit.Move {
	_, rest, isTold := strings.Cut(turn.Body, "The port is ")
	isOffered := strings.Contains(turn.Body, "Knows the ports.")
	switch {
	case isTold:
		return testkit.Move{Text: "It is " + rest[:4] + "."}
	case !turn.HasResult && isOffered && strings.Contains(turn.Body, "Which port"):
		return testkit.Move{Tool: "load_skill", Input: `{"name":"ports"}`}
	}
	return testkit.Move{Text: "Perhaps 80."}
}

// A testBench is a home, and a model to test its skills with.
type testBench struct {
	t     *testing.T
	home  string
	model *testkit.ScriptedModel
}

func newTestBench(t *testing.T, files testkit.Files, script func(testkit.Turn) testkit.Move) testBench {
	return testBench{t: t, home: testkit.Dir(t, files), model: testkit.NewScriptedModel(t, script)}
}

func (b testBench) command(args ...string) *exec.Cmd {
	all := []string{"test", "--runner", "model", "--model-url", b.model.URL, "--model", "scripted", "--runs", "1"}
	return command(b.home, "knack", append(all, args...)...)
}

// test runs 'knack test --json', and returns its result, if any, and how many requests the model got.
func (b testBench) test(exitCode int, args ...string) (result trial.Result, requests int) {
	b.t.Helper()
	before := len(b.model.Turns())
	cmd := b.command(append(args, "--json")...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, _ := cmd.Output() // the exit code is checked
	if cmd.ProcessState.ExitCode() != exitCode {
		b.t.Fatalf("%v: %v\n%s\n%s", args, cmd.ProcessState, out, &stderr)
	}
	_ = json.Unmarshal(out, &result) // a refusal has no result
	return result, len(b.model.Turns()) - before
}

func (b testBench) refuses(args ...string) {
	b.t.Helper()
	if result, requests := b.test(1, args...); result.Verdict != "" || requests > 0 {
		b.t.Errorf("%v: made %d requests", args, requests)
	}
}

func (b testBench) knack(args ...string) {
	b.t.Helper()
	if out, err := command(b.home, "knack", args...).CombinedOutput(); err != nil {
		b.t.Fatalf("%v: %v\n%s", args, err, out)
	}
}

func TestASkillIsTestedWithAndWithout(t *testing.T) {
	files := portFiles(portsSkill, "4711", 6)
	files[".agents/skills/rival/SKILL.md"] = testkit.Skill("rival", "A rival.")
	b := newTestBench(t, files, believeThePortsSkill)

	b.refuses("ports")
	b.refuses("ports", "--yes", "--max-runs", "11")

	r, requests := b.test(0, "ports", "--yes", "--strict")
	if r.Verdict != trial.Helps || r.With.PassRate != 1 || r.Baseline.PassRate != 0 || *r.TokenChange != 1 {
		t.Errorf("got %+v", r)
	}
	if requests != 18 {
		t.Errorf("got %d requests", requests)
	}
	for _, turn := range b.model.Turns() {
		if strings.Contains(turn.Body, "evals") || strings.Contains(turn.Body, "A rival.") {
			t.Fatalf("the model saw too much:\n%s", turn.Body)
		}
	}

	// All is reused, so there is nothing to ask.
	if again, requests := b.test(0, "./"+portsSkill); again.ID != r.ID || requests > 0 {
		t.Errorf("got %+v after %d requests", again, requests)
	}

	// An edit repeats only the arm that has the skill, and the runs of the old version serve as a baseline.
	testkit.Commit(t, filepath.Join(b.home, ".agents"), nil)
	testkit.Write(t, b.home, portFiles(portsSkill, "8080", 6))
	r, requests = b.test(0, "ports", "--yes")
	if r.Verdict != trial.Inconclusive || r.MoreCases == 0 || requests != 12 {
		t.Errorf("got %+v after %d requests", r, requests)
	}
	testkit.Write(t, b.home, portFiles("old/ports", "4711", 0))
	for _, version := range []string{"HEAD", "old/ports"} {
		if r, requests := b.test(1, "ports", "--against", version); r.Verdict != trial.Hurts || requests > 0 {
			t.Errorf("%s: got %+v after %d requests", version, r, requests)
		}
	}
}

func TestRunsAtAnotherURLAreNotReused(t *testing.T) {
	b := newTestBench(t, portFiles(portsSkill, "4711", 2), believeThePortsSkill)
	b.test(0, "ports", "--yes")

	// This model has the same name, and needs no skill.
	b.model = testkit.NewScriptedModel(t, func(testkit.Turn) testkit.Move { return testkit.Move{Text: "4711"} })
	if r, requests := b.test(0, "ports", "--yes"); r.Baseline.PassRate != 1 || requests != 4 {
		t.Errorf("got %+v after %d requests", r, requests)
	}
}

func TestAnUnreviewedSkillIsNotTested(t *testing.T) {
	b := newTestBench(t, portFiles("source/ports", "8080", 2), believeThePortsSkill)
	b.knack("install", "./source/ports")
	b.refuses("ports", "--yes")
	b.refuses("./"+portsSkill, "--yes")
	b.knack("review", "ports", "--yes")

	testkit.Write(t, b.home, portFiles("source/ports", "4711", 2))
	b.knack("update", "ports")
	b.refuses("ports", "--yes")
	b.knack("review", "ports", "--yes")
	r, _ := b.test(0, "ports", "--yes", "--against", "previous")
	if r.Verdict != trial.Inconclusive || r.Difference.Value != 1 || r.Baseline.Loaded != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestTheJudgeAndTriggers(t *testing.T) {
	files := portFiles(portsSkill, "4711", 0)
	files[".agents/skills/rival/SKILL.md"] = testkit.Skill("rival", "A rival.")
	files[portsSkill+"/evals/evals.json"] = `[{"prompt": "Which port?", "expectations": ["Names the number."]},
		{"prompt": "Which port is open?"}, {"prompt": "Where do I connect?"},
		{"prompt": "Hi", "should_trigger": false}]`

	b := newTestBench(t, files, func(turn testkit.Turn) testkit.Move {
		if !strings.Contains(turn.Body, "Names the number.") {
			testkit.WantText(t, turn.Body, "A rival.")
			return believeThePortsSkill(turn)
		}
		if strings.Contains(turn.Body, `"name":"ports"`) || strings.Contains(turn.Body, "Knows the ports.") {
			t.Errorf("the judge can tell its arm:\n%s", turn.Body)
		}
		passed := strings.Contains(turn.Body, "4711")
		return testkit.Move{Text: fmt.Sprintf(`{"expectations": [{"passed": %t}]}`, passed)}
	})

	r, _ := b.test(0, "ports", "--yes", "--with-others")
	want := trial.TriggerSummary{Positive: 2, PositiveLoaded: 1, Negative: 1}
	if r.Compared != 1 || r.Difference.Value != 1 || *r.Triggers != want {
		t.Errorf("got %+v and %+v", r, r.Triggers)
	}
}

func TestAFailedRunIsNoFailureOfTheSkill(t *testing.T) {
	var limited atomic.Value
	b := newTestBench(t, portFiles(portsSkill, "4711", 6), func(turn testkit.Turn) testkit.Move {
		if strings.Contains(turn.Body, limited.Load().(string)) {
			return testkit.Move{Status: http.StatusTooManyRequests}
		}
		return believeThePortsSkill(turn)
	})

	limited.Store("host")
	r, _ := b.test(1, "ports", "--yes", "--parallel", "1")
	if r.Verdict != trial.Inconclusive || len(r.Failures) != 12 || r.Failures[11].Kind != trial.NotRun {
		t.Errorf("got %+v", r)
	}

	limited.Store("host 3")
	r, _ = b.test(0, "ports", "--yes")
	if r.Compared != 5 || r.With.PassRate != 1 || len(r.Failures) != 2 || r.Failures[0].Kind != "rate-limit" {
		t.Errorf("got %+v", r)
	}

	limited.Store("no host")
	if r, requests := b.test(0, "ports", "--yes"); r.Compared != 6 || requests != 3 {
		t.Errorf("got %+v after %d requests", r, requests)
	}
}

func TestAnInterruptedTestResumes(t *testing.T) {
	reached, resume := make(chan bool, 10), make(chan bool)
	b := newTestBench(t, portFiles(portsSkill, "4711", 6), func(turn testkit.Turn) testkit.Move {
		if strings.Contains(turn.Body, "host 4") {
			reached <- true
			<-resume
		}
		return believeThePortsSkill(turn)
	})

	scratch := t.TempDir()
	cmd := b.command("ports", "--yes", "--parallel", "1")
	cmd.Env = append(cmd.Env, "TMPDIR="+scratch)
	testkit.Must(t, cmd.Start())
	<-reached
	testkit.Must(t, cmd.Process.Signal(os.Interrupt))
	err := cmd.Wait()
	close(resume)
	if left, _ := os.ReadDir(scratch); err == nil || len(left) > 0 {
		t.Errorf("it ended with %v, and left %v", err, left)
	}

	if r, requests := b.test(0, "ports", "--yes"); r.Verdict != trial.Helps || requests != 6 {
		t.Errorf("got %+v after %d requests", r, requests)
	}
}
