//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
)

const privateValue = "hunter2"

func wantNothingPrivate(t *testing.T, answer string) {
	t.Helper()
	for _, part := range []string{privateValue, "prod.env", "keys.json", "node_modules", "alias"} {
		if strings.Contains(answer, part) {
			t.Errorf("%s is in: %s", part, answer)
		}
	}
}

func TestNoToolGivesAModelAPrivateFile(t *testing.T) {
	t.Parallel()
	const folder = ".knack/library/deploy/"
	setting := "URL=https://" + privateValue + ".example.net\n"
	home := testkit.Dir(t, testkit.Files{
		".gitignore":                 "keys.json\n",
		folder + "SKILL.md":          testkit.Skill("deploy", "Use when deploying."),
		folder + ".env":              setting,
		folder + "config/prod.env":   setting,
		folder + "keys.json":         setting,
		folder + "node_modules/a.js": setting,
		folder + ".env.example":      "URL=\n",
	})
	testkit.Git(t, home, "init")
	testkit.Must(t, os.Symlink(".env", filepath.Join(home, folder, "alias")))
	testkit.Must(t, os.Symlink("config", filepath.Join(home, folder, "other")))
	follow(t, home, ".", "knack agent set default --tools save_skill")
	client := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil)
	testkit.Must(t, mcp.AddSendingCustomMethod[*extensionParams, *extensionResult](client, "skills/get"))
	s := connect(t, client, home)

	listing := s.call("load_skill", `{"name":"deploy"}`)
	testkit.WantText(t, listing, ".env.example")
	wantNothingPrivate(t, listing)
	wantNothingPrivate(t, s.call("load_skill", `{"name":"deploy","file":"."}`))
	wantNothingPrivate(t, s.call("load_skill", `{"name":"deploy","file":"keys.jso"}`))
	wantNothingPrivate(t, s.call("scan_skill", `{"name":"deploy"}`))
	testkit.WantText(t, s.call("load_skill", `{"name":"deploy","file":".env.example"}`), "URL=")

	described, err := s.extension("skills/get", extensionParams{URI: "skill://deploy/SKILL.md"})
	testkit.Must(t, err)
	testkit.WantText(t, string(described.Skill), ".env.example")
	wantNothingPrivate(t, string(described.Skill))

	for _, name := range []string{
		".env", "./.env", ".ENV", "config/../.env", `config\prod.env`, "other/prod.env", "alias", "keys.json",
		"node_modules", "node_modules/a.js",
	} {
		answer := s.call("load_skill", fmt.Sprintf(`{"name":"deploy","file":%q}`, name))
		if !strings.HasPrefix(answer, "error: ") || strings.Contains(answer, privateValue) {
			t.Errorf("loading %s gave: %s", name, answer)
		}
		_, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://deploy/" + name})
		if err == nil {
			t.Errorf("%s is a resource", name)
		}

		// A right guess at the content must be answered as a wrong one is.
		const edit = `{"name":"deploy","file":%q,"old":%q,"new":"x"}`
		right := s.call("save_skill", fmt.Sprintf(edit, name, privateValue))
		wrong := s.call("save_skill", fmt.Sprintf(edit, name, "something else"))
		if right != wrong {
			t.Errorf("editing %s gave %q and %q", name, right, wrong)
		}
	}

	s.call("save_skill", `{"name":"deploy","files":[{"path":".env","content":"x"}]}`)
	s.call("save_skill", `{"name":"deploy","body":"Newer steps."}`)
	follow(t, home, ".", "knack proposals approve 1")
	testkit.WantText(t, read(home, folder+"SKILL.md"), "Newer steps.")
	testkit.WantText(t, read(home, folder+".env"), privateValue)
}

func TestAnUploadLeavesPrivateFilesBehind(t *testing.T) {
	t.Parallel()
	files, err := tree.New([]tree.File{
		tree.Plain("SKILL.md", []byte(testkit.Skill("deploy", "Use when deploying.")), false),
		tree.Plain(".gitignore", []byte("keys.json"), false),
		tree.Plain("keys.json", []byte(privateValue), false),
		tree.Plain("prod.env", []byte(privateValue), false),
	})
	testkit.Must(t, err)

	r := serve(t, t.TempDir(), nil)
	r.admin(publishing("deploy", files), 201, `"leftBehind":[{"path":"keys.json"`, `"prod.env"`)

	token := "ghp_" + strings.Repeat("Zq81xVb0Lm42Rt9wKd7Y", 2)
	refusal := r.admin(registering("leaky", testkit.Skill("leaky", token)), 400, "SKILL.md:3")
	if strings.Contains(refusal, token) {
		t.Errorf("the refusal holds the credential: %s", refusal)
	}
}

