//go:build unix

package main

import (
	"fmt"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// writeMarketplace makes a source with the plugin NAME, a namesake of one of its skills, and an example.
func writeMarketplace(c tour, name, description string) {
	testkit.Write(c.t, c.sourceOf(name), testkit.Files{
		".claude-plugin/marketplace.json": fmt.Sprintf(`{"plugins": [{"name": %q, "source": "./kit"},
			{"name": "made", "source": {"source": "command", "command": "true"}}]}`, name),
		"kit/skills/one/SKILL.md": testkit.Skill(name+"-one", description),
		"kit/skills/two/SKILL.md": testkit.Skill(name+"-two", "The second."),
		"kit/commands/deploy.md":  "Deploy.",
		"other/two/SKILL.md":      testkit.Skill(name+"-two", "A namesake."),
		"examples/toy/SKILL.md":   testkit.Skill("toy", "Only a sample."),
	})
}

var pluginForms = []formCase{
	{
		pattern: "install/plugin",
		open: func(c tour, name string) {
			writeMarketplace(c, name, "First.")
			c.scanAddress(c.sourceOf(name))
			c.Follow("[name=name][value=" + name + "]")
		},
		button:    "#install-plugin",
		done:      "The plugin NAME is installed, with 2 skills",
		changes:   1,
		meanwhile: func(c tour, name string) { writeMarketplace(c, name, "Changed.") },
		refused:   "NAME-one\tIt is new, checksum",
	},
}

func TestPluginsInTheConsole(t *testing.T) {
	t.Parallel()
	c := startTour(t, nil)
	c.admin("PUT /api/admin/agents/ops", 200)
	tryForms(c, pluginForms)

	writeMarketplace(c, "kit", "First.")
	c.scanAddress(c.sourceOf("kit"))
	c.stop("install-marketplace", "has kit-one and kit-two", "at other/two", "2 left out")
	c.Follow("#left-out")
	c.stop("install-left-out", "It is an example", "Its source is a command")
	c.Follow("#offered")
	c.Follow("[name=name][value=kit]")
	c.stop("install-plugin", "commands (deploy)", "Install 2 skills")

	c.admin(fmt.Sprintf(`POST /api/admin/taps {"source":%q}`, c.sourceOf("kit")), 200)
	c.open("ops/install?q=namesake")
	c.Follow("[name=name][value=kit-two]")
	c.stop("install-namesakes", "Which kit-two", "kit:kit-two")
	c.Follow(`[name=name][value="other/two"]`)
	c.Sees("A namesake.")
}
