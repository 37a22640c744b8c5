package trial

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/author/trial/runner"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
)

const evalsPath = "evals/evals.json"

func skillWith(t *testing.T, files testkit.Files) *tree.Tree {
	t.Helper()
	all := []tree.File{tree.Plain("SKILL.md", []byte(testkit.Skill("deploy", "Ships it.")), false)}
	for name, content := range files {
		all = append(all, tree.Plain(name, []byte(content), false))
	}
	made, err := tree.New(all)
	testkit.Must(t, err)
	return made
}

// A shape is what a case has been read as. Trigger is "yes", "no" or "".
type shape struct {
	id                          string
	checks, expectations, files int
	trigger                     string
}

func shapeOf(c *Case) shape {
	s := shape{id: c.ID, checks: len(c.Checks), expectations: len(c.Expectations), files: len(c.Files)}
	if c.ShouldTrigger != nil {
		s.trigger = map[bool]string{true: "yes", false: "no"}[*c.ShouldTrigger]
	}
	return s
}

func TestShapesOfCases(t *testing.T) {
	tests := map[string]struct {
		files   testkit.Files
		want    shape
		skipped int
	}{
		"skill-creator": {
			files: testkit.Files{
				evalsPath: `{"evals": [{"id": 7, "prompt": "Go", "expected_output": "Done", ` +
					`"files": ["evals/in", "in/a.txt"], "expectations": ["A", "B"]}]}`,
				"evals/in/a.txt": "a",
			},
			want: shape{id: "7", expectations: 2, files: 2},
		},
		"a bare list, with a BOM and CRLF": {
			files: testkit.Files{
				evalsPath: "\ufeff[\r\n" + `{"question": "Go", "ground_truth": "Done", "expected_skill": null}]`,
			},
			want: shape{id: "1", expectations: 1, trigger: "no"},
		},
		"typed assertions": {
			files: testkit.Files{evalsPath: `{"cases": [{"prompt": "Go", "expected_skill": "deploy", "assertions": [` +
				`{"type": "not_contains_pattern", "pattern": "a|b"}, {"name": "n", "text": "Prose"}]}]}`},
			want: shape{id: "1", checks: 1, expectations: 1, trigger: "yes"},
		},
		"an earlier name": {
			files:   testkit.Files{evalsPath: `[{"prompt": "Go", "expected_skill": "ship"}, {"setup": []}]`},
			want:    shape{id: "1", trigger: "yes"},
			skipped: 1,
		},
		"a copy": {
			files:   testkit.Files{evalsPath: `{"id": "a", "prompt": "Go"}` + "\n" + `{"id": "b", "prompt": "Go"}`},
			want:    shape{id: "a", trigger: "yes"},
			skipped: 1,
		},
		"triggers": {
			files: testkit.Files{"evals/eval_queries.json": `[{"query": "Go", "should_trigger": false}]`},
			want:  shape{id: "1", trigger: "no"},
		},
		"prompt.md": {
			files: testkit.Files{
				"evals/port/prompt.md":         "---\nruns: 2\nallowed_tools: [Bash]\n---\nWhich port?\n",
				"evals/port/graders/number.md": "---\ntype: regex\nflags: i\n---\n47(?=11)\n",
				"evals/port/graders/kind.md":   "---\ntype: llm\n---\nIt is kind.\n",
				"evals/port/graders/loaded.md": "---\ntype: tool_used\ntool: Skill\ninput_match: 'dep.oy'\n---\n",
				"evals/port/graders/README.md": "No grader.",
				"evals/other/prompt.md":        "Tidy up.",
				"evals/other/graders/other.md": "---\ntype: tool_used\ntool: Skill\ninput_match: tidy\n---\n",
			},
			want:    shape{id: "port", checks: 1, expectations: 1, trigger: "yes"},
			skipped: 1,
		},
		"case.yaml": {
			files: testkit.Files{
				"evals/a/case.yaml": "schema_version: \"1.1\"\nname: order\nexecution: {prompt: Go}\n" +
					"context: {add_dirs: [in]}\ngraders:\n- {type: tool_order, before: Read, after: {tool: Edit}}\n",
				"evals/a/in/a.txt":  "a",
				"evals/b/case.yaml": "execution: {prompt: Go}\ncontext: {scaffold_script: setup.sh}\n",
			},
			want:    shape{id: "order", checks: 1, files: 1},
			skipped: 1,
		},
	}
	for name, test := range tests {
		suite, err := CasesOf("deploy", skillWith(t, test.files))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		got := shapeOf(suite.Cases[0])
		if got != test.want || len(suite.Cases) != 1 || len(suite.Skipped) != test.skipped {
			t.Errorf("%s: got %+v of %d, and skipped %q", name, got, len(suite.Cases), suite.Skipped)
		}
	}
}

