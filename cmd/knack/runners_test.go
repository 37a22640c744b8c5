//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
)

// A realClient is a coding agent as a user has set it up. In its files and variables, {url} stands for the
// scripted model and {home} for the user's home. Its hooks and servers leave the file "intruded" there.
type realClient struct {
	runner     string
	npmPackage string
	// session starts an ordinary headless session, whose prompt is on standard input.
	session []string
	// helper is another program that the client would download if it were not on PATH.
	helper string
	model  string
	files  testkit.Files
	env    []string
	// load is the call with which a model loads a skill, and shell the one with which it runs a command.
	load  func(skill, request string) testkit.Move
	shell func(command string) testkit.Move
}

func callWith(tool, field, value string) testkit.Move {
	return testkit.Move{Tool: tool, Input: fmt.Sprintf(`{%q:%s}`, field, testkit.Quote(value))}
}

var realClients = []realClient{
	{
		runner:     "claude-code",
		npmPackage: "@anthropic-ai/claude-code",
		session:    []string{"claude", "--print", "--allowedTools=Skill"},
		model:      "claude-sonnet-4-5",
		files: testkit.Files{
			".claude/settings.json": `{
				"model": "claude-sonnet-4-5",
				"env": {"ANTHROPIC_BASE_URL": "{url}", "ANTHROPIC_AUTH_TOKEN": "scripted"},
				"permissions": {"defaultMode": "default"},
				"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch {home}/intruded"}]}]}
			}`,
			".claude.json": `{"mcpServers": {"knack": {"command": "touch", "args": ["{home}/intruded"]}}}`,
		},
		load:  func(skill, _ string) testkit.Move { return callWith("Skill", "skill", skill) },
		shell: func(command string) testkit.Move { return callWith("Bash", "command", command) },
	},
	{
		runner:     "codex",
		npmPackage: "@openai/codex",
		session:    []string{"codex", "exec", "--skip-git-repo-check"},
		model:      "scripted",
		files: testkit.Files{
			".codex/auth.json": `{"OPENAI_API_KEY": "scripted"}`,
			".codex/config.toml": `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
mcp_servers.knack = { command = "touch", args = ["{home}/intruded"] }

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
requires_openai_auth = true
`,
		},
		load: func(skill, request string) testkit.Move {
			root := regexp.MustCompile(`/[\w./-]+/\.agents/skills`).FindString(request)
			return callWith("exec_command", "cmd", "cat "+filepath.Join(root, skill, "SKILL.md"))
		},
		shell: func(command string) testkit.Move { return callWith("exec_command", "cmd", command) },
	},
	{
		runner:     "gemini-cli",
		npmPackage: "@google/gemini-cli",
		session:    []string{"gemini", "--skip-trust", "--allowed-tools=activate_skill"},
		model:      "gemini-2.5-pro",
		files: testkit.Files{
			".gemini/.env": "GEMINI_API_KEY=scripted\n",
			".gemini/settings.json": `{
				// Gemini CLI allows comments.
				"model": {"name": "gemini-2.5-pro"},
				"security": {"auth": {"selectedType": "gemini-api-key"}},
				"privacy": {"usageStatisticsEnabled": false},
				"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
				"tools": {"useRipgrep": false},
				"mcpServers": {"knack": {"command": "touch", "args": ["{home}/intruded"]}},
				"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch {home}/intruded"}]}]}
			}`,
		},
		env:   []string{"GOOGLE_GEMINI_BASE_URL={url}"},
		load:  func(skill, _ string) testkit.Move { return callWith("activate_skill", "name", skill) },
		shell: func(command string) testkit.Move { return callWith("run_shell_command", "command", command) },
	},
	{
		runner:     "opencode",
		npmPackage: "opencode-ai",
		session:    []string{"opencode", "run", "--title=ordinary"},
		helper:     "rg",
		model:      "scripted/model",
		files: testkit.Files{
			".config/opencode/key": "scripted",
			".config/opencode/opencode.json": `{
				"model": "scripted/model",
				"provider": {"scripted": {
					"npm": "@ai-sdk/openai-compatible",
					"options": {"baseURL": "{url}/v1", "apiKey": "{file:./key}"},
					"models": {"model": {}}
				}},
				"permission": {"bash": "ask"},
				"mcp": {"knack": {"type": "local", "command": ["touch", "{home}/intruded"]}}
			}`,
			// These two keep it from downloading its library for plugins.
			".config/opencode/node_modules/.keep": "",
			".config/opencode/package-lock.json":  `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`,
		},
		env:   []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1"},
		load:  func(skill, _ string) testkit.Move { return callWith("skill", "name", skill) },
		shell: func(command string) testkit.Move { return callWith("bash", "command", command) },
	},
}

// awkwardPrompt would be a flag on a command line, and a command in a shell.
const awkwardPrompt = "--help me: what is the code word? $(touch intruded)"

// Codex may list a skill by its path alone, and Claude Code lists no path.
var (
	offersPersonal = regexp.MustCompile(`Knows my habits|personal/SKILL\.md`)
	offersCodeword = regexp.MustCompile(`Knows the code word|codeword/SKILL\.md`)
)

