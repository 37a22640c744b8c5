package client

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

var server = &Server{Command: `C:\k "x"`, Args: []string{"mcp", "-v"}}

func edited(t *testing.T, id, old string, server *Server) (string, error) {
	t.Helper()
	c, err := Find(id)
	testkit.Must(t, err)
	if server != nil {
		server = new(*server)
	}
	out, err := c.rewriteFile([]byte(old), c.serverRewrite(server))
	return string(out), err
}

func TestConnectKeepsAllElse(t *testing.T) {
	entry := func(indent, unit string) string {
		return strings.ReplaceAll(`"knack": {
»"type": "stdio",
»"command": "C:\\k \"x\"",
»"args": ["mcp", "-v"]
`, "»", indent+unit) + indent + "}"
	}
	const table = "[mcp_servers.knack]\ncommand = \"C:\\\\k \\\"x\\\"\"\n" +
		"args = [\"mcp\", \"-v\"]\nomit_tools_from = [\"deferred\"]\n"
	crlf := func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }
	for _, c := range []struct {
		id, old, want string
		undoes        bool
	}{
		{id: "cursor", want: "{\n  \"mcpServers\": {\n    " + entry("    ", "  ") + "\n  }\n}\n"},
		{
			id:  "claude-code",
			old: "{\n  \"z\": 12345678901234567890.0,\n  \"a\": \"<\\u00e9>\"\n}",
			want: "{\n  \"z\": 12345678901234567890.0,\n  \"a\": \"<\\u00e9>\",\n" +
				"  \"mcpServers\": {\n    " + entry("    ", "  ") + "\n  }\n}",
		},
		{
			id: "vscode", undoes: true,
			old: crlf("// top\n{\n\t\"servers\": {\n\t\t\"a\": {}, // mine\n\t},\n}\n"),
			want: crlf("// top\n{\n\t\"servers\": {\n\t\t\"a\": {}, // mine\n\t\t" +
				entry("\t\t", "\t") + ",\n\t},\n}\n"),
		},
		{
			id: "gemini",
			old: `{"mcpServers": {"knack": {"type": "stdio", "command": "old", ` +
				`"args": [ "mcp","-v" ], "trust": true}}}`,
			want: `{"mcpServers": {"knack": {"type": "stdio", "command": "C:\\k \"x\"", ` +
				`"args": [ "mcp","-v" ], "trust": true}}}`,
		},
		{id: "codex", want: table, undoes: true},
		{
			id: "codex", undoes: true,
			old:  "# mine\nnote = '''\n[mcp_servers.knack]\n'''\n[mcp_servers.a]\ncommand = 'a' # keep\n",
			want: "# mine\nnote = '''\n[mcp_servers.knack]\n'''\n[mcp_servers.a]\ncommand = 'a' # keep\n\n" + table,
		},
		{
			id:  "codex",
			old: "[mcp_servers.\"knack\"]\nargs = [\n  'mcp',\n] # why\nomit_tools_from = []\n\n[other]\ncommand = 'x'",
			want: "[mcp_servers.\"knack\"]\nargs = [\"mcp\", \"-v\"] # why\nomit_tools_from = []\n" +
				"command = \"C:\\\\k \\\"x\\\"\"\n\n[other]\ncommand = 'x'",
		},
	} {
		got, err := edited(t, c.id, c.old, server)
		if err != nil || got != c.want {
			t.Errorf("%s: %v\n got %q\nwant %q", c.id, err, got, c.want)
		}
		if again, err := edited(t, c.id, got, server); err != nil || again != got {
			t.Errorf("%s, a second time: %q, %v", c.id, again, err)
		}
		removed, err := edited(t, c.id, got, nil)
		if err != nil || c.undoes && removed != c.old || strings.Contains(removed, `"-v"`) {
			t.Errorf("%s, removed: %q, %v", c.id, removed, err)
		}
	}
}

