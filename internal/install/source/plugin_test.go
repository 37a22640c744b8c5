package source

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestManifests(t *testing.T) {
	const claude = ".claude-plugin/marketplace.json"
	skills := []string{"skills/top", "plugins/p/skills/a", "plugins/p/more/b"}
	tests := []struct {
		name  string
		files testkit.Files
		want  string // the skills of the plugin p
	}{
		{"Claude Code", testkit.Files{claude: `{"plugins": [{"name": "p", "source": "./plugins/p"}]}`}, "a"},
		{"Codex", testkit.Files{".agents/plugins/marketplace.json": `{"plugins": [
			{"name": "p", "source": {"source": "local", "path": "./plugins/p"}}]}`}, "a"},
		{"Cursor", testkit.Files{
			".cursor-plugin/marketplace.json":      `{"plugins": [{"name": "P", "source": "plugins/p"}]}`,
			"plugins/p/.cursor-plugin/plugin.json": `{"name": "P", "skills": "./more/"}`,
		}, "b"},
		{"Copilot", testkit.Files{
			".github/plugin/marketplace.json": `{"plugins": [{"name": "p", "source": "plugins/p"}]}`,
			"plugins/p/plugin.json":           `{"name": "p", "extensions": {"com.x": {"skills": ["./skills/top/"]}}}`,
		}, "a top"},
		{"Agent Plugins", testkit.Files{"plugin.json": `{"name": "p"}`}, "top"},
		{"Gemini", testkit.Files{"plugins/p/gemini-extension.json": `{"name": "p"}`}, "a"},
		{"pluginRoot", testkit.Files{claude: `{"metadata": {"pluginRoot": "./plugins"},
			"plugins": [{"name": "p", "source": "p"}]}`}, "a"},
		{"an entry adds to the default", testkit.Files{claude: `{"plugins": [
			{"name": "p", "source": "./plugins/p", "skills": "./more/b"}]}`}, "a b"},
		{"an entry that is not strict decides", testkit.Files{claude: `{"plugins": [
			{"name": "p", "source": "./plugins/p", "strict": false, "skills": ["./more"]}]}`}, "b"},
		{"an entry for the marketplace's own folder decides", testkit.Files{claude: `{"plugins": [
			{"name": "p", "source": "./", "skills": ["./plugins/p/more/b"]}]}`}, "b"},
		{"renames", testkit.Files{claude: `{"renames": {"p": "q", "q": "r"},
			"plugins": [{"name": "r", "source": "./plugins/p"}]}`}, "a"},
		{"odd entries", testkit.Files{claude: `{"plugins": [7, {"name": "x", "source": 1, "strict": "no"},
			{"name": "p", "source": "./plugins/p", "version": 2, "skills": ["../../../outside"]}]}`}, "a"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			plugin, err := folderSource(t, withSkills(test.files, skills...)).Plugin("p")
			testkit.Must(t, err)
			var names []string
			for _, member := range plugin.Skills {
				names = append(names, member.Name)
			}
			if got := strings.Join(names, " "); got != test.want {
				t.Errorf("the plugin has %q, want %q", got, test.want)
			}
		})
	}
}

func TestChoose(t *testing.T) {
	from := folderSource(t, withSkills(testkit.Files{
		".claude-plugin/marketplace.json": `{"renames": {"gone": null, "x": "y", "y": "x"}, "plugins": [
			{"name": "solo", "source": "./solo"}, {"name": "kit", "source": "./kit"},
			{"name": "two", "source": "./two"}]}`,
	}, "solo/skills/solo", "kit/skills/kit", "kit/skills/review", "two/skills/review", "loose/review"))

	for word, want := range map[string]string{
		"solo":           "plugin solo",
		"two":            "plugin two",
		"kit:":           "plugin kit",
		"kit:review":     "plugin kit review",
		"./loose/review": "skill loose/review",
		"kit":            "kit:kit or kit:",
		"review":         "loose/review or kit:review or two:review",
		"gone":           "withdrawn",
		"x":              "none",
	} {
		choice, err := from.Choose(word)
		got := "none"
		if ambiguous, ok := errors.AsType[*AmbiguousError](err); ok {
			var words []string
			for _, alternative := range ambiguous.Choices {
				words = append(words, alternative.Word)
			}
			got = strings.Join(words, " or ")
		} else if gone, ok := errors.AsType[*NoPluginError](err); ok && gone.Withdrawn {
			got = "withdrawn"
		} else if choice.Plugin != nil {
			got = strings.TrimSpace("plugin " + choice.Plugin.Name + " " + choice.Member)
		} else if choice.Skill != nil {
			got = "skill " + choice.Skill.Path
		}
		if got != want {
			t.Errorf("%q means %q, want %q", word, got, want)
		}
	}
}

