//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

const undoButton = "button[name=id]"

func (c tour) openEntry(agent string, id int64) { c.open(fmt.Sprint(agent, "/history/", id)) }

func (c tour) latestEntry(agent string) int64 { return c.history(adminToken, agent, "?limit=1")[0].ID }

func openSettingsEntry(c tour, name string) {
	c.openEntry(name, c.changed(adminToken, "PUT /api/admin/agents/"+name+` {"tools":["save_skill"]}`))
}

var historyForms = []formCase{
	{
		pattern:   "undo",
		open:      openSettingsEntry,
		button:    undoButton,
		done:      "is undone",
		changes:   1,
		meanwhile: func(c tour, name string) { c.undo(adminToken, name, c.latestEntry(name)) },
		refused:   "had already been undone",
	},
	{
		pattern: "undo",
		open: func(c tour, name string) {
			openSettingsEntry(c, name)
			settingMeanwhile(`{"tools":["manage_skill"]}`)(c, name)
			c.Follow(undoButton)
			c.Sees("was save_skill, and is now manage_skill")
		},
		button:    "#confirm",
		done:      "is undone",
		changes:   1,
		meanwhile: settingMeanwhile(`{"tools":["run_script"]}`),
		refused:   "has changed since you were asked",
	},
	{
		pattern: "undo",
		open: func(c tour, name string) {
			c.admin(c.saving("default", name, `"description":"First.","body":"x"`), 200)
			c.admin(c.saving("default", name, `"description":"Second."`), 200)
			c.openEntry("default", c.latestEntry("default"))
			c.admin(c.saving("default", name, `"description":"Later."`), 200)
			c.Follow(undoButton)
			c.Sees("-description: Later.", "+description: First.")
		},
		button:    "#confirm",
		done:      "is undone",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin(c.saving("default", name, `"description":"Unseen."`), 200) },
		refused:   "has changed since you were asked",
	},
}

func TestTheHistoryPages(t *testing.T) {
	t.Parallel()
	c := startTour(t, testkit.Files{
		".knack/library/some-folder/SKILL.md": testkit.Skill("own-name", "In another folder."),
		"served/linked/SKILL.md":              testkit.Skill("linked", "First."),
	})
	tryForms(c, historyForms)
	for _, leg := range []func(tour){
		readingHistory, undoingADeletedSkill, followingANameInHistory, undoingOneReview, undoingASync,
	} {
		leg(c)
	}
}

func readingHistory(c tour) {
	agent := strings.Repeat("h", 63)
	id := c.changed(adminToken, "PUT /api/admin/agents/"+agent+` {"recordTurns":true,"tools":["save_skill"]}`)
	c.openEntry(agent, id)
	c.stop("change-settings", "Changed “Record turns” and “Tools” for "+agent, "By an admin (token first)")
	c.Follow(undoButton)
	c.stop("undo-question", "cannot be brought back")
	c.Follow("#confirm")
	c.Sees(fmt.Sprint("Undone by change ", id+1))
	c.lacks(undoButton)
	c.Follow("#undo")
	c.Sees(fmt.Sprintf("so change %d applies again", id))

	c.open(agent + "/history")
	c.stop("history-undone", fmt.Sprint("Change ", id+1), fmt.Sprint("It undid change ", id))
	c.Follow(".related")
	c.Until("location.pathname", fmt.Sprint("/history/", id+1))
	c.open("default/history")
	c.Follow("#all")
	c.stop("history-all", "“Tools” for "+agent)

	c.open("default/skills/web-research?tab=history")
	c.stop("skill-history-bundled", "Registered web-research", "an undo would not last")
	c.lacks(undoButton)
}

func undoingADeletedSkill(c tour) {
	c.publish("gone", version("gone", 1))
	c.changed(adminToken, "POST /api/agents/ops/skills/gone/disable")
	c.admin("DELETE /api/admin/skills/gone", 200)

	c.openEntry("default", c.latestEntry("default"))
	c.stop("change-deletion", "Deleted gone", "gone for ops")
	c.Follow(undoButton)
	c.admin("GET /api/admin/skills/assignments", 200, `"agentId":"ops","skillId":"gone","enabled":false`)
}

func followingANameInHistory(c tour) {
	c.admin(strings.Replace(registering("some-id", testkit.Skill("shared-name", "Under another ID.")),
		`"name":"some-id"`, `"name":"shared-name"`, 1), 201)
	c.changed(adminToken, "POST /api/admin/skills/some-id/enable")

	for _, name := range []string{"own-name", "shared-name"} {
		c.open("default/skills/" + name + "/edit")
		c.Type("#body", "One more step. ")
		c.Follow("#save")
		c.open("default/skills/" + name + "?tab=history")
		c.Sees("Edited "+name, "One more step.")
	}
	c.stop("skill-history-assigned", "Turned on some-id for all agents")
}

func undoingOneReview(c tour) {
	review := func(agent string) {
		testkit.Write(c.t, c.home, testkit.Files{"from/tidy/SKILL.md": testkit.Skill("tidy", "For "+agent+".")})
		c.admin("PUT /api/admin/agents/"+agent, 200)
		c.knack(adminToken, 0, "install", filepath.Join(c.home, "from", "tidy"), "--on-gateway", "--agent", agent)
		c.open(agent + "/inbox")
		c.Follow("#trust-tidy")
	}
	review("first")
	review("second")
	c.Follow("#undo")
	c.admin("GET /api/agents/second/library/tidy", 200, `"trust":"community"`)
	c.admin("GET /api/agents/first/library/tidy", 200, `"trust":"reviewed"`)
}

func undoingASync(c tour) {
	const skill = "GET /api/admin/skills/linked"
	const register = `POST /api/admin/skills {"id":"linked","name":"linked",` +
		`"description":"First.","link":true,"path":%q}`
	c.admin(fmt.Sprintf(register, filepath.Join(c.home, "served", "linked")), 201)
	testkit.Write(c.t, c.home, testkit.Files{"served/linked/SKILL.md": testkit.Skill("linked", "Half written.")})

	c.admin(`POST /api/admin/skills/sync {"agentId":"default"}`, 200)
	c.admin(skill, 200, "First.")
	c.admin("POST /api/admin/skills/sync", 200)
	c.admin(skill, 200, "Half written.")

	c.openEntry("default", c.latestEntry("default"))
	c.Follow(undoButton)
	c.admin("POST /api/admin/skills/sync", 200, `"held":true`)
	c.stop("change-undone", "Undone by")

	c.replica.stop()
	restarted := serve(c.t, c.home, nil, "--skills-dir", filepath.Join(c.home, "served"))
	restarted.admin(skill, 200, "First.")
}
