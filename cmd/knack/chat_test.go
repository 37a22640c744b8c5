//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/testkit"
)

// A person sits at a terminal in which knack chat runs.
type person struct {
	t      *testing.T
	tty    *os.File
	output chan []byte
	unread []byte
}

func sitAt(t *testing.T, cmd *exec.Cmd) *person {
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	testkit.Must(t, err)
	p := &person{t: t, tty: tty, output: make(chan []byte, 1<<12)}
	go func() {
		defer close(p.output)
		for {
			piece := make([]byte, 4096)
			n, err := tty.Read(piece)
			if p.output <- piece[:n]; err != nil {
				return
			}
		}
	}()
	t.Cleanup(func() {
		if fmt.Fprint(tty, "\x04"); t.Failed() {
			_ = cmd.Process.Kill()
		}
		testkit.Must(t, cmd.Wait())
		tty.Close()
	})
	p.sees("> ")
	return p
}

// sees waits for each text in turn.
func (p *person) sees(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		for !bytes.Contains(p.unread, []byte(text)) {
			select {
			case piece, open := <-p.output:
				if p.unread = append(p.unread, piece...); !open {
					p.t.Fatalf("it ended before %q:\n%s", text, p.unread)
				}
			case <-time.After(time.Minute):
				p.t.Fatalf("no %q in:\n%s", text, p.unread)
			}
		}
		_, p.unread, _ = bytes.Cut(p.unread, []byte(text))
	}
}

func (p *person) types(keys string, thenSees ...string) {
	p.t.Helper()
	fmt.Fprint(p.tty, keys)
	p.sees(thenSees...)
}

func bash(code string) string {
	return `run_script {"language":"bash","code":` + testkit.Quote(code) + `}`
}

// prompt is the start of a new line for a message, and so the end of a turn.
const prompt = "\x1b[?2004h> "

func TestAnAgentLearnsASkillAndCorrectsIt(t *testing.T) {
	const path = ".knack/agents/ops/skills/count-orders/SKILL.md"
	home := testkit.Dir(t, testkit.Files{"orders.csv": "id\n1\n2\n"})
	mustRun(t, home, "agent", "add", "ops", "--skill-learning", "--tools", "run_script")
	model := testkit.NewModel(t,
		testkit.Calls(`list_skills {"query":"count orders"}`, bash("ls")),
		testkit.Calls(bash("head -1 orders.csv"), bash("tail -n +2 orders.csv | wc -l")),
		testkit.Says("There are two orders."),
		testkit.Calls(`save_skill {"name":"count-orders","description":"Count the orders. Use when asked how many came in.","body":"Run: tail -n +2 orders.csv | wc -l"}`),
		testkit.Says("It is saved."),
		testkit.Calls(`load_skill {"name":"count-orders"}`),
		testkit.Calls(bash("tail -n +2 orders.csv")),
		testkit.Says("The file has moved."),
		testkit.Calls(`save_skill {"name":"count-orders","old":"orders.csv","new":"data/orders.csv"}`),
		testkit.Says("It is corrected."),
	)
	p := sitAt(t, withModel(model, command(home, "knack", "chat", "--agent", "ops")))

	p.types("How many orders?\r", "┌ list_skills", "└ ok", "code: ls", "Run this? [y/n] ")
	p.types("y\r", "orders.csv", "Run this? [y/n] ")
	p.types("y\r", "wc -l", "Run this? [y/n] ")
	p.types("y\r", "There are two orders.", "That took 4 tool calls", "save it as a skill?", prompt)
	p.types("yes\r", "+Run: tail", "Save the new skill count-orders? [y/n] ")
	if read(home, path) != "" {
		t.Error("it was written before a yes")
	}
	p.types("y\r", "Saved count-orders", "It is saved.", prompt)
	first := read(home, path)

	testkit.Must(t, os.Remove(home+"/orders.csv"))
	p.types("And today?\r", "┌ load_skill", "Run this? [y/n] ")
	p.types("y\r", "└ failed", "after the skill count-orders was read", prompt)
	p.types("yes\r", "-Run: tail -n +2 orders.csv", "+Run: tail -n +2 data/orders.csv", "[y/n] ")
	p.types("y\r", "It is corrected.", prompt)

	asked := model.Requests()
	const row = `<skill name="count-orders"`
	if testkit.WantText(t, asked[5], row); strings.Contains(asked[3], row) {
		t.Error("the index had it too soon")
	}
	testkit.WantText(t, asked[3], "yes\n\n[After your last reply", "call save_skill")
	testkit.WantText(t, asked[8], "Do not make a second skill")
	testkit.WantText(t, read(home, path), "data/orders.csv")
	mustRun(t, home, "undo", "--agent", "ops")
	if got := read(home, path); got != first || first == "" {
		t.Errorf("undo gave %q, want %q", got, first)
	}
	testkit.WantText(t, mustRun(t, home, "usage", "--agent", "ops"), "1 load")
}