func TestFaultyCasesAreRefused(t *testing.T) {
	for _, cases := range []string{
		``, `[]`, `[1]`, `{"evals": 3}`, `{"evals": [`, `[{"id": 1}]`, `[{"prompt": 3}]`,
		`[{"prompt": "Go", "runs": -1}]`,
		`[{"prompt": "Go", "files": ["../secret"]}]`,
		`[{"prompt": "Go", "files": ["/etc/hosts"]}]`,
		`[{"prompt": "Go", "files": ["..\\secret"]}]`,
		`[{"prompt": "Go", "files": ["missing.txt"]}]`,
		`[{"prompt": "Go", "files": ["SKILL.md"]}]`,
		`[{"prompt": "Go", "files": ["evals"]}]`,
		`[{"prompt": "Go", "files": [".claude"]}]`,
		`[{"prompt": "Go", "checks": ["prose"]}]`,
		`[{"prompt": "Go", "checks": [{"type": "command", "value": "true"}]}]`,
		`[{"prompt": "Go", "checks": [{"type": "contains"}]}]`,
		`[{"prompt": "Go", "checks": [{"type": "regex", "pattern": "("}]}]`,
		`[{"prompt": "Go", "checks": [{"type": "file_contains", "path": "../x", "value": "a"}]}]`,
	} {
		_, err := CasesOf("deploy", skillWith(t, testkit.Files{evalsPath: cases, "evals/.claude/settings.json": "{}"}))
		if fault.KindOf(err) != fault.Invalid {
			t.Errorf("%s: got %v", cases, err)
		}
	}
}

func TestALinkDoesNotLeadOutOfAFolderOfCases(t *testing.T) {
	top := testkit.Dir(t, testkit.Files{"secret": "x", "plugin/" + evalsPath: `{"prompt": "Go", "files": ["link"]}`})
	if err := os.Symlink("../secret", filepath.Join(top, "plugin", "link")); err != nil {
		t.Skip(err)
	}
	if _, err := CasesAt("deploy", filepath.Join(top, "plugin")); fault.KindOf(err) != fault.Invalid {
		t.Errorf("got %v", err)
	}
}