func TestEntriesOfARemoteMarketplace(t *testing.T) {
	marketplace := Spec{Kind: Git, Location: "https://git.example.invalid/market"}
	read := func(entry string) (*Remote, error) {
		var source entrySource
		testkit.Must(t, json.Unmarshal([]byte(entry), &source))
		return source.remote(marketplace)
	}

	for entry, want := range map[string]Spec{
		`{"source": "github", "repo": "a/b", "ref": "v1", "sha": "ABCDEF12", "path": "p"}`: {
			Kind: Git, Location: "https://github.com/a/b", Ref: "abcdef12", Commit: "abcdef12", Path: "p",
		},
		`{"source": "url", "url": "https://git.example.invalid/b"}`: {
			Kind: Git, Location: "https://git.example.invalid/b",
		},
		`{"source": "git-subdir", "url": "a/b", "path": "./p/"}`: {
			Kind: Git, Location: "https://github.com/a/b", Path: "p",
		},
	} {
		remote, err := read(entry)
		testkit.Must(t, err)
		if remote.Spec != want || remote.Trusted != strings.Contains(want.Location, "invalid") {
			t.Errorf("%s gives %#v", entry, *remote)
		}
	}

	for _, entry := range []string{
		`{"source": "command", "command": "true"}`,
		`{"source": "pip"}`,
		`{"source": "url", "url": "file:///srv/skills"}`,
		`{"source": "url", "url": "FILE:///srv/skills"}`,
		`{"source": "url", "url": "../skills"}`,
		`{"source": "github", "repo": "/srv/skills"}`,
		`{"source": "git-subdir", "url": "~/skills", "path": "p"}`,
		`{"source": "git-subdir", "url": "a/b", "path": "../p"}`,
		`{"source": "github", "repo": "a/b", "ref": "--upload-pack=x"}`,
		`{"source": "github", "repo": "a/b", "sha": "main"}`,
		`{"source": "github", "repo": "a/b", "sha": 1234567}`,
		`{"source": "archive", "url": "file:///srv/p.zip"}`,
		`{"source": "npm", "package": "../p"}`,
		`{"source": "npm", "package": "p", "registry": "file:///srv"}`,
	} {
		if remote, err := read(entry); err == nil {
			t.Errorf("%s gives %v, want an error", entry, remote)
		}
	}
}

func TestPluginsInArchivesAndPackages(t *testing.T) {
	archive := func(version string) string {
		return tarGz(t, "package/skills/a/SKILL.md", testkit.Skill("a", version), "package/commands/go.md", "Go.")
	}
	one, two := archive("One."), archive("Two.")
	integrity := func(content string) string {
		sum := sha512.Sum512([]byte(content))
		return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
	}

	pages := map[string]string{"/one.tgz": one, "/two.tgz": two}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, pages[r.URL.Path])
	}))
	defer server.Close()
	t.Setenv("npm_config_registry", server.URL)

	pages["/p"] = fmt.Sprintf(`{"dist-tags": {"latest": "2.0.0"}, "versions": {
		"1.1.0": {"dist": {"tarball": "%[1]s/two.tgz", "integrity": %[2]q}},
		"1.2.0": {"dist": {"tarball": "%[1]s/one.tgz", "integrity": %[2]q}},
		"2.0.0": {"dist": {"tarball": "%[1]s/two.tgz", "integrity": %[3]q}}}}`,
		server.URL, integrity(one), integrity(two))
	pages["/@team/p"] = pages["/p"]
	pages["/marketplace.json"] = fmt.Sprintf(`{"plugins": [
		{"name": "archive", "source": {"source": "archive", "url": "%[1]s/one.tgz", "sha256": "%[2]X"}},
		{"name": "swapped", "source": {"source": "archive", "url": "%[1]s/two.tgz", "sha256": "%[2]x"}},
		{"name": "latest", "source": {"source": "npm", "package": "p"}},
		{"name": "range", "source": {"source": "npm", "package": "@team/p", "version": "^1", "registry": %[1]q}},
		{"name": "tampered", "source": {"source": "npm", "package": "p", "version": "1.1.0"}},
		{"name": "beyond", "source": {"source": "npm", "package": "p", "version": "^3"}},
		{"name": "beside", "source": "./"}]}`, server.URL, sha256.Sum256([]byte(one)))

	f := fetcher(t)
	spec, err := Parse(server.URL+"/marketplace.json", "", "")
	testkit.Must(t, err)
	market, err := f.Fetch(t.Context(), spec)
	testkit.Must(t, err)
	if requests.Load() != 1 {
		t.Errorf("listing the marketplace took %d requests", requests.Load())
	}

	for name, want := range map[string]string{
		"archive": "One.", "latest": "Two.", "range": "One.", "swapped": "", "tampered": "", "beyond": "", "beside": "",
	} {
		listed, err := market.Plugin(name)
		testkit.Must(t, err)
		var plugin *Plugin
		if err = listed.Unusable(); err == nil {
			_, plugin, err = f.FetchPlugin(t.Context(), listed)
		}

		switch {
		case (err != nil) != (want == ""):
			t.Errorf("%s gives the error %v", name, err)
		case err != nil:
		case plugin.Skills[0].Description != want || !slices.Equal(plugin.OtherParts(), []string{"commands (go)"}):
			t.Errorf("%s has %q and %q", name, plugin.Skills[0].Description, plugin.OtherParts())
		}
	}
}
