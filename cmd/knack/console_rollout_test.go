//go:build unix

package main

import (
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/testkit"
)

func openRollout(c tour, name string) {
	c.addSkillAndAgent(name)
	c.admin(rollingOut(name, version(name, 2), `"percent":10`), 201)
	c.open("default/fleet/skills/" + name + "?tab=rollout")
}

func widenMeanwhile(c tour, name string) { c.admin("POST "+rollouts+name+`/widen {"percent":20}`, 200) }

var rolloutForms = []formCase{
	{
		pattern: "fleet/skills/{id}/rollout/start",
		open: func(c tour, name string) {
			c.addSkillAndAgent(name)
			dir := c.t.TempDir()
			testkit.Must(c.t, os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(testkit.Skill(name, "New.")), 0o644))
			c.open("default/fleet/skills/" + name + "?tab=rollout")
			c.Fill("#path", dir)
			c.Fill("#rollout-groups", "eu, us")
		},
		button:    "#start",
		done:      "NAME is rolling out to the groups eu and us",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin(rollingOut(name, version(name, 2), `"percent":10`), 201) },
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "fleet/skills/{id}/rollout/widen",
		open: func(c tour, name string) {
			openRollout(c, name)
			c.Fill("#percent", "50")
		},
		button:    "#widen",
		done:      "NAME is rolling out to 50% of agents",
		changes:   1,
		meanwhile: widenMeanwhile,
		refused:   "has changed since the page was opened",
	},
	{
		pattern:   "fleet/skills/{id}/rollout/finish",
		open:      openRollout,
		button:    "#finish",
		done:      "Every agent that has NAME gets the new version",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin("POST "+rollouts+name+"/abort", 200) },
		refused:   "has changed since the page was opened",
	},
	{
		pattern:   "fleet/skills/{id}/rollout/abort",
		open:      openRollout,
		button:    "#abort",
		done:      "Every agent that has NAME gets the old version",
		changes:   1,
		meanwhile: widenMeanwhile,
		refused:   "has changed since the page was opened",
	},
}
