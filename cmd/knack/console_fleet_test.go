//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/knack/knack/internal/testkit"
)

// addSkillAndAgent registers a skill, and adds an agent, both with one name.
func (c tour) addSkillAndAgent(name string) {
	c.admin(registering(name, testkit.Skill(name, "As it was.")), 201)
	c.admin("PUT /api/admin/agents/"+name, 200)
}

func openRegistered(c tour, name string) {
	c.addSkillAndAgent(name)
	c.open("default/fleet/skills/" + name)
}

func registerAgain(c tour, name string) {
	c.admin(registering(name, testkit.Skill(name, "Changed meanwhile.")), 201)
}

func openBulkForm(c tour, name string) {
	c.addSkillAndAgent(name)
	c.open("default/fleet/agents?q=" + name)
	c.Fill("#skill", name)
}

var fleetForms = []formCase{
	{
		pattern: "fleet/apply",
		open: func(c tour, name string) {
			c.writeSource(name, "From a source.")
			c.open("default/fleet")
			c.Fill("#source", c.sourceOf(name))
			c.Follow("#plan")
			c.Sees(name + ": add")
		},
		button:    "#confirm",
		done:      "The source is applied",
		changes:   1,
		meanwhile: registerAgain,
		refused:   "has changed since you were asked",
	},
	{
		pattern: "groups",
		open: func(c tour, name string) {
			c.admin("PUT /api/admin/agents/"+name, 200)
			c.open(name + "/fleet/agent")
			c.Fill("#groups", "eu, "+name)
		},
		button:    "#save-groups",
		done:      "NAME is in the groups eu and NAME",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin("PUT /api/admin/agents/"+name+` {"groups":["us"]}`, 200) },
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "assign",
		open: func(c tour, name string) {
			c.addSkillAndAgent(name)
			c.admin(fmt.Sprintf(`PUT /api/admin/agents/%s {"groups":[%[1]q]}`, name), 200)
			c.open("default/fleet/groups")
			c.Sees(name)
			c.open("default/fleet/skills/" + name + "?tab=groups")
		},
		button:  `[id="NAME:@NAME:on"]`,
		done:    "NAME is on for the group NAME",
		changes: 1,
		meanwhile: func(c tour, name string) {
			c.admin(fmt.Sprintf(`POST /api/assignments {"skillId":%q,"groups":[%[1]q],"to":"off"}`, name), 200)
		},
		refused: "has changed since the page was opened",
	},
	{
		pattern:   "assign",
		open:      openRegistered,
		button:    `[id="NAME:NAME:on"]`,
		done:      "NAME is on for NAME",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin(assigningTo(name, "off", name), 200) },
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "fleet/assign",
		open: func(c tour, name string) {
			openBulkForm(c, name)
			c.Click("[name=ticked]")
		},
		button:    "#apply",
		done:      "NAME is on for NAME",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin("DELETE /api/admin/agents/"+name, 200) },
		refused:   "no agent NAME",
	},
	{
		pattern: "fleet/assign",
		open: func(c tour, name string) {
			openBulkForm(c, name)
			c.Fill("#whom", "matching")
			c.Follow("#apply")
		},
		button:    "#confirm",
		done:      "NAME is on for NAME",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin("PUT /api/admin/agents/"+name+"-too", 200) },
		refused:   "has changed since you were asked",
	},
	{
		pattern:   "fleet/skills/{id}/delete",
		open:      openRegistered,
		button:    "#delete",
		done:      "NAME is deleted",
		changes:   1,
		meanwhile: registerAgain,
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "fleet/skills/{id}/recall",
		open: func(c tour, name string) {
			openRegistered(c, name)
			c.Click("#recalling summary")
			c.Fill("#reason", "It is <b>bad</b>.")
		},
		button:  "#recall",
		done:    "It is <b>bad</b>.",
		changes: 1,
	},
	{
		pattern: "fleet/skills/{id}/lift",
		open: func(c tour, name string) {
			c.addSkillAndAgent(name)
			c.admin("POST /api/admin/skills/"+name+"/recall", 200)
			c.open("default/fleet/skills/" + name)
		},
		button:  "button.lift",
		done:    "The recall is lifted",
		changes: 1,
		meanwhile: func(c tour, name string) {
			c.admin("POST /api/admin/skills/"+name+`/recall {"reason":"Worse than we thought."}`, 200)
		},
		refused: "has changed since the page was opened",
	},
	{
		pattern: "fleet/skills/{id}/rollback",
		open: func(c tour, name string) {
			c.addSkillAndAgent(name)
			c.admin(registering(name, testkit.Skill(name, "The second.")), 201)
			c.open("default/fleet/skills/" + name + "?tab=versions")
		},
		button:    "button[name=entry]",
		done:      "NAME is back at that version",
		changes:   1,
		meanwhile: registerAgain,
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "fleet/agents",
		open: func(c tour, name string) {
			c.open("default/fleet/agents")
			c.Fill("[name=id]", name)
		},
		button:    "#add",
		done:      "NAME is added",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin("PUT /api/admin/agents/"+name, 200) },
		refused:   "an agent NAME already",
	},
	{
		pattern: "fleet/agents/{id}/remove",
		open: func(c tour, name string) {
			c.token(name, "agent")
			c.open(name + "/fleet/agent")
			c.Follow("#remove")
		},
		button:    "#confirm",
		done:      "NAME is removed",
		changes:   1,
		meanwhile: func(c tour, name string) { c.token(name, "owner") },
		refused:   "has changed since you were asked",
	},
	{
		pattern: "sync",
		open: func(c tour, name string) {
			c.addWithFolder(name, filepath.Join(c.home, name))
			c.open(name + "/fleet/agent")
		},
		button: "#sync",
		done:   "The sandbox of NAME was checked",
	},
}