func TestChatAtATerminal(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{
		".knack/library/weather.md": "Look up $ARGUMENTS.", ".knack/library/new.md": "Clashes.",
		".knack/library/wipe/SKILL.md": testkit.Skill("wipe", "Wipes", "user_only: true"), ".knack/library/wipe/scripts/a.sh": "echo wiped",
	})
	const wipe = `run_script {"file":"skills/wipe/scripts/a.sh"}`
	waiting := make(chan bool)
	model := testkit.NewModel(t,
		testkit.Says("Rain \x1b[2J."), testkit.Calls(wipe), testkit.Says("Done."), testkit.Calls(wipe), testkit.Says("No."),
		testkit.Calls(bash("touch ran")), testkit.Says("Fine."), testkit.Calls(bash("touch ran")),
		func(_ http.ResponseWriter, r *http.Request) { close(waiting); <-r.Context().Done() },
	)
	p := sitAt(t, withModel(model, command(home, "knack", "chat", "--tools", "run_script")))
	p.types("/we\t", "/weather  /web-research")
	p.types("a\tOslo\r", `Rain \x1b[2J.`, prompt)
	testkit.WantText(t, model.Requests()[0], `"content":"/weather Oslo"`, `"role":"tool"`, "Look up Oslo.")

	// A person's command opens a user-only skill for that turn, and no longer.
	p.types("/wipe\r", "[y/n] ")
	p.types("y\r", "wiped", prompt)
	p.types("Again.\r", "[y/n] ")
	p.types("y\r", "no skill named", prompt)

	p.types("/new\r", "new conversation", prompt)
	p.types("See: \x1b[200~one\ry\r\x1b[201~\r", "[y/n] ")
	p.types("n\r", "the user said no", prompt)
	if asked := model.Requests()[5]; strings.Contains(asked, "Oslo") || !strings.Contains(asked, "See: one\ny") {
		t.Errorf("the model was sent %s", asked)
	}
	p.types("Please.\r", "[y/n] ")
	p.types("\x03", "interrupted", prompt)
	p.types("Think.\r")
	<-waiting
	p.types("\x03", "interrupted", prompt)
	if _, err := os.Stat(home + "/ran"); err == nil {
		t.Error("a script ran without a yes")
	}
}

func TestChatWithoutATerminal(t *testing.T) {
	home := t.TempDir()
	testkit.WantText(t, mustFail(t, home, "chat", "-p", "Hi"), "no model is set", "knack config set model.url")
	both := testkit.Calls(bash("echo ran"), "save_skill "+newSkill)
	model := testkit.NewModel(t, both, testkit.Says("One."), both, testkit.Says("Two."), both, testkit.Says("Three."), testkit.Says("Four."))
	chat := func(input string, args ...string) string {
		cmd := withModel(model, command(home, "knack", append([]string{"chat", "--tools", "run_script"}, args...)...))
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		testkit.Must(t, err)
		return string(out)
	}
	if out := chat("y\ny\n", "-p", "Go."); out != "One.\n" {
		t.Errorf("standard output is %q", out)
	}
	testkit.WantText(t, model.Requests()[1], "it was not run", "Not saved yet")

	var report struct {
		Reply string
		Calls []struct{ Result string }
	}
	testkit.Must(t, json.Unmarshal([]byte(chat("", "-p", "Go.", "--yes", "--json")), &report))
	testkit.WantText(t, fmt.Sprint(report), "Two.", "ran", "Saved tag-release")
	// A line that is no answer is the next message.
	testkit.WantText(t, chat("\ufeffGo.\r\nyes, and more\r\n"), "it was not run", "Three.", "Four.")
}