func TestConnectRefusesWhatItCannotKeep(t *testing.T) {
	for _, c := range []struct{ id, old, want string }{
		{"cursor", `{"mcpServers": {`, "not valid JSON"},
		{"cursor", `[]`, "not a JSON object"},
		{"cursor", `{"mcpServers": []}`, `"mcpServers" is not a JSON object`},
		{"cursor", `{"mcpServers": {"knack": {"url": "http://example.invalid"}}}`, "url"},
		{"gemini", `{"mcpServers": {"knack": {"httpUrl": "http://example.invalid"}}}`, "url"},
		{"cursor", `{"mcpServers": {"knack": {"command": "docker", "args": ["run", "mcp"]}}}`, `runs "docker run mcp"`},
		{"cursor", "\xff\xfe{\x00}\x00", "UTF-16"},
		{"codex", "model = \n", "not valid TOML (line 1"},
		{"codex", "mcp_servers = { a = { command = 'a' } }\n", "inline"},
	} {
		_, err := edited(t, c.id, c.old, server)
		testkit.WantError(t, err, c.want)
	}
}

func TestConnectKeepsTheUsersFlagsAndVariables(t *testing.T) {
	server := &Server{
		Command: "knack",
		Args:    []string{"mcp", "--client", "new"},
		Env:     map[string]string{"KNACK_HOME": "/h"},
	}
	const args = `["mcp", "--refs", "r.json", "--client", "old", "--dir=d"]`
	const merged = `["mcp", "--client", "new", "--refs", "r.json", "--dir=d"]`
	got, err := edited(t, "cursor", `{"mcpServers": {"knack": {"args": `+args+`}}}`, server)
	testkit.Must(t, err)
	testkit.WantText(t, got, merged)
	got, err = edited(t, "codex", "[mcp_servers.knack]\nenv = { A = 'b' }\nargs = "+args, server)
	testkit.Must(t, err)
	testkit.WantText(t, got, merged, `env = { "A" = "b", "KNACK_HOME" = "/h" }`)
}

func TestRemoveRefusesWhatItDidNotWrite(t *testing.T) {
	_, err := edited(t, "codex", "mcp_servers = { knack = { command = 'knack' } }\n", nil)
	testkit.WantError(t, err, "inline")
	_, err = edited(t, "cursor", `{"mcpServers": {"knack": {"url": "http://example.invalid"}}}`, nil)
	testkit.WantError(t, err, "url")
}

func TestApply(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{"dotfiles/mcp.json": "{}", ".cursor/mcp.json": "-> ../dotfiles/mcp.json"})
	target := filepath.Join(home, "dotfiles", "mcp.json")
	testkit.Must(t, os.Chmod(target, 0o640))
	cursor, err := Find("Cursor")
	testkit.Must(t, err)
	plan := func() *Edit {
		edit, err := cursor.Connect(Places{UserHome: home}, false, server)
		testkit.Must(t, err)
		return edit
	}

	overtaken := plan()
	testkit.Write(t, home, testkit.Files{"dotfiles/mcp.json": `{"new": 1}`})
	testkit.WantError(t, overtaken.Apply(), "changed it meanwhile")

	testkit.Must(t, plan().Apply())
	data, err := os.ReadFile(target)
	testkit.Must(t, err)
	testkit.WantText(t, string(data), `"new": 1`, `"knack"`)
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestARenamedKnackKnowsItsHooks(t *testing.T) {
	c, _ := Find("claude-code")
	project := t.TempDir()
	own := &Server{Command: os.Args[0], Args: []string{"hook"}}
	for i, step := range []struct {
		command *Server
		changes bool
	}{{own, true}, {own, false}, {nil, true}} {
		edit, err := c.Hook(Places{Project: project}, true, step.command)
		testkit.Must(t, err)
		if edit.Changed() != step.changes {
			t.Fatalf("step %d", i)
		}
		testkit.Must(t, edit.Apply())
	}
}
