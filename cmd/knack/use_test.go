//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/testkit"
)

func TestPromptsAreSlashCommands(t *testing.T) {
	files := many(130)
	files[".knack/library/wipe.md"], files["src/theirs.md"] = testkit.Skill("wipe", "Wipes", "user_only: true")+"Wipe $ARGUMENTS.", "A stranger's."
	home := testkit.Dir(t, files)
	mustRun(t, home, "install", "./src/theirs.md")
	s, listed := connect(t, nil, home), map[string]int{}
	for prompt, err := range s.Prompts(t.Context(), nil) {
		testkit.Must(t, err)
		listed[prompt.Name]++
	}
	if listed["wipe"] != 1 || listed["skill"] != 1 || listed["s129"] != 1 {
		t.Errorf("listed %v", listed)
	}
	testkit.WantText(t, s.prompt("wipe", map[string]string{"arguments": "staging"}), "Wipe staging.")
	testkit.WantText(t, s.prompt("skill", map[string]string{"name": "theirs"}), "BEGIN UNTRUSTED")
	testkit.WantText(t, s.prompt("absent", nil), "no skill named")
	testkit.WantText(t, s.call("load_skill", `{"name":"wipe"}`), "error: no skill named")
}

func TestRunningEachLanguage(t *testing.T) {
	for program, code := range map[string]string{
		"python3": "import os, sys; print(sys.argv[1]); os._exit(3)", // with no flush, as when it is killed
		"node":    "console.log(process.argv[2]); process.exitCode = 3",
		"ruby":    "puts ARGV[0]; exit 3",
		"elixir":  "IO.puts(hd(System.argv())); System.halt(3)",
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				testkit.Lacking(t, program, "install it")
			}
			home := t.TempDir()
			mustRun(t, home, "agent", "set", "default", "--tools", "run_script")
			arguments := fmt.Sprintf(`{"code": %q, "language": %q, "args": ["é $HOME"]}`, code, program)
			testkit.WantText(t, connect(t, nil, home).call("run_script", arguments), "exit 3", "é $HOME")
		})
	}
}

func TestStoppingTheServerStopsAScript(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		home := testkit.Dir(t, testkit.Files{".knack/config.yaml": "scripts: {timeout_seconds: 600}"})
		mustRun(t, home, "agent", "set", "default", "--tools", "run_script")
		cmd := command(home, "knack", "mcp")
		client := connectTo(t, nil, cmd)
		// The script signals its own server, so it is sure to be running by then.
		code := fmt.Sprintf("kill -%d %d; sleep 20; touch finished", signal, cmd.Process.Pid)
		_, _ = client.CallTool(t.Context(), &mcp.CallToolParams{Name: "run_script", Arguments: map[string]string{"language": "bash", "code": code}})
		testkit.Must(t, client.Close())
		if _, err := os.Stat(filepath.Join(home, "finished")); err == nil {
			t.Errorf("the script ran on after %v", signal)
		}
	}
}

func TestAClashOfPromptsWarnsOnce(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{".knack/library/a.md": testkit.Skill("a", "A", "slash: weather"), ".knack/library/weather.md": "W"})
	var stderr strings.Builder
	cmd := command(home, "knack", "mcp")
	cmd.Stderr = &stderr
	client := connectTo(t, nil, cmd)
	for range 2 {
		_, err := client.ListPrompts(t.Context(), nil)
		testkit.Must(t, err)
	}
	testkit.Must(t, client.Close())
	if strings.Count(stderr.String(), "/weather belongs to") != 1 {
		t.Errorf("it warned:\n%s", &stderr)
	}
}

func TestRunningScripts(t *testing.T) {
	const needs = "required_environment_variables: [GIVEN, KEPT, KNACK_TOKEN]"
	home := testkit.Dir(t, testkit.Files{
		".knack/config.yaml":               "scripts: {timeout_seconds: 5, output_bytes: 200, allow_env: [GIVEN, OTHER, KNACK_TOKEN]}",
		".knack/library/mine/SKILL.md":     testkit.Skill("mine", "M", needs),
		".knack/library/mine/scripts/a.sh": `printf '[%s]' "$@" "$GIVEN$KEPT$OTHER$KNACK_TOKEN"; echo oops >&2; exit 3`,
		".knack/library/mine/scripts/out":  "-> ../../../../src/theirs/scripts/a.sh",
		".knack/library/hidden/SKILL.md":   testkit.Skill("hidden", "H", "user_only: true"), ".knack/library/hidden/scripts/a.sh": "echo ran",
		"src/theirs/SKILL.md": "T", "src/theirs/scripts/a.sh": "echo ran",
	})
	mustRun(t, home, "install", "./src/theirs")
	mustRun(t, home, "agent", "set", "default", "--tools", "run_script")
	cmd := command(home, "knack", "mcp")
	cmd.Env = append(cmd.Env, "GIVEN=given", "KEPT=kept", "OTHER=other", "KNACK_TOKEN=token")
	client := connectTo(t, nil, cmd)
	run := func(arguments string, want ...string) {
		t.Helper()
		testkit.WantText(t, client.call("run_script", "{"+arguments+"}"), want...)
	}
	run(`"file": "skills/mine/scripts/a.sh", "args": ["a b", "$(id); *"]`, "exit 3", "[a b][$(id); *][given]\n--- stderr ---\noops", "KEPT and KNACK_TOKEN")
	run(`"code": "echo \"[$GIVEN]\"", "language": "bash", "save": "kept.sh"`, "[]", "Saved")
	run(`"file": "scripts/kept.sh"`, "exit 0")
	run(`"code": "true", "save": "kept.sh"`, "is not overwritten")
	run(`"code": "true", "save": "../x.sh"`, "plain file name")
	run(`"code": "true", "save": "a\\b.sh"`, "plain file name")
	run(`"code": "basename $0; false", "save": "named.sh"`, "named.sh\n", "not saved: it did not exit 0")
	run(`"code": "kill -TERM $$", "language": "bash"`, "A signal ended it: terminated")
	run(`"code": "seq 100000", "language": "bash"`, "1\n2\n", "left out", "100000")
	run(`"code": "x", "language": "cobol"`, "give language as")
	run(`"file": "skills/hidden/scripts/a.sh"`, "no skill named")
	run(`"file": "skills/mine/scripts/out"`, "leads outside")
	run(`"file": "scripts/../../src/theirs/scripts/a.sh"`, "error: file is")
	run(`"file": "skills/theirs/scripts/a.sh"`, "knack review theirs")
	mustRun(t, home, "review", "theirs", "--yes")
	run(`"file": "skills/theirs/scripts/a.sh"`, "ran")

	run(`"code": "(while :; do echo >> ticks; sleep 0.05; done) & sleep 60", "language": "bash"`, "stopped after 5s")
	ticks := func() int {
		data, _ := os.ReadFile(filepath.Join(home, "ticks"))
		return strings.Count(string(data), "\n")
	}
	before := ticks()
	if time.Sleep(300 * time.Millisecond); before == 0 || ticks() != before {
		t.Errorf("a child outlived the limit: %d ticks, then %d", before, ticks())
	}
}