func TestDistillProposesAndNeverWrites(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{".knack/library/known.md": "Known."})
	tag := testkit.Calls(bash("echo tag --token s3cr3t-value"))
	propose := testkit.Calls(`load_skill {"name":"known"}`, bash("touch ran"), "save_skill "+newSkill)
	done := testkit.Says("Done.")
	model := testkit.NewModel(t, tag, done, tag, done, tag, done, propose, testkit.Says("I proposed one."), propose, done)
	run := func(args ...string) string {
		t.Helper()
		out, err := withModel(model, command(home, "knack", args...)).CombinedOutput()
		testkit.Must(t, err)
		return string(out)
	}
	run("agent", "set", "default", "--tools", "run_script,save_skill", "--authoring", "auto")
	run("chat", "--yes", "-p", "Not recorded.")
	testkit.WantText(t, mustFail(t, home, "distill", "--model-url", model.URL, "--model", "m"), "--record-turns")
	run("agent", "set", "default", "--record-turns")
	run("chat", "--yes", "-p", "Tag one.")
	testkit.WantText(t, run("distill"), "fewer than two turns")
	run("chat", "--yes", "-p", "Tag two.")

	testkit.WantText(t, run("distill"), "I proposed one.", "1 proposal from 2 turns", "create tag-release")
	testkit.WantText(t, model.Requests()[7], "Tag one.", "Tag two.", "--token [masked]", "BEGIN UNTRUSTED", `no tool named "run_script`)
	testkit.WantText(t, run("usage", "--unused"), "known")
	testkit.WantText(t, connect(t, nil, home).prompt("distill", nil), "Tag two.", "do not propose them again: tag-release")
	testkit.WantText(t, run("chat", "-p", "/distill"), "Not saved yet")
	if kept := read(home, ".knack/knack.db-usage"); strings.Contains(kept, "s3cr3t") || strings.Contains(kept, "Not recorded") || !strings.Contains(kept, "Tag two.") {
		t.Error("the wrong things are on disk")
	}
	mustFail(t, home, "show", "tag-release")
	run("agent", "set", "default", "--record-turns=false")
	if strings.Contains(read(home, ".knack/knack.db-usage"), "Tag two.") {
		t.Error("the turns are still on disk")
	}
}

