package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/testkit"
)

type extensionParams struct {
	mcp.ParamsBase
	URI    string `json:"uri,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

type servedSkill struct {
	URI         string
	Frontmatter json.RawMessage
	Resources   []struct {
		URI, Digest string
		Size        int
	}
}

// extensionResult has the fields of all three methods' results.
type extensionResult struct {
	mcp.ResultBase
	ResultType string            `json:"resultType"`
	CacheScope string            `json:"cacheScope"`
	NextCursor string            `json:"nextCursor"`
	Skills     []json.RawMessage `json:"skills"`
	Skill      json.RawMessage   `json:"skill"`
	Resources  []mcp.Resource    `json:"resources"`
}

func connectHost(t *testing.T, files testkit.Files) session {
	client := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil)
	for _, method := range []string{"skills/list", "skills/get", "resources/directory/read"} {
		testkit.Must(t, mcp.AddSendingCustomMethod[*extensionParams, *extensionResult](client, method))
	}
	return connect(t, client, testkit.Dir(t, files), "--dir", ".agents/skills")
}

func (s session) extension(method string, params extensionParams) (*extensionResult, error) {
	result, err := mcp.CallCustomMethod[*extensionParams, *extensionResult](s.t.Context(), s.ClientSession, method, &params)
	if err == nil && (result.ResultType != "complete" || result.CacheScope != "private") {
		s.t.Errorf("%s: resultType %q, cacheScope %q", method, result.ResultType, result.CacheScope)
	}
	return result, err
}

func TestManifestMatchesWhatIsRead(t *testing.T) {
	s := connectHost(t, testkit.Files{
		".agents/skills/folder/skill.md":        strings.ReplaceAll(testkit.Skill("café", "D", "extra: {n: 1}"), "\n", "\r\n"),
		".agents/skills/folder/refs/a b#?%.txt": "\uFEFFtext", ".agents/skills/folder/refs/deep/empty": "",
		".agents/skills/folder/logo.png": "\x89PNG\x00\xff",
	})
	if _, declared := s.InitializeResult().Capabilities.Extensions["io.modelcontextprotocol/skills"]; !declared {
		t.Error("the extension is not declared")
	}
	got, err := s.extension("skills/get", extensionParams{URI: "skill://caf%C3%A9/SKILL.md"})
	testkit.Must(t, err)
	entry := decode[servedSkill](t, got.Skill)
	if string(entry.Frontmatter) != `{"name":"café","description":"D","extra":{"n":1}}` || len(entry.Resources) != 4 {
		t.Fatalf("got %s", got.Skill)
	}
	for _, file := range entry.Resources {
		read, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: file.URI})
		testkit.Must(t, err)
		data := append([]byte(read.Contents[0].Text), read.Contents[0].Blob...)
		if fmt.Sprintf("sha256:%x", sha256.Sum256(data)) != file.Digest || len(data) != file.Size || read.CacheScope != "private" {
			t.Errorf("%s reads as %q, in the scope %q", file.URI, data, read.CacheScope)
		}
	}
	for uri, want := range map[string]string{
		"skill://caf%C3%A9":      "logo.png image/png; refs inode/directory; SKILL.md text/markdown; ",
		"skill://caf%C3%A9/refs": "refs/a%20b%23%3F%25.txt text/plain; refs/deep inode/directory; ",
	} {
		dir, err := s.extension("resources/directory/read", extensionParams{URI: uri})
		testkit.Must(t, err)
		var got strings.Builder
		for _, r := range dir.Resources {
			fmt.Fprintf(&got, "%s %s; ", strings.TrimPrefix(r.URI, "skill://caf%C3%A9/"), r.MIMEType)
		}
		if got.String() != want {
			t.Errorf("%s holds %s", uri, &got)
		}
	}
}

func TestOnlyVisibleConformingSkillsAreResources(t *testing.T) {
	files := many(130)
	for name, document := range map[string]string{
		"hidden": testkit.Skill("hidden", "D", "user_only: true"), "repaired": testkit.Skill("repaired", "a: b"),
		"renamed": testkit.Skill("Renamed", "D"), "bare": "No header",
	} {
		files[".agents/skills/"+name+"/SKILL.md"] = document
	}
	s := connectHost(t, files)
	listed := 0
	for cursor, pages := "", 0; pages == 0 || cursor != ""; pages++ {
		result, err := s.extension("skills/list", extensionParams{Cursor: cursor})
		testkit.Must(t, err)
		listed, cursor = listed+len(result.Skills), result.NextCursor
	}
	resources := 0
	for _, err := range s.Resources(t.Context(), nil) {
		testkit.Must(t, err)
		resources++
	}
	if listed != 130 || resources != 130 {
		t.Errorf("%d skills and %d resources", listed, resources)
	}
	for _, uri := range []string{
		"skill://hidden/SKILL.md", "skill://repaired/SKILL.md", "skill://renamed/SKILL.md", "skill://bare/SKILL.md",
		"skill://s000/../hidden/SKILL.md", "skill://s000/%2e%2e/hidden/SKILL.md", "skill://s000/absent", "file:///SKILL.md", "",
	} {
		_, errGet := s.extension("skills/get", extensionParams{URI: uri})
		_, errDir := s.extension("resources/directory/read", extensionParams{URI: strings.TrimSuffix(uri, "/SKILL.md")})
		_, errRead := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		for _, err := range []error{errGet, errDir, errRead} {
			if wire, ok := errors.AsType[*jsonrpc.Error](err); !ok || wire.Code != jsonrpc.CodeInvalidParams {
				t.Errorf("%s: %v", uri, err)
			}
		}
	}
}
