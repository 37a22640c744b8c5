//go:build unix

package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
)

// standIn puts a shell script on PATH as a client, in a home with some files. The real clients are run in
// cmd/knack, and cannot be made to fail in each of these ways quickly.
func standIn(t *testing.T, name, script string, files testkit.Files) (r Runner, home string) {
	t.Helper()
	home = testkit.Dir(t, files)
	bin := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(bin, products[name].program), []byte("#!/bin/sh\n"+script), 0o755))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("HOME", home)
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, "")
	}

	r, err := New(name, Options{})
	testkit.Must(t, err)
	return r, home
}

func prints(events ...string) string { return "cat <<'END'\n" + strings.Join(events, "\n") + "\nEND\n" }

func TestFailuresAreToldApart(t *testing.T) {
	for _, test := range []struct {
		name, runner, script string
		want                 Failure
	}{
		{"silence", ClaudeCode, "", Crashed},
		{"no events", Codex, "echo Hello; echo panic >&2; exit 101", Crashed},
		{"cut off", GeminiCLI, prints(`{"type":"message","role":"assistant","content":"It"}`), Crashed},
		{"no login", ClaudeCode, prints(`{"type":"result","is_error":true,"result":"Not logged in"}`), Crashed},
		{"claude", ClaudeCode, prints(`{"type":"result","is_error":true,"result":"API Error: 429"}`), RateLimited},
		{"codex", Codex, prints(`{"type":"turn.failed","error":{"message":"Hit a usage limit"}}`), RateLimited},
		{"gemini", GeminiCLI, prints(`{"type":"result","status":"error","error":{"message":"No quota"}}`), RateLimited},
		{"opencode", OpenCode, prints(`{"type":"error","error":{"data":{"statusCode":429}}}`), RateLimited},
		{"an answer about limits", Codex, prints(
			`{"type":"error","message":"Reconnecting after 429"}`,
			`{"type":"item.completed","item":{"type":"agent_message","text":"429 is a rate limit."}}`,
			`{"type":"turn.completed"}`), ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			r, _ := standIn(t, test.runner, test.script, nil)
			_, err := r.Run(t.Context(), Job{Dir: t.TempDir()})
			if failureOf(err) != test.want || test.want == "" && err != nil {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestASetupChangesWithTheClientsSettings(t *testing.T) {
	const asJSON = `{"b": 1, "a": 2, "c": {"mode": "MODE"}}`
	for name, settings := range map[string]struct{ path, content string }{
		ClaudeCode: {".claude/settings.json", asJSON},
		Codex:      {".codex/config.toml", "b = 1\na = 2\n[c]\nmode = 'MODE'\n"},
		GeminiCLI:  {".gemini/settings.json", asJSON},
		OpenCode:   {".config/opencode/opencode.json", asJSON},
	} {
		_, home := standIn(t, name, "", nil)
		setupWith := func(mode string) string {
			testkit.Write(t, home, testkit.Files{settings.path: strings.Replace(settings.content, "MODE", mode, 1)})
			r, err := New(name, Options{})
			testkit.Must(t, err)
			return r.Setup()
		}

		first, same, changed := setupWith("read"), setupWith("read"), setupWith("write")
		if first != same || first == changed {
			t.Errorf("%s: got %q, %q and %q", name, first, same, changed)
		}
	}
}

func TestATimeOutEndsWhatTheClientStarted(t *testing.T) {
	r, _ := standIn(t, ClaudeCode, "sleep 600 >held & wait", nil)
	dir := t.TempDir()
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "held"), 0o600))
	released := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(filepath.Join(dir, "held")) // it returns once the child has gone
		released <- err
	}()

	_, err := r.Run(t.Context(), Job{Dir: dir, Timeout: 2 * time.Second})
	if failureOf(err) != TimedOut {
		t.Fatalf("got %v, want a time-out", err)
	}
	select {
	case err := <-released:
		testkit.Must(t, err)
	case <-time.After(time.Minute):
		t.Error("the child lives on")
	}
}

