//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestAnAgentManagesPluginsWithinItsLimits(t *testing.T) {
	inside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a marketplace led an agent to a private address on another host")
	}))
	defer inside.Close()
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"plugins": [{"name": "inside", "source": {"source": "archive", "url": %q}}]}`, inside.URL)
	}))
	defer remote.Close()

	home := testkit.Dir(t, testkit.Files{
		"tap/.claude-plugin/marketplace.json": `{"plugins": [
			{"name": "kitchen", "source": "./kitchen"}, {"name": "garden", "source": "./garden"}]}`,
		"tap/kitchen/skills/bake/SKILL.md": "Bake bread.",
		"tap/kitchen/skills/boil/SKILL.md": "Boil eggs.",
		"tap/kitchen/hooks/hooks.json":     "{}",
		"tap/garden/skills/dig/SKILL.md":   "Dig.",
	})
	mustRun(t, home, "tap", "add", "./tap")
	// Under this name the marketplace is on another host than its plugin.
	mustRun(t, home, "tap", "add", strings.Replace(remote.URL, "127.0.0.1", "localhost", 1)+"/marketplace.json")
	mustRun(t, home, "install", "garden")
	mustRun(t, home, "agent", "set", "default", "--tools", "manage_skill")

	session := connect(t, nil, home)
	manage := func(action, name string, want ...string) {
		t.Helper()
		answer := session.call("manage_skill", fmt.Sprintf(`{"action": %q, "name": %q}`, action, name))
		testkit.WantText(t, answer, want...)
	}
	manage("install", "kitchen", "bake: installed", "boil: installed", "Not installed from its plugin: hooks")
	testkit.Write(t, filepath.Join(home, "tap"), testkit.Files{"kitchen/skills/fry/SKILL.md": "Fry onions."})
	manage("update", "kitchen", "fry: installed")
	manage("remove", "kitchen:boil", "boil: removed")
	manage("remove", "kitchen", "bake: removed", "fry: removed")
	manage("remove", "garden", "only a person can remove")
	manage("install", "inside", "install.allow_private")
}

func TestTheInboxOffersWhatAPluginGainsAndDrops(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{
		"kit/.claude-plugin/plugin.json": `{"name": "kit"}`,
		"kit/skills/old/SKILL.md":        "Old.",
		"kit/skills/stays/SKILL.md":      "Stays.",
	})
	mustRun(t, home, "install", "kit", "--source", "./kit")
	testkit.Write(t, home, testkit.Files{
		"kit/skills/old/SKILL.md": testkit.Skill("old", "Old.", "metadata: {internal: true}"),
		"kit/skills/new/SKILL.md": "New.",
	})

	gateway := serve(t, home, nil)
	updates := gateway.admin("GET /api/agents/default/updates", 200,
		`"name":"new","status":"installed"`, `"name":"old","status":"gone"`)
	if strings.Contains(updates, `"name":"stays"`) {
		t.Errorf("a current skill is among the updates: %s", updates)
	}

	preview := parse[struct{ Digest string }](t, gateway.admin("POST /api/agents/default/updates/new {}", 200))
	gateway.admin(fmt.Sprintf(`POST /api/agents/default/updates/new {"digest":%q}`, preview.Digest), 200, `"history"`)
	gateway.admin(`POST /api/agents/default/installed/remove {"names":["kit"]}`, 200, `"name":"new","status":"removed"`)
}
