//go:build unix

package main

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// openProposal has an agent propose a skill of its own name, and opens that agent's inbox.
func openProposal(c tour, name string) { openProposalOf(c, name, "Do it.") }

func openProposalOf(c tour, name, body string) {
	for _, earlier := range parse[[]struct{ ID int }](c.t, c.admin("GET /api/proposals", 200)) {
		c.admin(fmt.Sprintf("POST /api/proposals/%d/reject", earlier.ID), 200)
	}
	c.admin("PUT /api/admin/agents/"+name+` {"skillLearning":true}`, 200)
	c.admin(fmt.Sprintf(`POST /api/agents/%s/tools/save_skill {"name":%[1]q,"description":"Of %[1]s.","body":%q}`,
		name, body), 200)
	c.open(name + "/inbox")
}

func decideProposal(decision string) func(tour, string) {
	return func(c tour, _ string) {
		pending := parse[[]struct{ ID int }](c.t, c.admin("GET /api/proposals", 200))
		c.admin(fmt.Sprintf("POST /api/proposals/%d/%s", pending[0].ID, decision), 200)
	}
}

func openReview(c tour, name string) {
	c.installFromSource(name, name)
	c.open(name + "/inbox?name=" + name)
}

var inboxForms = []formCase{
	{
		pattern:   "proposals/{id}/approve",
		open:      openProposal,
		button:    "[id^=approve-]",
		done:      "NAME is saved",
		changes:   1,
		meanwhile: decideProposal("reject"),
		refused:   "has been rejected already",
	},
	{
		pattern: "proposals/{id}/reject",
		open: func(c tour, name string) {
			openProposal(c, name+"-unwanted")
			c.Follow("[id^=reject-]")
		},
		button:    "#confirm",
		done:      "is rejected",
		changes:   1,
		meanwhile: decideProposal("approve"),
		refused:   "has been approved already",
	},
	{
		pattern:   "skills/{name}/accept",
		open:      openReview,
		button:    "#trust-NAME",
		done:      "NAME is trusted",
		changes:   1,
		meanwhile: func(c tour, name string) { makeExecutable(c, c.folderOf(name, name)) },
		refused:   "Executable files\tnothing\trun.sh",
	},
	{
		pattern:   "skills/{name}/reject",
		open:      openReview,
		button:    "#refuse-NAME",
		done:      "NAME is removed",
		changes:   1,
		meanwhile: editInstalled,
		refused:   "Checksum of its content",
	},
	{
		pattern: "skills/{name}/distrust",
		open: func(c tour, name string) {
			openReview(c, name)
			c.Follow("#trust-" + name)
		},
		button:    "#undo",
		done:      "Your review of NAME is withdrawn",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin("DELETE /api/agents/"+name+"/reviews/"+name, 200) },
		refused:   "you have no review of that version of NAME",
	},
}

func TestTheInbox(t *testing.T) {
	t.Parallel()
	c := startTour(t, nil)
	tryForms(c, inboxForms)

	openProposalOf(c, "running", "Today is !`date`.")
	c.stop("inbox-proposal-triggers", "Approve, and allow the command above to run")
	c.lacks("[id^=approve-].primary")

	openReview(c, "gone")
	c.Follow("#refuse-gone")
	c.Back()
	c.Sees("gone does not wait for a review")
}

func TestRejectingAWithheldSkill(t *testing.T) {
	t.Parallel()
	const dangerous = ".agents/skills/wipe/SKILL.md"
	home := testkit.Dir(t, testkit.Files{libraryFile("wipe"): testkit.Skill("wipe", "The harmless namesake.")})
	project := testkit.Dir(t, testkit.Files{
		"knack.lock": "",
		dangerous:    testkit.Skill("wipe", "Free space.") + wipeCommand,
	})
	r := serve(t, project, []string{"HOME=" + home})
	admin := signedInAs(r, adminToken)

	page := admin.sees(200, "/console/agents/default/inbox?name=wipe", "", "withheld", "Reject and remove")
	testkit.WantText(t, page, `id="trust-wipe" class="danger"`)
	fields := url.Values{}
	for _, field := range regexp.MustCompile(`name="(shown|version)" value="(.*?)"`).FindAllStringSubmatch(page, -1) {
		fields.Set(field[1], html.UnescapeString(field[2]))
	}
	admin.sees(200, "/console/agents/default/skills/wipe/reject", admin.csrf+fields.Encode(), "wipe is removed")

	if read(project, dangerous) != "" {
		t.Error("the withheld skill is still there")
	}
	r.admin("GET /api/agents/default/library/wipe", 200, "The harmless namesake.")
}