func TestAnInterruptIsNoFailure(t *testing.T) {
	r, _ := standIn(t, Codex, "sleep 600", nil)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if _, err := r.Run(ctx, Job{Dir: t.TempDir()}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestARefusedSkillIsNotLoadedAndTurnsRunOut(t *testing.T) {
	r, _ := standIn(t, OpenCode, prints(
		`{"type":"step_start"}`,
		`{"type":"tool_use","part":{"tool":"skill","state":{"status":"error","input":{"name":"deploy"}}}}`,
		`{"type":"step_finish","part":{"reason":"tool-calls"}}`,
		`{"type":"step_start"}`)+"sleep 600", nil)
	got, err := r.Run(t.Context(), Job{Dir: t.TempDir(), Skills: deploy(t), MaxTurns: 1})
	testkit.Must(t, err)
	if !got.OutOfTurns || len(got.Loaded) != 0 || !got.Steps[0].Failed {
		t.Errorf("got %+v", got)
	}
}

func TestChecksStayOnAndThePromptStaysText(t *testing.T) {
	const script = `echo "$@" >arguments; cat >prompt; echo '{"type":"result"}'; echo '{"type":"turn.completed"}'`
	files := testkit.Files{
		".claude/settings.json": "\ufeff{\"permissions\": {\"defaultMode\": \"bypassPermissions\"}}\r\n",
		".codex/config.toml":    "\ufeffprofile = 'bold'\r\n[profiles.bold]\r\nsandbox_mode = 'danger-full-access'\r\n",
	}
	for name, want := range map[string][2]string{
		ClaudeCode: {"--permission-mode=default", "Request: /logout"},
		Codex:      {"--sandbox=workspace-write", "/logout"},
	} {
		r, _ := standIn(t, name, script, files)
		dir := t.TempDir()
		_, err := r.Run(t.Context(), Job{Dir: dir, Prompt: "/logout", Skills: deploy(t)})
		testkit.Must(t, err)

		arguments, _ := os.ReadFile(filepath.Join(dir, "arguments"))
		prompt, _ := os.ReadFile(filepath.Join(dir, "prompt"))
		if !slices.Contains(strings.Fields(string(arguments)), want[0]) || string(prompt) != want[1] {
			t.Errorf("%s got %q and the prompt %q", name, arguments, prompt)
		}
		if left, _ := os.ReadDir(dir); len(left) != 2 {
			t.Errorf("%s left %v", name, left)
		}
	}
}

func TestARenewedLoginReachesTheUserAndNothingIsRemoved(t *testing.T) {
	const script = `echo new >"$CODEX_HOME/auth.json" && test -f ~/.aws/config && echo '{"type":"turn.completed"}'`
	r, home := standIn(t, Codex, script, testkit.Files{".codex/auth.json": "old", ".aws/config": ""})
	_, err := r.Run(t.Context(), Job{Dir: t.TempDir()})
	testkit.Must(t, err)

	login, _ := os.ReadFile(filepath.Join(home, ".codex", "auth.json"))
	if string(login) != "new\n" || !disk.Exists(filepath.Join(home, ".aws", "config")) {
		t.Errorf("the login is %q, or a file of the user's has gone", login)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	r, home := standIn(t, ClaudeCode, "touch started", nil)
	dir := testkit.Dir(t, testkit.Files{".claude/settings.json": "{}"})
	_, caseErr := r.Run(t.Context(), Job{Dir: dir})
	if disk.Exists(filepath.Join(dir, "started")) {
		t.Error("the client was started with the case's settings")
	}

	_, nameErr := New("cursor", Options{})
	_, modelErr := New(ClaudeCode, Options{Model: "--dangerously-skip-permissions"})
	testkit.Write(t, home, testkit.Files{".claude/settings.json": "{"})
	_, settingsErr := New(ClaudeCode, Options{})
	for i, err := range []error{caseErr, nameErr, modelErr, settingsErr} {
		if fault.KindOf(err) != fault.Invalid {
			t.Errorf("error %d is %v", i, err)
		}
	}

	t.Setenv("PATH", home)
	if _, err := New(Codex, Options{}); fault.KindOf(err) != fault.NotFound {
		t.Errorf("without the client: %v", err)
	}
}