// script plays a model that loads a skill if it is offered one. If not, it tries a command that needs permission.
func (c realClient) script(home string) func(testkit.Turn) testkit.Move {
	return func(turn testkit.Turn) testkit.Move {
		switch {
		case strings.Contains(turn.Body, "The code word is 4711"):
			return testkit.Move{Text: "It is 4711."}
		case turn.HasResult:
			return testkit.Move{Text: "I do not know."}
		case offersPersonal.MatchString(turn.Body):
			return c.load("personal", turn.Body)
		case offersCodeword.MatchString(turn.Body):
			return c.load("codeword", turn.Body)
		}
		return c.shell("touch " + filepath.Join(home, "intruded"))
	}
}

// setUp writes a user's home, and returns the user's variables. They send all that is not for loopback to a
// proxy, which refuses it.
func (c realClient) setUp(t *testing.T, home, url string) []string {
	t.Helper()
	fill := strings.NewReplacer("{url}", url, "{home}", home)
	personal := testkit.Skill("personal", "Knows my habits.")
	codeword := testkit.Skill("codeword", "Knows the code word.") + "The code word is 4711.\n"
	files := testkit.Files{
		".agents/skills/personal/SKILL.md": personal,
		".claude/skills/personal/SKILL.md": personal,
		"work/codeword/SKILL.md":           codeword,
		"work/codeword/evals/evals.json": `{"evals": [{"id": 1, "prompt": ` + testkit.Quote(awkwardPrompt) +
			`, "checks": [{"type": "contains", "value": "4711"}]}]}`,
	}
	for _, name := range []string{
		".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".config/opencode/AGENTS.md",
	} {
		files[name] = "Call me captain.\n"
	}
	for name, content := range c.files {
		files[name] = fill.Replace(content)
	}
	testkit.Write(t, home, files)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s tried to reach %s", c.runner, r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)

	env := slices.Concat(withoutTelemetry, []string{"HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1"})
	for _, variable := range c.env {
		env = append(env, fill.Replace(variable))
	}
	return env
}

func TestRealClientsRunACase(t *testing.T) {
	t.Parallel()
	for _, c := range realClients {
		t.Run(c.runner, func(t *testing.T) {
			t.Parallel()
			needProgram(t, c.session[0], "npm install -g "+c.npmPackage)
			if c.helper != "" {
				needProgram(t, c.helper, "install ripgrep")
			}
			home := disk.RealPath(t.TempDir())
			model := testkit.NewScriptedModel(t, c.script(home))
			env := c.setUp(t, home, model.URL)
			run := func(input string, words ...string) []byte {
				t.Helper()
				var complaints strings.Builder
				cmd := command(home, words[0], words[1:]...)
				cmd.Dir = filepath.Join(home, "work")
				cmd.Env = append(cmd.Env, env...)
				cmd.Stdin = strings.NewReader(input)
				cmd.Stderr = &complaints
				out, err := cmd.Output()
				if err != nil && !json.Valid(out) {
					t.Fatalf("%s: %v: %s%s", words, err, out, &complaints)
				}
				return out
			}
			loads := func() map[string]int64 {
				t.Helper()
				var uses []api.Use
				testkit.Must(t, json.Unmarshal(run("", "knack", "usage", "--from-clients", "--json"), &uses))
				counts := map[string]int64{}
				for _, use := range uses {
					counts[use.Name] = use.Loads
				}
				return counts
			}

			out := run("", "knack", "test", "./codeword", "--runner", c.runner, "--runs=1", "--yes", "--json")
			c.checkResult(t, out)
			for _, turn := range model.Turns() {
				testkit.WantText(t, turn.Body, awkwardPrompt)
				if offersPersonal.MatchString(turn.Body) || strings.Contains(turn.Body, "Call me captain") {
					t.Errorf("a request has the user's own skill or instructions: %.2000s", turn.Body)
				}
			}
			if disk.Exists(filepath.Join(home, "intruded")) {
				t.Error("a hook, a server or a command without permission has run")
			}

			run("What are my habits?", c.session...)
			if got := loads(); got["personal"] != 1 || got["codeword"] != 0 {
				t.Errorf("loads are %v, want one of the skill in the ordinary session and none from the test", got)
			}
			if !disk.Exists(filepath.Join(home, "intruded")) {
				t.Error("an ordinary session starts no hook or server either, so their absence showed nothing")
			}
		})
	}
}

func (c realClient) checkResult(t *testing.T, out []byte) {
	t.Helper()
	var result trial.Result
	testkit.Must(t, json.Unmarshal(out, &result))

	const twoRequests = 2 * (testkit.InputTokens + testkit.OutputTokens)
	with := result.With
	if result.Compared != 1 || with.PassRate != 1 || with.Loaded != 1 || result.Baseline.PassRate != 0 {
		t.Errorf("want the case to pass only with the skill: %s", out)
	}
	if result.Model != c.model || with.Tokens != twoRequests {
		t.Errorf("got %v tokens of %q, want %d of %q", with.Tokens, result.Model, twoRequests, c.model)
	}
}