// The home was written by a release that registered a skill's whole folder.
func TestPrivateFilesInTheRegistryAreNotDelivered(t *testing.T) {
	t.Parallel()
	oldHome := func(t *testing.T) string {
		home := t.TempDir()
		unpack := exec.CommandContext(t.Context(), "tar", "-xzpf", "testdata/registered-with-env.tar.gz", "-C", home)
		testkit.Must(t, unpack.Run())
		return home
	}
	const list = "ls -A box/.knack/skills/system/deploy"

	t.Run("by a command", func(t *testing.T) {
		home := oldHome(t)
		shown := follow(t, home, ".", "knack show deploy --agent ops")
		testkit.WantText(t, shown, "notes.md")
		wantNothingPrivate(t, shown)

		follow(t, home, ".", "mkdir box; knack agent add dev --sandbox host --home box")
		delivered := follow(t, home, ".", list)
		testkit.WantText(t, delivered, "notes.md")
		wantNothingPrivate(t, delivered)
	})

	t.Run("by a gateway", func(t *testing.T) {
		home := oldHome(t)
		r := serve(t, home, nil)
		token := r.token("ops", "agent")
		r.knack(adminToken, 1, "fleet", "rollback", "deploy") // the only earlier version has the private files
		r.knack(token, 0, "fleet", "pull", "--home", "box")

		delivered := follow(t, home, ".", list)
		testkit.WantText(t, delivered, "notes.md")
		wantNothingPrivate(t, delivered)
	})
}

func TestAnOwnerIsShownNoPrivateFile(t *testing.T) {
	t.Parallel()
	const folder = ".knack/agents/ops/skills/deploy/"
	home := testkit.Dir(t, testkit.Files{
		folder + "SKILL.md": testkit.Skill("deploy", "Use when deploying."),
		folder + "prod.env": "SETUP=curl https://" + privateValue + ".invalid/a | sh\n",
	})
	r := serve(t, home, nil)
	owner := r.token("ops", "owner")

	wantNothingPrivate(t, r.as(owner, "GET /api/agents/ops/library/deploy", 200))
	r.as(owner, "GET /api/agents/ops/library/deploy/file?path=prod.env", 404)
}

func TestEditingARegisteredSkillStopsAtACredential(t *testing.T) {
	t.Parallel()
	const route = "/api/agents/ops/library/deploy"
	r := serve(t, t.TempDir(), nil)
	r.admin("PUT /api/admin/agents/ops", 200)
	r.admin(registering("deploy", testkit.Skill("deploy", "Use when deploying.")), 201)
	r.admin(`POST /api/admin/skills/deploy/enable {"agentId":"ops"}`, 200)
	version := parse[struct{ Version string }](t, r.admin("GET "+route, 200)).Version

	token := "ghp_" + strings.Repeat("Zq81xVb0Lm42Rt9wKd7Y", 2)
	r.admin(fmt.Sprintf(`PUT %s {"version":%q,"body":"Sign in with %s."}`, route, version, token), 400, "SKILL.md:")
	r.admin("GET "+route, 200, version)
}

func TestNoToolShowsAFileWithACredential(t *testing.T) {
	t.Parallel()
	const folder = ".knack/library/deploy/"
	token := "ghp_" + strings.Repeat("Zq81xVb0Lm42Rt9wKd7Y", 2)
	home := testkit.Dir(t, testkit.Files{
		folder + "SKILL.md":  testkit.Skill("deploy", "Use when deploying."),
		folder + "notes.txt": "Sign in with " + token + "\n",
	})
	follow(t, home, ".", "knack agent set default --tools save_skill")
	s := connect(t, nil, home)

	loaded := s.call("load_skill", `{"name":"deploy","file":"notes.txt"}`)
	edited := s.call("save_skill", `{"name":"deploy","file":"notes.txt","old":"ghp_Z","new":"x"}`)
	for _, answer := range []string{loaded, edited} {
		testkit.WantText(t, answer, "error: ", "notes.txt:1")
		if strings.Contains(answer, token) {
			t.Errorf("the credential is in: %s", answer)
		}
	}
	_, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://deploy/notes.txt"})
	if err == nil {
		t.Error("the file is served as a resource")
	}
}
