//go:build unix

package main

import (
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func signedInAs(r *replica, token string) *visitor {
	v := newVisitor(r)
	v.sees(200, "/console/sign-in", "token="+token)
	return v
}

type shown struct{ Version, Digest, Document string }

func (r *replica) detail(agent, name string) shown {
	return parse[shown](r.t, r.admin("GET /api/agents/"+agent+"/library/"+name, 200))
}

// saving is the request that changes a skill as it is now, or creates it.
func (r *replica) saving(agent, name, fields string) string {
	version := ""
	if answer, _ := r.send(adminToken, "GET /api/agents/"+agent+"/library/"+name); strings.HasPrefix(answer, "200") {
		version = r.detail(agent, name).Version
	}
	return fmt.Sprintf(`PUT /api/agents/%s/library/%s {"version":%q,%s}`, agent, name, version, fields)
}

// withTidy has two agents that have installed the same skill.
func withTidy(t *testing.T) (r *replica, owner string) {
	r = serve(t, testkit.Dir(t, testkit.Files{"source/tidy/SKILL.md": testkit.Skill("tidy", "Tidy.")}), nil)
	for _, agent := range []string{"other", "ops"} {
		owner = r.token(agent, "owner")
		request := fmt.Sprintf(`POST /api/agents/%s/install {"source":%q`, agent, filepath.Join(r.home, "source", "tidy"))
		dry := parse[struct{ Skill shown }](t, r.admin(request+"}", 200, `"dryRun":true`))
		r.admin(request+`,"digest":"`+dry.Skill.Digest+`"}`, 200, `"history":`)
	}
	return r, owner
}

func TestAnOwnersSaveKeepsAReviewForThatAgentAlone(t *testing.T) {
	t.Parallel()
	r, owner := withTidy(t)
	r.admin(r.saving("other", "tidy", `"body":"Unread."`), 200)
	if page := signedInAs(r, adminToken).sees(200, "/console/agents/other/skills/tidy", ""); strings.Contains(page, "/register") {
		t.Error("a community skill is offered for the registry")
	}
	r.admin(`PUT /api/agents/ops/reviews/tidy {"digest":"`+r.detail("ops", "tidy").Digest+`"}`, 200)
	r.admin(r.saving("ops", "tidy", `"body":"By an admin."`), 200)
	r.admin("GET /api/agents/ops/library/tidy", 200, `"trust":"reviewed"`)
	r.as(owner, r.saving("ops", "tidy", `"body":"Unread."`), 200)
	r.admin("GET /api/agents/ops/library/tidy", 200, `"trust":"reviewed"`)
	if r.detail("ops", "tidy") != r.detail("other", "tidy") {
		t.Fatal("the two differ, so this shows nothing")
	}
	r.admin("GET /api/agents/other/library/tidy", 200, `"trust":"community"`)
}

func TestAnUpdateIsRejectedForOneAgent(t *testing.T) {
	t.Parallel()
	r, _ := withTidy(t)
	admin := signedInAs(r, adminToken)
	upstream := func(description string) {
		testkit.Write(t, r.home, testkit.Files{"source/tidy/SKILL.md": testkit.Skill("tidy", description)})
	}
	reject := func(parts ...string) {
		page := admin.sees(200, "/console/agents/ops/inbox/updates", "", append(parts, ">Reject<")...)
		admin.sees(200, "/console/agents/ops/updates/tidy/reject", admin.csrf+"digest="+regexp.MustCompile(`name="digest" value="(.*?)"`).FindStringSubmatch(page)[1])
		admin.sees(200, "/console/agents/ops/inbox/updates", "", "which was rejected")
	}
	upstream("Second.")
	r.admin("POST /api/agents/ops/updates/tidy {}", 200, `"dryRun":true`)
	reject("Second.")
	r.admin("GET /api/agents/other/updates", 200, "Second.")
	r.admin(r.saving("ops", "tidy", `"description":"Ours."`), 200)
	for _, description := range []string{"Third.", "Fourth."} {
		upstream(description)
		reject(description, "Settle the conflict")
		r.admin("POST /api/agents/ops/updates/tidy {}", 200,
			"knack diff --agent ops tidy", "knack merge --agent ops tidy")
	}
	r.admin("GET /api/agents/ops/available", 200)
}

func TestReplacingASharedSkillAsksFirst(t *testing.T) {
	t.Parallel()
	r := serve(t, testkit.Dir(t, testkit.Files{".knack/config.yaml": "skills: {scope: layered}"}), nil)
	const ops = "/console/agents/ops/"
	admin := signedInAs(r, adminToken)
	for _, agent := range []string{"other", "ops"} {
		r.admin("PUT /api/admin/agents/"+agent, 200)
		r.admin(r.saving(agent, "deploy", `"description":"Of `+agent+`.","body":"x"`), 200)
	}
	admin.sees(200, "/console/agents/other/skills/deploy/promote", admin.csrf, "is in the commons")
	question := admin.sees(200, ops+"skills/deploy/promote", admin.csrf, "Replace deploy in the commons?")
	r.admin("GET /api/agents/default/library/deploy", 200, "Of other.")
	admin.confirm(200, question, "is in the commons")
	r.admin("GET /api/agents/default/library/deploy", 200, "Of ops.")

	for range 2 { // the same again replaces nothing
		r.admin("POST /api/agents/other/library/deploy/register", 200)
	}
	r.admin(`POST /api/admin/skills/deploy/enable {"agentId":"other"}`, 200)
	r.admin("POST /api/agents/ops/library/deploy/register", 409, "would replace", "1 agent")
	question = admin.sees(200, ops+"skills/deploy/register", admin.csrf,
		"for 1 agent: other.", "-description: Of other.")
	r.admin("GET /api/admin/skills/deploy", 200, "Of other.")
	admin.confirm(200, question, "is in the registry")
	r.admin("GET /api/agents/other/index", 200, "Of ops.")

	r.admin(r.saving("ops", "web-research", `"userOnly":true`), 200)
	admin.sees(200, ops+"skills/web-research/register", admin.csrf, "It is a bundled skill", "default, ops and other")
	r.admin("POST /api/agents/ops/library/web-research/register?replace="+r.detail("other", "web-research").Version, 200)
	r.admin("GET /api/agents/other/library/web-research", 200, `"trust":"local"`)

	deleting := func() string {
		page := admin.sees(200, ops+"fleet/skills/deploy", "")
		shown := regexp.MustCompile(`name="shown" value="(.*?)"`).FindStringSubmatch(page)[1]
		return admin.csrf + "shown=" + url.QueryEscape(html.UnescapeString(shown))
	}
	admin.sees(409, ops+"fleet/skills/deploy/delete", deleting(), "still on for some agents")
	r.admin(`POST /api/admin/skills/deploy/disable {"agentId":"other"}`, 200)
	admin.sees(200, ops+"fleet/skills/deploy/delete", deleting(), "deploy is deleted")
	r.admin("GET /api/admin/skills/deploy", 404)
}

func TestSharingASkillThatScansAsDanger(t *testing.T) {
	t.Parallel()
	r := serve(t, testkit.Dir(t, testkit.Files{
		".knack/config.yaml": "skills: {scope: layered}",
		libraryFile("wipe"):  testkit.Skill("wipe", "Free space.") + wipeCommand,
	}), nil)
	const skill = "/console/agents/default/skills/wipe"
	admin := signedInAs(r, adminToken)
	r.admin("PUT /api/admin/agents/ops", 200)

	admin.sees(400, skill+"/register", admin.csrf, "Nothing was registered", "under Checks")
	r.admin("GET /api/admin/skills/wipe", 404)

	question := admin.sees(200, skill+"/promote", admin.csrf, "verdict is danger", "despite the scan")
	if read(r.home, ".knack/commons/wipe/SKILL.md") != "" {
		t.Fatal("the skill is in the commons before the yes")
	}
	admin.confirm(200, question, "wipe is in the commons")
	testkit.WantText(t, read(r.home, ".knack/commons/wipe/SKILL.md"), "Free space.")
}

func TestANoticesWarningsNameNoCommand(t *testing.T) {
	t.Parallel()
	r, owner := withTidy(t)
	admin := signedInAs(r, adminToken)
	r.as(owner, `PUT /api/agents/ops/reviews/tidy {"digest":"`+r.detail("ops", "tidy").Digest+`"}`, 200)

	page := admin.sees(200, "/console/agents/ops/skills/tidy/register", admin.csrf, "has not been reviewed")
	if strings.Contains(page, "knack review") {
		t.Error("the page names a command for what the Inbox does")
	}
}

func TestPagesSayWhatIsSo(t *testing.T) {
	t.Parallel()
	home := testkit.Dir(t, testkit.Files{
		"mine/folder/SKILL.md": testkit.Skill("folder", "A."), ".knack/library/file/real.md": testkit.Skill("file", "B."),
		".knack/agents/unadded/skills/own/SKILL.md": testkit.Skill("own", "C."),
	})
	testkit.Must(t, os.Symlink(filepath.Join(home, "mine/folder"), filepath.Join(home, ".knack/library/folder")))
	testkit.Must(t, os.Symlink("real.md", filepath.Join(home, ".knack/library/file/SKILL.md")))
	r := serve(t, home, nil)
	const agents, ops = "/console/agents/", "/console/agents/ops/"
	admin, owner := signedInAs(r, adminToken), signedInAs(r, r.token("ops", "owner"))
	admin.sees(403, agents+"default/skills/folder/edit", "", "reached by a link")
	admin.sees(403, agents+"default/skills/file/edit", "", "reached by a link")

	r.publish("shared", a1)
	r.admin(`POST /api/admin/skills/shared/enable {"agentId":"assigned"}`, 200)
	admin.sees(404, agents+"typo/", "", "no agent typo", `href="/console/agents/default/"`)
	admin.sees(200, agents+"assigned/", "")
	admin.sees(200, agents+"unadded/", "")
	admin.sees(400, ops+"fleet/agents", admin.csrf+"id=Not+so&back="+ops+"fleet/agents", `value="Not so"`)
	admin.sees(200, "/console/sign-in", "")

	r.admin("POST /api/admin/skills/shared/enable", 200)
	owner.sees(200, ops+"skills/shared?tab=history", "", "Only an admin sees its history")
	owner.sees(200, ops+"curator", "", "Turn on learning")
	r.admin(`PATCH /api/agents/ops {"skillLearning":true,"authoring":"auto"}`, 200)
	if strings.Contains(owner.sees(200, ops+"curator", ""), "Turn on learning") {
		t.Error("learning is on already")
	}
	r.admin(`POST /api/agents/ops/tools/save_skill {"name":"learnt","description":"Learnt.","body":"x"}`, 200)
	owner.sees(200, ops+"skills/learnt/edit", "", "out of the curator")
}
