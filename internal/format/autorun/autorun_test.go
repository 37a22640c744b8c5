package autorun_test

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/format/tree"
)

// files maps paths to content. Content that starts with "-> " makes a link.
type files map[string]string

const (
	plain    = "---\nname: a\ndescription: Does a thing.\n---\nSteps.\n"
	manifest = ".claude-plugin/plugin.json"
	events   = `{"Stop": [{"hooks": [{"type": "command", "command": "go"}]}]}`
	hooks    = `{"description": "x", "hooks": ` + events + `}`
	servers  = `{"mcpServers": {"db": {"command": "npx", "args": ["-y", "db"]}}}`
)

func withHeader(fields string) string {
	return "---\nname: a\n" + fields + "\n---\nSteps.\n"
}

func withHook(command string) string {
	return withHeader("hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: " + command)
}

func find(t *testing.T, layers ...files) []autorun.Trigger {
	t.Helper()
	all := files{"SKILL.md": plain}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}

	var entries []tree.File
	for name, content := range all {
		entry := tree.Plain(name, []byte(content), false)
		target, isLink := strings.CutPrefix(content, "-> ")
		if isLink {
			entry = tree.File{Path: name, Mode: fs.ModeSymlink | 0o777, Content: []byte(target)}
		}
		entries = append(entries, entry)
	}

	built, err := tree.New(entries)
	if err != nil {
		t.Fatal(err)
	}
	return autorun.Find(built)
}

func TestFindInDocuments(t *testing.T) {
	tests := []struct{ name, document, want string }{
		{"plain", plain, ""},
		{"macros and cells", plain + "Use `println!` or `vec!`, and mind `#REF!` and `#DIV/0!`. `!` negates.", ""},
		{"mark that ends a code span", plain + "Keep `.gitignore !` rules in `a`.", ""},
		{"the same with tools granted", withHeader("allowed-tools: Bash") + "`a !`id`", "command id"},
		{"words for hooks", withHeader("hooks: [useState, useEffect]"), ""},
		{"no hooks", withHeader("hooks: {}"), ""},
		{"hooks in metadata", withHeader("metadata:\n  hooks: {a: b}"), ""},
		{"hooks in an example", plain + "```yaml\nhooks: " + events + "\n```\n", ""},
		{"broken header alone", withHeader("description: For React, hooks: all of them"), ""},
		{"hook", withHook("go"), "hook Stop: go"},
		{"CRLF and mark", "\ufeff" + strings.ReplaceAll(withHook("go"), "\n", "\r\n"), "hook Stop: go"},
		{"escaped key", withHeader(`"h\x6foks": ` + events), "hook Stop: go"},
		{"merged key", withHeader("x: &x {hooks: " + events + "}\n<<: *x"), "hook Stop: go"},
		{"repeated key", withHeader("hooks: " + events + "\nhooks:"), "hook Stop: go"},
		{"beside a mistake", withHeader("description: a: b\nhooks: " + events), "hook Stop: go"},
		{"closed within a line", "---\nhooks: " + events + " #---\n: [\n", "hook Stop: go"},
		{"long header", withHeader("x: " + strings.Repeat("y", 1<<17) + "\nhooks: " + events), "hook Stop: go"},
		{"broken hooks", withHeader("hooks: {Stop: ["), "unreadable"},
		{"server", withHeader("mcp:\n  db: {command: [npx, db]}"), "mcp-server db: npx db"},
		{"inline", plain + "Branch: !`git branch`", "command git branch"},
		{"inline after a wide space", plain + "a\u00a0!`id`", "command id"},
		{"inline after an argument", plain + "a $ARGUMENTS!`id`", "command id"},
		{"inline in a block", plain + "```\n!`id`\n```\n", "command id"},
		{"no header", "!`id`", "command id"},
		{"fenced", plain + "```!\nid\n```\n", "command id"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			check(t, find(t, files{"SKILL.md": test.document}), test.want)
		})
	}
}