func TestTheFleetsForms(t *testing.T) {
	t.Parallel()
	tryForms(startTour(t, nil), append(rolloutForms, fleetForms...))
}

// longAgent returns an ID of the greatest length.
func longAgent(n int) string { return fmt.Sprintf("%s%03d", strings.Repeat("warehouse0", 6), n) }

func (c tour) wantRows(want int) {
	c.t.Helper()
	c.Until(`"(" + document.querySelectorAll("#results li").length + ")"`, fmt.Sprintf("(%d)", want))
}

func TestTheFleetAnswersQuestions(t *testing.T) {
	t.Parallel()
	c := startTour(t, testkit.Files{
		".knack/agents/alpha/skills/deploy-app/SKILL.md": testkit.Skill("deploy-app", "Alpha's own."),
		"in-the-way": "",
	})
	c.admin(registeringShip("Deploy."), 201)
	c.admin(registeringShip("Deploy the app to staging."), 201)
	c.addWithFolder("alpha", filepath.Join(c.home, "box"))
	c.addWithFolder("broken", filepath.Join(c.home, "in-the-way"))
	for n := range 55 {
		c.admin("PUT /api/admin/agents/"+longAgent(n)+` {"sandbox":{"backend":"pull"}}`, 200)
	}

	findingWhoHasASkill(c)
	readingASkillsTabs(c)
	findingSandboxesThatAreBehind(c)
	assigningInBulk(c)
	searchingForAnAgent(c)
	removingAnAgent(c)
}

func findingWhoHasASkill(c tour) {
	c.open("default/fleet")
	c.Type("#q", "deploy app")
	c.Sees("Found 1 skill", "named deploy-app", "Not on for any agent.")
	c.Follow("#results a")
	c.wantRows(50)

	c.Click(`[id="ship:*:on"]`)
	c.Sees("On for all agents.", "first turn it off for every agent")
	c.Type(`[id="ship:alpha:off"]`, " ")
	c.Sees("another skill of that name still loads for alpha", "still loads its own skill of that name")
	c.Until("document.activeElement.id", "ship:alpha:off")
	c.Type(`[id="ship:`+longAgent(0)+`:off"]`, " ")
	c.Sees("On for all agents, with 2 exceptions.")
	c.Follow("#undo")
	c.stop("registered", "On for all agents, with 1 exception.")

	c.Follow(`[href$="held=exception"]`)
	c.wantRows(1)
	c.Follow("#results li a")
	c.stop("agent", "still loads its own skill of that name", "On, as it comes with knack", "Last synced")
	c.open("default/fleet")
	c.stop("fleet", "On for all agents, with 1 exception.")
}

