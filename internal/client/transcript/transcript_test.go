package transcript

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/testkit"
)

// wantLoads reads one client's transcripts in a home, and compares each load's name and day.
func wantLoads(t *testing.T, id, home string, want ...string) *Reading {
	t.Helper()
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME"} {
		t.Setenv(name, "")
	}
	i := slices.IndexFunc(client.WithTranscripts, func(c *client.Client) bool { return c.ID == id })
	reading, err := Read(t.Context(), client.WithTranscripts[i], client.Places{UserHome: home})
	testkit.Must(t, err)

	var got []string
	for _, load := range reading.Loads {
		got = append(got, load.Name+" "+load.At.UTC().Format("01-02"))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	return reading
}

func claudeSays(kind string, minute int, content string) string {
	const line = `{"type":%q,"cwd":"/p","timestamp":"2026-03-01T10:%02d:00Z","message":{"content":%s}}` + "\r\n"
	return fmt.Sprintf(line, kind, minute, content)
}

func claudeCalls(minute int, tool, input string) string {
	return claudeSays("assistant", minute,
		fmt.Sprintf(`[{"type":"tool_use","id":"t%d","name":%q,"input":%s}]`, minute, tool, input))
}

func TestClaudeCode(t *testing.T) {
	session := claudeCalls(1, "Skill", `{"skill":"pdf"}`) +
		claudeCalls(2, "Skill", `{"skill":"docs:word"}`) +
		claudeCalls(3, "Read", `{"file_path":"C:\\me\\.claude\\skills\\read\\SKILL.md"}`) +
		claudeCalls(4, "mcp__knack__load_skill", `{"name":"served","file":"SKILL.md"}`) +
		claudeCalls(5, "Skill", `{"skill":"missing"}`) +
		claudeSays("user", 6, `[{"type":"tool_result","tool_use_id":"t5","is_error":true,"content":"no"}]`) +
		claudeSays("user", 7, `"<command-message>typed</command-message>\n<command-name>/typed</command-name>"`) +
		claudeSays("user", 8, `"<command-name>/mcp__knack__served</command-name>"`) +
		claudeSays("user", 9, `"what does <command-name>/quoted</command-name> mean?"`) +
		claudeCalls(10, "Skill", `{"skill":"my password is hunter2"}`)

	home := testkit.Dir(t, testkit.Files{
		".claude/projects/p/first.jsonl": "\ufeff" + session + `{"type":"assistant","name":"Skill`,
		".claude/projects/p/fork.jsonl":  session + claudeCalls(20, "Skill", `{"skill":"pdf"}`),
		".claude/projects/t/test.jsonl": strings.Replace(
			claudeCalls(30, "Skill", `{"skill":"tested"}`), "/p", "/tmp/"+client.TestFolderPrefix+"1/work", 1),
	})
	wantLoads(t, "claude-code", home, "pdf 03-01", "pdf 03-01", "read 03-01", "typed 03-01", "word 03-01")
}

func TestCodex(t *testing.T) {
	event := func(kind, payload string) string {
		return `{"timestamp":"2026-03-01T10:00:00Z","type":"` + kind + `","payload":` + payload + "}\n"
	}
	runs := func(arguments string) string {
		return event("response_item", `{"type":"function_call","call_id":"c","arguments":`+strconv.Quote(arguments)+`}`)
	}
	millis := fmt.Sprintf("%012x", time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC).UnixMilli())

	session := event("session_meta", `{"cwd":"/p"}`) +
		event("turn_context", `{"turn_id":"`+millis[:8]+"-"+millis[8:]+`-7000-8000-000000000000"}`) +
		event("response_item", `{"type":"message","role":"user","content":[{"text":"<skill>\n<name>typed</name>"}]}`) +
		event("response_item", `{"type":"message","role":"developer","content":[{"text":"cat skills/a/SKILL.md"}]}`) +
		runs(`{"cmd":"sed -n '1,200p' /h/.agents/skills/pdf/SKILL.md"}`) +
		runs(`{"cmd":"sed -n '200,400p' /h/.agents/skills/pdf/SKILL.md"}`) +
		runs(`{"command":["bash","-lc","cat '/h/my files/skills/word/SKILL.md'"]}`) +
		runs(`{"cmd":"cat > skills/new/SKILL.md; sed -i s/a/b/ skills/edited/SKILL.md; cat skills/*/SKILL.md"}`)

	encoder, err := zstd.NewWriter(nil)
	testkit.Must(t, err)
	fork := encoder.EncodeAll([]byte(strings.ReplaceAll(session, "03-01T", "03-09T")), nil)
	home := testkit.Dir(t, testkit.Files{
		".codex/sessions/2026/03/01/rollout-1.jsonl":   session,
		".codex/archived_sessions/rollout-2.jsonl.zst": string(fork),
	})
	want := []string{"pdf 03-01", "typed 03-01", "word 03-01"}
	wantLoads(t, "codex", home, want...)

	testkit.Must(t, os.RemoveAll(filepath.Join(home, ".codex", "sessions")))
	wantLoads(t, "codex", home, want...)
}

func TestGeminiCLI(t *testing.T) {
	activates := func(name, status string) string {
		const message = `{"timestamp":"2026-03-01T10:00:00Z","toolCalls":` +
			`[{"id":"c-%s","name":"activate_skill","args":{"name":%q},"status":%q}]}` + "\n"
		return fmt.Sprintf(message, name, name, status)
	}
	pdf := activates("pdf", "success")
	home := testkit.Dir(t, testkit.Files{
		".gemini/tmp/p/chats/session-1.jsonl": pdf + pdf + activates("denied", "error"),
		".gemini/tmp/p/chats/session-0.json":  `{"messages":[` + pdf + "," + activates("old", "success") + `]}`,
		".gemini/tmp/t/chats/session-2.jsonl": activates("tested", "success"),
		".gemini/tmp/t/.project_root":         "/tmp/" + client.TestFolderPrefix + "1",
	})
	wantLoads(t, "gemini-cli", home, "old 03-01", "pdf 03-01")
}

func TestOpenCode(t *testing.T) {
	const dir = ".local/share/opencode/"
	home := testkit.Dir(t, testkit.Files{dir + "opencode-beta.db": "this is not a database, but is long enough"})
	db, err := sql.Open("sqlite", filepath.Join(home, dir, "opencode.db"))
	testkit.Must(t, err)
	defer db.Close()

	_, err = db.Exec(`CREATE TABLE session (id, directory); CREATE TABLE part (session_id, time_created, data);
		INSERT INTO session VALUES ('first', '/p'), ('fork', '/p'), ('test', '/tmp/` + client.TestFolderPrefix + `1')`)
	testkit.Must(t, err)
	for _, row := range [][3]string{
		{"first", "pdf", "completed"}, {"fork", "pdf", "completed"},
		{"first", "missing", "error"}, {"test", "tested", "completed"},
	} {
		const part = `{"tool":"skill","callID":"c","state":` +
			`{"input":{"name":%q},"status":%q,"time":{"start":1772359200000}}}`
		_, err = db.Exec(`INSERT INTO part VALUES (?, 1, ?)`, row[0], fmt.Sprintf(part, row[1], row[2]))
		testkit.Must(t, err)
	}

	if reading := wantLoads(t, "opencode", home, "pdf 03-01"); len(reading.Problems) != 1 {
		t.Errorf("got the problems %v, want one for the damaged file", reading.Problems)
	}
}