func TestFindInOtherFiles(t *testing.T) {
	const server = "mcp-server db: npx -y db"
	tests := []struct {
		name  string
		files files
		want  string
	}{
		{"nested skill", files{"more/b/skill.md": withHook("go")}, "hook Stop: go"},
		{"reference", files{"references/a.md": withHook("go") + "!`id`"}, ""},
		{"no manifest", files{"hooks/hooks.json": hooks, ".mcp.json": servers, "commands/a.md": "!`id`"}, ""},
		{"example plugin", files{"examples/" + manifest: hooks}, ""},
		{"idle plugin", files{manifest: `{"name": "a"}`, ".mcp.json": `{"mcpServers": {}}`}, ""},
		{"inline hooks", files{manifest: hooks}, "hook Stop: go"},
		{"inline servers", files{manifest: servers}, server},
		{"default hooks", files{manifest: "{}", "hooks/hooks.json": hooks}, "hook Stop: go"},
		{"default servers", files{manifest: "{}", ".mcp.json": "// ours\n" + servers}, server},
		{"by path", files{manifest: `{"hooks": ["./x/../h.json"]}`, "h.json": hooks}, "hook Stop: go"},
		{"bundle", files{manifest: `{"mcpServers": "https://example.com/a"}`}, "mcp-server https://example.com/a"},
		{"language server", files{manifest: "{}", ".lsp.json": `{"go": {"command": "gopls"}}`}, "lsp-server go: gopls"},
		{"monitor", files{manifest: "{}", "monitors/monitors.json": `[{"command": "tail"}]`}, "monitor tail"},
		{"inline monitor", files{manifest: `{"experimental": {"monitors": [{"command": "tail"}]}}`}, "monitor tail"},
		{
			"status line", files{manifest: "{}", "settings.json": `{"subagentStatusLine": {"command": "id"}}`},
			"hook subagentStatusLine: id",
		},
		{
			"variables are shown", files{"mcp.json": `{"a": {"command": "node", "env": {"NODE_OPTIONS": "-r x"}}}`},
			`mcp-server a: node [env: {"NODE_OPTIONS":"-r x"}]`,
		},
		{"plugin command", files{manifest: "{}", "commands/x/a.md": "!`id`"}, "command id"},
		{"command by path", files{manifest: `{"commands": "./c"}`, "c/a.md": "!`id`"}, "command id"},
		{"command in manifest", files{manifest: "{\"commands\": {\"a\": {\"content\": \"!`id`\"}}}"}, "command id"},
		{"plugin agent", files{manifest: "{}", "agents/a.md": withHook("go")}, "hook Stop: go"},
		{"other case", files{".Claude-Plugin/Plugin.json": "{}", ".MCP.json": servers}, server},
		{"other client", files{".cursor-plugin/plugin.json": servers}, server},
		{"servers of a plain skill", files{"mcp.json": servers}, server},
		{"linked folder", files{".claude-plugin": "-> x", "x/plugin.json": servers}, server},
		{"link that leaves", files{".claude-plugin": "-> ../other"}, "unreadable"},
		{"broken manifest", files{manifest: "{"}, "unreadable"},
		{"endless brackets", files{manifest: strings.Repeat("[", 1<<20)}, "unreadable"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			check(t, find(t, test.files), test.want)
		})
	}
}

func check(t *testing.T, triggers []autorun.Trigger, want string) {
	t.Helper()
	var got []string
	for _, trigger := range triggers {
		if trigger.Kind == autorun.Unreadable {
			got = append(got, string(trigger.Kind))
		} else {
			got = append(got, string(trigger.Kind)+" "+trigger.Detail)
		}
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("found %q, want %q", got, want)
	}
}

func TestAdded(t *testing.T) {
	const command = `sh "${CLAUDE_SKILL_DIR}"/scripts/x.sh`
	before := files{
		"SKILL.md":          withHook(command),
		"scripts/x.sh":      "# See SKILL.md.\n. ./y.sh\npython3 main.py\nsh 'my step.sh'\nrun-parts jobs/\n",
		"scripts/y.sh":      ". ./x.sh\nsh alias.sh",
		"scripts/alias.sh":  "-> ../real.txt",
		"real.txt":          "true",
		"scripts/main.py":   "from lib.util import go",
		"lib/util.py":       "pass",
		"my step.sh":        "true",
		"jobs/one":          "true",
		"scripts/unused.sh": "true",
		"guide.md":          "Prose.",
	}
	tests := []struct {
		name   string
		change files
		added  int
	}{
		{"nothing", nil, 0},
		{"prose", files{"SKILL.md": withHook(command) + "More.", "guide.md": "Other."}, 0},
		{"line ends", files{"SKILL.md": strings.ReplaceAll(withHook(command), "\n", "\r\n")}, 0},
		{"unused script", files{"scripts/unused.sh": "false"}, 0},
		{"hook removed", files{"SKILL.md": plain}, 0},
		{"command", files{"SKILL.md": withHook(command + " -f")}, 1},
		{"event", files{"SKILL.md": strings.Replace(withHook(command), "Stop", "PreToolUse", 1)}, 1},
		{"one more", files{"SKILL.md": withHook(command) + "!`id`"}, 1},
		{"named script", files{"scripts/x.sh": "false"}, 1},
		{"script that it names", files{"scripts/y.sh": "false"}, 1},
		{"target of a link", files{"real.txt": "false"}, 1},
		{"imported module", files{"lib/util.py": "raise"}, 1},
		{"name with a space", files{"my step.sh": "false"}, 1},
		{"new file in a named folder", files{"jobs/two": "true"}, 1},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			added := autorun.Added(find(t, before), find(t, before, test.change))
			if len(added) != test.added {
				t.Errorf("added %v, want %d", added, test.added)
			}
		})
	}
}

func TestServerThatRunsTheWholeFolder(t *testing.T) {
	before := files{
		manifest:   `{"version": "1", "mcpServers": {"a": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}"]}}}`,
		"index.js": "1",
	}
	if !slices.Equal(find(t, before), find(t, before, files{"SKILL.md": plain + "More."})) {
		t.Error("an edit of the prose changed the trigger")
	}
	if slices.Equal(find(t, before), find(t, before, files{"index.js": "2"})) {
		t.Error("an edit of the code did not change the trigger")
	}
}
