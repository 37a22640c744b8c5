package runner

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/testkit"
)

func failureOf(err error) Failure {
	if failed, ok := errors.AsType[*Error](err); ok {
		return failed.Failure
	}
	return ""
}

func deploy(t *testing.T) []Skill {
	t.Helper()
	files, err := tree.New([]tree.File{
		tree.Plain("SKILL.md", []byte(testkit.Skill("deploy", "Ships it.")), false),
		tree.Plain("docs/port.md", []byte("The port is 4711."), false),
	})
	testkit.Must(t, err)
	return []Skill{{Name: "deploy", Tree: files}}
}

func loopAt(t *testing.T, url string) Runner {
	t.Helper()
	r, err := New(Loop, Options{Client: &model.Client{URL: url, Name: "scripted", MaxSteps: 10, Stall: time.Minute}})
	testkit.Must(t, err)
	return r
}

func TestTheLoopReachesOnlyItsSkillsAndItsFolder(t *testing.T) {
	server := testkit.NewModel(t,
		testkit.Calls(`load_skill {"name":"deploy"}`, `load_skill {"name":"other"}`),
		testkit.Calls(
			`load_skill {"name":"deploy","file":"docs/port.md"}`,
			`read_file {"path":"in.txt"}`,
			`read_file {"path":"../outside.txt"}`,
			`write_file {"path":"../outside.txt","content":"changed"}`,
			`write_file {"path":"out/port.txt","content":"4711"}`,
			`list_files {}`),
		testkit.Says("It is done."))
	top := testkit.Dir(t, testkit.Files{"work/in.txt": "The input.", "outside.txt": "Private."})

	got, err := loopAt(t, server.URL).Run(t.Context(), Job{Dir: filepath.Join(top, "work"), Skills: deploy(t)})
	testkit.Must(t, err)

	var failures []bool
	for _, step := range got.Steps {
		failures = append(failures, step.Failed)
	}
	want := []bool{false, true, false, false, true, true, false, false, false}
	if got.Answer != "It is done." || !slices.Equal(got.Loaded, []string{"deploy"}) || !slices.Equal(failures, want) {
		t.Errorf("got %+v", got)
	}
	testkit.WantText(t, server.Requests()[1], "Ships it.", "docs/port.md")
	testkit.WantText(t, server.Requests()[2], "The port is 4711.", "The input.", "in.txt\nout/port.txt")
	if outside, _ := os.ReadFile(filepath.Join(top, "outside.txt")); string(outside) != "Private." {
		t.Errorf("the file outside has %q", outside)
	}
}

func TestHowTheLoopEnds(t *testing.T) {
	for name, test := range map[string]struct {
		move       testkit.Move
		failure    Failure
		outOfTurns bool
		requests   int
	}{
		"answer":     {move: testkit.Move{Text: "Yes."}, requests: 1},
		"endless":    {move: testkit.Move{Tool: "list_files", Input: "{}"}, outOfTurns: true, requests: 2},
		"rate limit": {move: testkit.Move{Status: http.StatusTooManyRequests}, failure: RateLimited},
		"wrong key":  {move: testkit.Move{Status: http.StatusUnauthorized}, failure: Crashed},
	} {
		server := testkit.NewScriptedModel(t, func(testkit.Turn) testkit.Move { return test.move })
		got, err := loopAt(t, server.URL).Run(t.Context(), Job{Dir: t.TempDir(), MaxTurns: 2})

		tokens := test.requests * (testkit.InputTokens + testkit.OutputTokens)
		if failureOf(err) != test.failure || got.OutOfTurns != test.outOfTurns || got.Tokens() != tokens {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}

func TestAServerThatCannotCountTokensStillAnswers(t *testing.T) {
	refusal := testkit.Fails(http.StatusBadRequest, "unknown field stream_options")
	server := testkit.NewModel(t, refusal, testkit.Says("Yes."))
	got, err := loopAt(t, server.URL).Run(t.Context(), Job{Dir: t.TempDir()})
	testkit.Must(t, err)
	if got.Answer != "Yes." || strings.Contains(server.Requests()[1], "stream_options") {
		t.Errorf("got %+v", got)
	}
}