func readingASkillsTabs(c tour) {
	c.admin("POST /api/agents/"+longAgent(1)+`/tools/load_skill {"name":"deploy-app"}`, 200)
	c.open("default/fleet/skills/ship?tab=text")
	c.stop("registered-text", "Deploy the app to staging.")
	c.Follow(`[href="?tab=files"]`)
	c.Follow("#results li a")
	c.stop("registered-file", "name: deploy-app")
	c.Follow(`[href="?tab=versions"]`)
	c.stop("registered-versions", "-description: Deploy.", "Return to this version")
	c.Follow(`[href="?tab=use"]`)
	c.stop("registered-use", "1 load by 1 agent", longAgent(1))
}

func findingSandboxesThatAreBehind(c tour) {
	c.open("default/fleet/overview")
	c.stop("fleet-overview", "Failing")
	c.open("default/fleet")
	c.Until(`[...document.querySelectorAll(".counts strong")].map(e => e.innerText).join()`, "58,1,55,1,1")
	c.Follow(`[href$="sandbox=failing"]`)
	c.wantRows(1)
	c.stop("agents-failing", "broken", "failing")

	// While the sandbox is paused, the gateway cannot put the skill back before the page has looked.
	c.admin("POST /api/agents/alpha/sandbox/pause", 200, `"pending_sync_skills":false`)
	testkit.Must(c.t, os.RemoveAll(filepath.Join(c.home, "box/.knack/skills/user/deploy-app")))
	c.Follow(`[href$="sandbox=pending"]`)
	c.stop("agents", "has lost user/deploy-app", "1–50 of 56")
}

func assigningInBulk(c tour) {
	c.Type("#q", "warehouse")
	c.Sees("1–50 of 55")
	c.Type("#skill", "dep")
	c.Until(`document.querySelector("#skill-suggestions option")?.value`, "ship")
	c.Click("[name=ticked]")
	c.Follow("#apply")
	c.Sees(`No skill with the ID "dep"`)
	c.Until(`document.querySelector("[name=ticked]").checked`, "true")

	c.Fill("#skill", "ship")
	c.Fill("#whom", "matching")
	c.Fill("#to", "off")
	c.Follow("#apply")
	c.stop("assign-many", "Turn ship off for 55 agents?")
	c.Follow("#confirm")
	c.admin("GET /api/admin/fleet/skills/ship", 200, `"exceptions":56`)
	c.Follow("#undo")
	c.admin("GET /api/admin/fleet/skills/ship", 200, `"exceptions":1,`)
}

func searchingForAnAgent(c tour) {
	c.open("default/history")
	c.lacks(".switcher option")
	c.Type("#agent", "054")
	c.Until(`document.querySelector("#agent-suggestions option")?.value`, longAgent(54))
	c.Press(kb.Enter)
	c.Until("location.pathname", longAgent(54)+"/history")

	c.Type("#agent", "005")
	c.Follow(".switcher button")
	c.wantRows(6) // the five whose number begins with 05, and 005
}

func removingAnAgent(c tour) {
	c.open(longAgent(3) + "/fleet/agent")
	c.stop("agent-long", "Never")

	token := c.token("alpha", "agent")
	c.open("alpha/fleet/agent")
	c.Follow("#remove")
	c.stop("agent-remove", "Tokens that stop working", "Own skills that are kept")
	c.as(token, "GET /api/agents/~/index", 200)
	c.Follow("#confirm")
	c.Sees("alpha is removed")
	c.as(token, "GET /api/agents/~/index", 401)
	testkit.WantText(c.t, read(c.home, ".knack/agents/alpha/skills/deploy-app/SKILL.md"), "Alpha's own.")
}