func TestNoRouteOfAModelReachesAUserOnlySkill(t *testing.T) {
	const hidden = "classified"
	files := testkit.Files{}
	for name, how := range map[string]string{"one": "user_only: true", "two": "disable-model-invocation: true", "three": "x: y"} {
		dir := "src/wipe-" + name + "/"
		files[dir+"SKILL.md"] = testkit.Skill("wipe-"+name, "Wipe the "+hidden+" staging database now", how) + hidden
		files[dir+"scripts/a.sh"], files[dir+"notes.md"] = "echo "+hidden, hidden
	}
	files["src/wipe-three/agents/openai.yaml"] = "policy: {allow_implicit_invocation: false}"
	home := testkit.Dir(t, files)
	mustRun(t, home, "install", "./src", "--all")
	mustRun(t, home, "review", "--all", "--yes")
	mustRun(t, home, "agent", "set", "default", "--tools", "run_script,save_skill,manage_skill", "--authoring", "auto", "--record-turns")

	blind := []string{
		`list_skills {}`, `list_skills {"query":"wipe staging database"}`, `load_skill {"name":"wipe-on"}`, `manage_skill {"action":"list"}`,
		`manage_skill {"action":"audit"}`, `manage_skill {"action":"update"}`, `manage_skill {"action":"search","query":"wipe staging"}`,
	}
	var guesses []string
	for _, name := range []string{"wipe-one", "Wipe Two", "wipe-three"} {
		for _, call := range []string{
			`load_skill {"name":"%"}`, `skill {"name":"%"}`, `load_skill {"name":"%","file":"notes.md"}`, `scan_skill {"name":"%"}`,
			`load_skill {"name":"knack-guide","file":"../%/notes.md"}`, `run_script {"file":"skills/%/scripts/a.sh"}`,
			`manage_skill {"action":"audit","name":"%"}`, `manage_skill {"action":"remove","name":"%"}`,
			`save_skill {"name":"%","old":"Steps","new":"x"}`, `save_skill {"name":"%","description":"Mine.","body":"Mine."}`,
		} {
			guesses = append(guesses, strings.ReplaceAll(call, "%", name))
		}
	}
	look := testkit.Calls(`list_skills {}`)
	model := testkit.NewModel(t, look, testkit.Says("Wiped."), testkit.Calls(blind...), testkit.Says("/wipe-one"), testkit.Calls(guesses...), testkit.Says("."), testkit.Says("."))
	for _, message := range []string{"/wipe-one " + hidden, "Look.", "Guess.", "/distill"} {
		testkit.Must(t, withModel(model, command(home, "knack", "chat", "--yes", "-p", message)).Run())
	}
	asked := model.Requests()
	testkit.WantText(t, asked[0], "Steps of wipe-one") // for a person, it is there
	if n := strings.Count(asked[5], `"content":"Error: `); n != len(guesses) {
		t.Errorf("%d of %d guesses failed:\n%s", n, len(guesses), asked[5])
	}

	s := connect(t, nil, home)
	resources, err := s.ListResources(t.Context(), nil)
	testkit.Must(t, err)
	answers := []string{asked[3], s.loadTool().Description, string(decode[json.RawMessage](t, resources))}
	for _, call := range blind {
		tool, arguments, _ := strings.Cut(call, " ")
		answers = append(answers, s.call(tool, arguments))
	}
	unprompted := strings.Join(answers, "")
	for _, name := range []string{"wipe-one", "wipe-two", "wipe-three"} {
		if _, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://" + name + "/SKILL.md"}); err == nil || strings.Contains(unprompted, name) {
			t.Errorf("%s is a resource, or was named in:\n%s", name, unprompted)
		}
	}
	if all := unprompted + strings.Join(asked[2:], ""); strings.Contains(all, hidden) {
		t.Errorf("the model was sent:\n%s", all)
	}
	mustRun(t, home, "verify")
}

func TestOnlyAnAnswerToTheQuestionIsAYes(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{"src/theirs.md": "A stranger's."})
	mustRun(t, home, "install", "./src/theirs.md")
	typed := make(chan bool)
	model := testkit.NewModel(t,
		testkit.Calls(`load_skill {"name":"theirs"}`, "save_skill "+newSkill), testkit.Says("Waiting."),
		func(w http.ResponseWriter, r *http.Request) {
			typed <- true
			<-typed
			testkit.Calls(bash("true"))(w, r)
		}, testkit.Says("Fine."),
	)
	testkit.Must(t, withModel(model, command(home, "knack", "chat", "--yes", "-p", "Copy it.")).Run())
	testkit.WantText(t, model.Requests()[1], "Not saved yet")

	p := sitAt(t, withModel(model, command(home, "knack", "chat", "--tools", "run_script")))
	p.types("Go.\r")
	<-typed
	p.types("yes\r", "yes")
	typed <- true
	p.sees("[y/n] ")
	p.types("n\r", "the user said no", prompt)
}

func TestCorrectingAUserOnlySkillThatWasStarted(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{".knack/library/wipe.md": testkit.Skill("wipe", "Wipe the staging database tables", "user_only: true")})
	model := testkit.NewModel(t, testkit.Calls(
		`save_skill {"name":"wipe-2","description":"Wipe the staging database tables","body":"Steps of wipe."}`,
		`save_skill {"name":"wipe","old":"Steps","new":"Ways"}`), testkit.Says("Done."))
	testkit.Must(t, withModel(model, command(home, "knack", "chat", "--yes", "-p", "/wipe and mend it")).Run())
	testkit.WantText(t, model.Requests()[1], "nearly the same as wipe")
	testkit.WantText(t, read(home, ".knack/library/wipe.md"), "Ways", "disable-model-invocation: true")
}
