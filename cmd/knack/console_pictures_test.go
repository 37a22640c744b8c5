//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/testkit/browser"
)

// TestTheConsoleWithARealFleet is for a person to look at, and so runs only with -screenshots. It has every
// real skill in the library and in the registry, and 200 agents with long IDs.
func TestTheConsoleWithARealFleet(t *testing.T) {
	if *screenshots == "" {
		t.Skip("it runs with -screenshots DIR")
	}
	library, _ := testkit.Corpus(t)
	home := testkit.Dir(t, testkit.Files{
		".knack/config.yaml": "skills: {scope: layered, extra_dirs: [" + library + "]}",
	})
	c := tour{Tab: browser.Open(t), replica: serve(t, home, nil, "--skills-dir", library), t: t}
	c.Go(c.url)
	c.Type("#token", adminToken)
	c.Follow("button")

	agentID := func(i int) string { return fmt.Sprintf("customer-support-emea-production-frankfurt-replica-%03d", i) }
	for i := range 200 {
		sandbox := `{"backend":"pull"}`
		if i%20 == 0 {
			sandbox = fmt.Sprintf(`{"backend":"host","home":%q}`, filepath.Join(home, "boxes", agentID(i)))
		}
		c.admin("PUT /api/admin/agents/"+agentID(i)+` {"sandbox":`+sandbox+`}`, 200)
	}
	agent := agentID(20)
	c.admin("POST /api/admin/skills/a11y-audit/enable", 200)
	c.admin("POST /api/agents/"+agent+"/skills/a11y-audit/disable", 200)
	c.admin("POST /api/agents/"+agent+"/skills/dotnet-mcp-builder/enable", 200)

	pages := map[string]string{
		"library":             "default/",
		"search":              "default/?q=deploy+to+kubernetes",
		"skill":               "default/skills/dotnet-mcp-builder",
		"skill-checks":        "default/skills/dotnet-mcp-builder?tab=checks",
		"skill-file":          "default/skills/dotnet-mcp-builder?file=SKILL.md",
		"skill-history":       "default/skills/a11y-audit?tab=history",
		"editor":              "default/skills/a11y-audit/edit",
		"library-of-an-agent": agent + "/",
		"inbox":               agent + "/inbox",
		"install":             agent + "/install",
		"connect":             agent + "/connect",
		"fleet":               agent + "/fleet",
		"registered":          agent + "/fleet/skills/a11y-audit",
		"registered-versions": agent + "/fleet/skills/a11y-audit?tab=versions",
		"agents":              agent + "/fleet/agents",
		"agent":               agent + "/fleet/agent",
		"commons":             agent + "/fleet/commons",
		"curator":             agent + "/curator",
		"history":             "default/history",
		"history-of-an-agent": agent + "/history",
		"change":              agent + "/history/1",
		"settings":            agent + "/settings",
	}
	for name, page := range pages {
		c.open(page)
		c.stop("real-"+name, "Sign out")
	}
}
