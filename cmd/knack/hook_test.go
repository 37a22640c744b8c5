package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// event sends a hook's payload, which must not fail, and returns the answer.
func event(t *testing.T, home, name, fields string) string {
	cmd := command(home, "knack", "hook")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"../s","cwd":%q,"hook_event_name":%q,%s}`, filepath.Join(home, "work"), name, fields))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%v: %s", err, out)
	}
	return string(out)
}

func TestHooksBringUsageAndOffers(t *testing.T) {
	const path = "work/.claude/skills/pdf/SKILL.md"
	home := testkit.Dir(t, testkit.Files{"work/.git/HEAD": "", path: testkit.Skill("pdf", "P"), ".knack/library/served.md": "S"})
	// turn gives each call, "tool input" or "!tool input" for a failure, and returns what is said at the start and the end.
	turn := func(prompt string, calls ...string) string {
		said := []string{event(t, home, "UserPromptSubmit", `"prompt":`+testkit.Quote(prompt))}
		for _, call := range calls {
			name := "PostToolUse"
			tool, input, _ := strings.Cut(call, " ")
			if tool[0] == '!' {
				name, tool = "PostToolUseFailure", tool[1:]
			}
			said = append(said, event(t, home, name, fmt.Sprintf(`"tool_name":%q,"tool_input":%s`, tool, input)))
		}
		return strings.Join(said, "") + event(t, home, "Stop", `"last_assistant_message":"Done."`)
	}
	work := []string{`Bash {}`, `Bash {}`, `Read {"file_path":"a"}`, `Edit {}`}
	silent := turn("Learning is off.", work...) + turn("/pdf x", `!Bash {}`)
	mustRun(t, home, "agent", "set", "default", "--skill-learning", "--record-turns")
	silent += turn("With a skill.", append(work, `Skill {"skill":"pdf"}`)...) + turn("/plugins:own", work...) +
		turn("Lists are no work.", `Bash {}`, `TodoWrite {}`, `TodoWrite {}`, `Read {}`) + turn("/pdf", `!Bash {},"is_interrupt":true`)
	if silent != "" {
		t.Errorf("it said %s", silent)
	}
	testkit.WantText(t, turn("Read it.", `Read {"file_path":`+testkit.Quote(filepath.Join(home, path))+`}`, `!Bash {}`), `{"systemMessage":"knack: A step failed after the skill pdf`)
	testkit.WantText(t, turn("yes"), `{"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"[After`)
	testkit.WantText(t, turn("Ours.", `mcp__knack__load_skill {"name":"served"}`, `mcp__knack__run_script {},"tool_response":"{\"exitCode\":2}"`), "the skill served")

	event(t, home, "UserPromptSubmit", `"prompt":"All at once, with password=hunter2."`)
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() { event(t, home, "PostToolUse", fmt.Sprintf(`"tool_name":"T%d","tool_input":{}`, i)) })
	}
	calls.Wait()
	testkit.WantText(t, event(t, home, "Stop", `"x":1`), "That took 8 tool calls")
	testkit.WantText(t, mustRun(t, home, "distill", "--dry-run"), "All at once, with password=[masked]", "- T7")
	// The server counts its own loads.
	if out := mustRun(t, home, "usage"); !strings.Contains(out, "4 loads") || strings.Count(out, "last on") != 1 {
		t.Errorf("usage is:\n%s", out)
	}
	event(t, home, "SessionEnd", `"reason":"other"`)
	if left, _ := filepath.Glob(filepath.Join(home, ".knack/cache/hooks/*/*")); left != nil {
		t.Errorf("%v is left", left)
	}
}

func TestAHookNeverBlocksItsHost(t *testing.T) {
	const good = `{"session_id":"s","hook_event_name":"UserPromptSubmit","prompt":"/knack-guide"}`
	for name, c := range map[string]struct {
		files testkit.Files
		input string
		args  []string
	}{
		"no input": {}, "not JSON": {input: "{"}, "another shape": {input: `{"session_id":1}`}, "a new event": {input: `{"session_id":"s","hook_event_name":"X"}`},
		"a wrong flag": {input: good, args: []string{"--nope"}}, "a wrong agent": {input: good, args: []string{"--agent", "../x"}},
		"bad settings":     {input: good, files: testkit.Files{".knack/config.yaml": "["}},
		"a file as a home": {input: good, files: testkit.Files{".knack": ""}},
		"bad databases":    {input: good, files: testkit.Files{".knack/knack.db": strings.Repeat("x", 999), ".knack/knack.db-usage": strings.Repeat("x", 999)}},
	} {
		cmd := command(testkit.Dir(t, c.files), "knack", append([]string{"hook"}, c.args...)...)
		cmd.Stdin = strings.NewReader(c.input)
		if out, err := cmd.Output(); err != nil || len(out) > 0 {
			t.Errorf("%s: %v, %s", name, err, out)
		}
	}
	cmd := command(t.TempDir(), "knack", "hook")
	_, err := cmd.StdinPipe() // that stays open, and silent
	testkit.Must(t, err)
	out, err := cmd.CombinedOutput()
	testkit.Must(t, err)
	testkit.WantText(t, string(out), "gave up")
}

func TestConnectingHooksKeepsAllElse(t *testing.T) {
	const path = ".claude/settings.json"
	for _, before := range []string{
		"{\n  \"model\": \"x\"\n}\n",
		"{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"say knack hook\"}]}\r\n\t\t]\r\n\t}\r\n}\r\n",
	} {
		home := testkit.Dir(t, testkit.Files{path: before})
		mustRun(t, home, "connect", "claude-code", "--hooks", "--dry-run")
		unchanged := read(home, path)
		testkit.WantText(t, mustRun(t, home, "connect", "claude-code", "--hooks", "--agent", "ops"), "Added knack's hooks", "--skill-learning")
		testkit.WantText(t, mustRun(t, home, "connect", "claude-code", "--hooks"), "nothing changed")
		if after := read(home, path); strings.Count(after, `knack hook --agent ops"`) != 5 {
			t.Errorf("it became:\n%s", after)
		}
		mustRun(t, home, "connect", "claude-code", "--remove")
		if after := read(home, path); after != before || unchanged != before {
			t.Errorf("it became:\n%s", after)
		}
	}
	home := testkit.Dir(t, testkit.Files{path: `{"hooks": {"Stop": 1}}`})
	if testkit.WantText(t, mustFail(t, home, "connect", "claude-code", "--hooks"), "was left as it is", "not a list"); read(home, ".claude.json") != "" {
		t.Error("half of it was done")
	}
}
