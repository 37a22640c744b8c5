package knack_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func open(t *testing.T, id string, opts ...knack.Option) *knack.Agent {
	t.Helper()
	lib, err := knack.Open(opts...)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, lib.Close()) })
	agent, err := lib.Agent(id)
	testkit.Must(t, err)
	return agent
}

func wantSkills(t *testing.T, agent *knack.Agent, want string) {
	t.Helper()
	skills, err := agent.Skills(t.Context())
	var names []string
	for _, s := range skills {
		names = append(names, s.Name)
	}
	if got := strings.Join(names, " "); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestOpenReadsOnlyWhatItIsGiven(t *testing.T) {
	user := testkit.Dir(t, testkit.Files{
		".agents/skills/users.md":            "U",
		".knack/library/library.md":          "L",
		".knack/agents/ops/skills/ops.md":    "O",
		"project/.git/HEAD":                  "",
		"project/.agents/skills/projects.md": "P",
		"given/given.md":                     "G",
	})
	home, project := filepath.Join(user, ".knack"), filepath.Join(user, "project")
	t.Setenv("HOME", user)
	t.Setenv("KNACK_HOME", home)
	t.Chdir(project)

	wantSkills(t, open(t, "default"), "")
	wantSkills(t, open(t, "default", knack.WithDir(filepath.Join(user, "given")), knack.WithHome(home)), "given")
	wantSkills(t, open(t, "default", knack.WithDiscovery(".")), "projects users")
	wantSkills(t, open(t, "default", knack.WithDiscovery(project), knack.WithHome(home)), "library projects users")
	wantSkills(t, open(t, "ops", knack.WithDiscovery(user), knack.WithHome(home)), "ops")

	_, err := open(t, "default", knack.WithBundled()).Load(t.Context(), "skill-creator")
	testkit.Must(t, err)
	if _, err := os.Stat(filepath.Join(home, "cache")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("something was written without a home: %v", err)
	}
	_, err = knack.Open(knack.WithDir("absent"))
	testkit.WantError(t, err, "absent")
}

func TestPinnedAgent(t *testing.T) {
	dir := testkit.Dir(t, testkit.Files{"repo/a.md": "Shadowing", "user/a/SKILL.md": "Pinned", "user/a/data": "1"})
	user := filepath.Join(dir, "user")
	refs, err := skill.LoadRefs(t.Context(), skill.FolderLoader{Scopes: map[string]skill.Scope{user: skill.ScopeUser}},
		skill.Request{Directories: []string{user}})
	testkit.Must(t, err)
	agent := open(t, "default",
		knack.WithDir(filepath.Join(dir, "repo")),
		knack.WithScopedDir(skill.ScopeUser, user),
		knack.WithBundled(),
	)
	pinned, err := agent.Pin(t.Context(), refs)
	testkit.Must(t, err)
	none, err := agent.Pin(t.Context(), nil)
	testkit.Must(t, err)

	testkit.Write(t, dir, testkit.Files{"user/later.md": "Later"})
	wantSkills(t, pinned, "a")
	wantSkills(t, none, "")
	text, err := pinned.Load(t.Context(), "a")
	testkit.Must(t, err)
	testkit.WantText(t, text, "Pinned")

	testkit.Write(t, dir, testkit.Files{"user/a/data": "2"})
	_, errLoad := pinned.Load(t.Context(), "a")
	_, errPin := agent.Pin(t.Context(), refs)
	if !errors.Is(errLoad, skill.ErrChanged) || !errors.Is(errPin, skill.ErrChanged) {
		t.Errorf("got %v and %v", errLoad, errPin)
	}
	_, err = agent.Pin(t.Context(), append(refs, refs...))
	testkit.WantError(t, err, "unique")
	_, err = open(t, "default", knack.WithDir(user)).Pin(t.Context(), refs)
	testkit.WantError(t, err, "no folder of the scope user")
}

func TestToolArguments(t *testing.T) {
	agent := open(t, "default", knack.WithDir("testdata/skills"))
	result, err := agent.Call(t.Context(), "skill", json.RawMessage(`{"name":"Read PDF"}`))
	if err != nil || !strings.Contains(result.Text, "pdftotext") {
		t.Errorf("got %v, %v", result, err)
	}
	for _, c := range []struct{ tool, arguments, want string }{
		{"load_skill", ``, "name is required"},
		{"load_skill", `{"name": 1}`, "name cannot be a number"},
		{"load_skill", `{"skill": "read-pdf"}`, `unknown field "skill"`},
		{"load_skill", `{"name": "read-pfd"}`, "did you mean read-pdf?"},
		{"list_skills", `[]`, "not an object"},
		{"list_skills", `{"limit": -1}`, "negative"},
		{"list_skills", `{"cursor": "made up"}`, "cursor"},
		{"run", `{}`, "no tool named"},
	} {
		_, err := agent.Call(t.Context(), c.tool, json.RawMessage(c.arguments))
		testkit.WantError(t, err, c.want)
	}
}

func TestEachWriterSeesItsOwnWrite(t *testing.T) {
	dir := t.TempDir()
	agent := open(t, "default",
		knack.WithDir(dir), knack.WithWatch(), knack.WithHome(t.TempDir()), knack.WithIndexBudget(4000))
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			for i := range 25 {
				want := fmt.Sprintf("writer %d, edit %02d", w, i)
				writeErr := os.WriteFile(filepath.Join(dir, fmt.Sprintf("s%d.md", w)), []byte(want), 0o644)
				index, err := agent.Index(t.Context())
				if writeErr != nil || err != nil || !strings.Contains(index, want) {
					t.Errorf("%q is not in %q: %v, %v", want, index, writeErr, err)
				}
			}
		})
	}
	writers.Wait()
}

func TestPublicPackagesLinkNoServer(t *testing.T) {
	servers := []string{
		"modelcontextprotocol", "cobra", "jackc/pgx", "minio", "danielgtaylor/huma", "connectrpc",
		"go-oidc", "go-jose", "x/oauth2",
		"internal/server/gateway", "internal/cli\n", "\ntesting\n",
	}
	unwantedBy := map[string][]string{
		".":              servers,
		"./skill ./scan": append(servers, "net/http", "database/sql", "os/exec"),
	}
	for packages, unwanted := range unwantedBy {
		out, err := exec.Command("go", append([]string{"list", "-deps"}, strings.Fields(packages)...)...).Output()
		testkit.Must(t, err)
		for _, name := range unwanted {
			if strings.Contains(string(out), name) {
				t.Errorf("%s import %s", packages, name)
			}
		}
	}
}

func TestOptionalToolsAndWarnings(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{"config.yaml": "skills: {enabeld: true}"})
	runs := func(agent *knack.Agent) bool {
		return slices.ContainsFunc(agent.Tools(), func(tool knack.Tool) bool { return tool.Name == "run_script" })
	}
	agent := open(t, "default", knack.WithBundled(), knack.WithHome(home))
	withTool := open(t, "default", knack.WithBundled(), knack.WithHome(home), knack.WithTools("run_script"))
	if runs(agent) || !runs(withTool) {
		t.Error("run_script should be there with WithTools, and only then")
	}
	_, err := knack.Open(knack.WithBundled(), knack.WithTools("run"))
	testkit.WantError(t, err, "unknown tool")
	warnings, err := agent.Warnings(t.Context())
	testkit.Must(t, err)
	testkit.WantText(t, strings.Join(warnings, "\n"), "did you mean skills.enabled")
}