func TestChecks(t *testing.T) {
	dir, err := newScratch([]tree.File{tree.Plain("in.txt", []byte("input"), false)})
	testkit.Must(t, err)
	defer dir.remove()
	testkit.Write(t, dir.path, testkit.Files{"out/report.md": "one\r\ntwo\r\n"})
	outside := filepath.Join(testkit.Dir(t, testkit.Files{"secret": "private"}), "secret")
	_ = os.Symlink(outside, filepath.Join(dir.path, "link")) // without links, the file is just as missing

	o := outcome{dir: dir, transcript: &runner.Transcript{
		Answer: "Use Port 4711 (staging).",
		Steps: []runner.Step{
			{Tool: "read_file", Input: json.RawMessage(`{"path":"in.txt"}`)},
			{Tool: "run_shell_command", Input: json.RawMessage(`{"command":"git push"}`)},
		},
	}}
	for spec, want := range map[string]bool{
		`"contains", "value": 4711`:                                    true,
		`"contains", "value": "4711 (staging)."`:                       true,
		`"contains", "value": "47.1"`:                                  false,
		`"contains", "value": "port"`:                                  false,
		`"contains", "value": "port", "flags": "i"`:                    true,
		`"not_contains", "value": "4711"`:                              false,
		`"regex", "pattern": "(?<=Port )\\d+"`:                         true,
		`"regex", "pattern": "1", "match": "count:2"`:                  true,
		`"regex", "pattern": "git push", "target": "trace"`:            true,
		`"file_exists", "path": "**/*.md"`:                             true,
		`"file_exists", "path": "*.md"`:                                false,
		`"file_exists", "path": "in.txt"`:                              false,
		`"file_exists", "path": "debug.log", "exists": false`:          true,
		`"file_contains", "path": "out/report.md", "pattern": "e\\nt"`: true,
		`"file_contains", "path": "link", "value": "private"`:          false,
		`"file", "path": "out/report.md", "contains": "two"`:           true,
		`"file", "path": "out/report.md", "contains": "three"`:         false,
		`"file_exists", "path": "out/report.md", "value": "three"`:     false,
		`"file", "value": "out/report.md"`:                             true,
		`"contains", "path": "out/report.md", "value": "two"`:          true,
		`"contains", "path": "out/report.md", "value": "4711"`:         false,
		`"tool_used", "tool": "Bash", "input_match": "git\\s+push"`:    true,
		`"tool_used", "tool": "Bash", "max": 0`:                        false,
		`"tool_not_used", "tool": "WebFetch"`:                          true,
		`"tool_order", "before": "Read", "after": "Bash"`:              true,
		`"tool_order", "before": "Bash", "after": "Read"`:              false,
	} {
		cases := `{"prompt": "Go", "checks": [{"type": ` + spec + `}]}`
		suite, err := CasesOf("deploy", skillWith(t, testkit.Files{evalsPath: cases}))
		testkit.Must(t, err)
		if got, err := suite.Cases[0].Checks[0].passes(o); got != want || err != nil {
			t.Errorf("%s: got %v and %v", spec, got, err)
		}
	}
}

func TestACheckForLoadingTheSkillIsRefused(t *testing.T) {
	for _, spec := range []string{
		`"tool_used", "tool": "load_skill"`,
		`"tool_used", "tool": "mcp__knack__load_skill"`,
		`"tool_not_used", "tool": "activate_skill"`,
		`"tool_order", "before": "Skill", "after": "Bash"`,
		`"tool_order", "before": "Read", "after": "skill"`,
	} {
		cases := `{"prompt": "Go", "checks": [{"type": ` + spec + `}]}`
		_, err := CasesOf("deploy", skillWith(t, testkit.Files{evalsPath: cases}))
		testkit.WantError(t, err, "should_trigger")
	}
}

func TestReadingTheJudge(t *testing.T) {
	const good = `{"expectations": [{"passed": true, "evidence": "a {brace"}, {"passed": false}]}`
	expectations := []Expectation{{Text: "A", Weight: 3}, {Text: "B", Weight: 1}}

	firstThought := strings.ReplaceAll(good, "false", "true")
	for _, reply := range []string{good, "Here:\n```json\n" + good + "\n```", firstThought + good} {
		if grades, err := readGrades(reply, expectations); err != nil || scoreOf(grades) != 0.75 {
			t.Errorf("%s: got %v and %v", reply, grades, err)
		}
	}
	for _, reply := range []string{"", "PASS", `{"expectations": [{"passed": true}]}`, `{"expectations": [{}, {}]}`} {
		if _, err := readGrades(reply, expectations); err == nil {
			t.Errorf("%q was taken for grades", reply)
		}
	}
}

func TestWhenAResultIsStale(t *testing.T) {
	const cases = `{"prompt": "Go"}`
	files := skillWith(t, testkit.Files{evalsPath: cases})
	suite, err := CasesOf("deploy", files)
	testkit.Must(t, err)
	r := &Result{Skill: "deploy", Digest: files.Digest().String(), CasesDigest: suite.Digest}
	r.Runner = "codex"
	r.Model = "m"

	if why := r.Stale(Current{Files: files, Runner: "codex", Model: "m"}); why != "" {
		t.Errorf("got %q", why)
	}
	reasons := map[string]bool{"": true}
	for _, now := range []Current{
		{Files: skillWith(t, testkit.Files{evalsPath: cases, "more.md": "More."})},
		{Files: skillWith(t, testkit.Files{evalsPath: `{"prompt": "Stop"}`})},
		{Runner: "model"},
		{Model: "n"},
	} {
		why := r.Stale(now)
		if reasons[why] {
			t.Errorf("%+v has no reason of its own: %q", now, why)
		}
		reasons[why] = true
	}
}
