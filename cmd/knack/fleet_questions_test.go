//go:build unix

package main

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/testkit"
)

// registeringShip is the request that uploads a skill whose name is not its ID.
func registeringShip(description string) string {
	const id, name = "ship", "deploy-app"
	request := registering(id, testkit.Skill(name, description))
	return strings.NewReplacer(`"name":"`+id+`"`, `"name":"`+name+`"`, "As given.", description).Replace(request)
}

func assigningTo(skill, to string, agents ...string) string {
	return fmt.Sprintf(`POST /api/assignments {"skillId":%q,"to":%q,"agentIds":["%s"]}`,
		skill, to, strings.Join(agents, `","`))
}

func (r *replica) addWithFolder(agent, home string) {
	r.t.Helper()
	r.admin(fmt.Sprintf(`PUT /api/admin/agents/%s {"sandbox":{"backend":"host","home":%q}}`, agent, home), 200)
}

func (r *replica) wantAgents(filter, want string) {
	r.t.Helper()
	got := parse[[]string](r.t, r.admin("GET /api/admin/fleet/agent-ids?"+filter, 200))
	if strings.Join(got, " ") != want {
		r.t.Errorf("%s chooses %v, and not %s", filter, got, want)
	}
}

// askingAboutTheFleet is part of TestTheAPI.
func askingAboutTheFleet(t *testing.T, env []string) {
	r := serve(t, testkit.Dir(t, testkit.Files{"in-the-way": ""}), env)
	r.admin(registeringShip("Deploy."), 201)
	r.addWithFolder("synced", filepath.Join(r.home, "box"))
	r.addWithFolder("broken", filepath.Join(r.home, "in-the-way"))
	r.admin(`PUT /api/admin/agents/waiting {"sandbox":{"backend":"pull"}}`, 200)
	owner := r.token("plain", "owner")

	assigningMany(r, owner)
	countingSandboxes(r, owner)
	readingARegisteredSkill(r)

	r.admin("GET /api/admin/agents/plain/removal", 200, `"tokens":1`, `"assignments":1`, `"recordedTurns":0`)
	r.admin("GET /api/admin/agents/default/removal", 400)
}

func assigningMany(r *replica, owner string) {
	r.admin(assigningTo("ship", "on", "plain", "typo"), 404, "typo")
	r.admin(assigningTo("ship", "on", "plain", "*"), 400)
	r.admin(assigningTo("absent", "on", "plain"), 404)
	r.as(owner, assigningTo("ship", "on", "plain", "synced"), 403)
	r.as(owner, assigningTo("ship", "on", "*"), 403)
	r.wantAgents("skill=ship&held=on", "")

	r.admin(assigningTo("ship", "on", "*"), 200)
	first := parse[api.AssignedMany](r.t, r.admin(assigningTo("ship", "off", "plain", "waiting", "synced"), 200))
	r.wantAgents("skill=ship&held=exception", "plain synced waiting")
	r.admin(fmt.Sprintf(`POST /api/agents/default/undo {"id":%d}`, first.History), 200)
	r.wantAgents("skill=ship&held=off", "")

	r.admin(assigningTo("ship", "off", "plain", "waiting"), 200)
	r.admin(`POST /api/assignments {"skillId":"ship","to":"on","expect":"off","agentIds":["plain","synced"]}`, 409)
	r.wantAgents("skill=ship&held=on&q=n", "broken synced")
	r.as(owner, "GET /api/agents/plain/assignments?id=ship", 200, `"own":"off"`, `"forAll":"on"`, `"locked":true`)

	found := parse[[]api.FleetSkill](r.t, r.admin("GET /api/admin/fleet/skills?q=Deploy+App", 200))
	want := fleet.Reach{ForAll: "on", ByDefault: true, Holders: 3, Exceptions: 2, Examples: []string{"plain", "waiting"}}
	if len(found) != 1 || !reflect.DeepEqual(found[0].Reach, want) {
		r.t.Errorf("a search by name found %+v", found)
	}
	r.admin("GET /api/assignments?q=deploy-app", 200, `"id":"ship"`)
}

func countingSandboxes(r *replica, owner string) {
	overview := parse[api.Overview](r.t, r.admin("GET /api/admin/fleet", 200))
	if overview.Agents != 5 || overview.Sandboxes != (delivery.Tally{InSync: 1, Pending: 1, Failing: 1}) {
		r.t.Errorf("got %+v", overview)
	}
	r.wantAgents("sandbox=in-sync", "synced")
	r.wantAgents("sandbox=pending", "waiting")
	r.wantAgents("sandbox=failing", "broken")
	r.wantAgents("sandbox=none", "default plain")
	r.admin("GET /api/admin/fleet/agents?sandbox=failing&skill=ship", 200, `"lastError"`, `"enabled":true`)

	warnings := func(token, request string) string {
		_, header := r.send(token, request)
		all, err := url.PathUnescape(strings.Join(header.Values(api.WarningHeader), "\n"))
		testkit.Must(r.t, err)
		return all
	}
	testkit.WantText(r.t, warnings(adminToken, `PATCH /api/agents/plain {"skillLearning":true}`), "broken")
	if got := warnings(owner, `PATCH /api/agents/plain {"skillLearning":false}`); got != "" {
		r.t.Errorf("an owner is warned of another agent's sandbox: %s", got)
	}
	testkit.WantText(r.t, warnings(r.token("broken", "owner"), `PATCH /api/agents/~ {"skillLearning":true}`), "broken")

	// While the sandbox is paused, the gateway cannot put the skill back before the test has looked.
	r.admin("POST /api/agents/synced/sandbox/pause", 200, `"pending_sync_skills":false`)
	testkit.Must(r.t, os.RemoveAll(filepath.Join(r.home, "box/.knack/skills/system/ship")))
	r.wantAgents("sandbox=pending", "synced waiting")
	r.admin("POST /api/agents/synced/sandbox/ensure", 200, `"pending_sync_skills":false`)
	testkit.WantText(r.t, read(r.home, "box/.knack/skills/system/ship/SKILL.md"), "Deploy.")
}

func readingARegisteredSkill(r *replica) {
	const ship = "GET /api/admin/fleet/skills/ship"
	r.admin(registeringShip("Deploy again."), 201)
	r.admin(ship, 200, `"path":"SKILL.md"`, `"name":"deploy-app"`)
	r.admin(ship+"/file?path=SKILL.md", 200, "Deploy again.")
	r.admin(ship+"/file?path=absent.md", 404)

	versions := parse[[]api.PastVersion](r.t, r.admin(ship+"/versions", 200))
	if len(versions) != 2 || !strings.Contains(versions[0].Patch, "+description: Deploy again.") {
		r.t.Errorf("got %+v", versions)
	}

	for _, agent := range []string{"default", "synced", "synced"} {
		r.admin("POST /api/agents/"+agent+`/tools/load_skill {"name":"deploy-app"}`, 200)
	}
	use := parse[api.FleetUse](r.t, r.admin(ship+"/usage", 200))
	if len(use.Agents) != 2 || use.Agents[0].Agent != "synced" || use.Daily[28]+use.Daily[29] != 3 {
		r.t.Errorf("got %+v", use)
	}
}

func TestADeleteOrARollbackCanNameTheVersionThatWasShown(t *testing.T) {
	t.Parallel()
	r := serve(t, t.TempDir(), nil)
	register := func(description string) (query string) {
		r.admin(registeringShip(description), 201)
		return "?version=" + parse[struct{ Version string }](t, r.admin("GET /api/admin/fleet/skills/ship", 200)).Version
	}
	first := register("First.")
	second := register("Second.")

	r.admin("DELETE /api/admin/skills/ship"+first, 409)
	r.admin("POST /api/admin/skills/ship/rollback"+first, 409)
	r.admin("GET /api/admin/fleet/skills/ship/file?path=SKILL.md", 200, "Second.")

	r.admin("POST /api/admin/skills/ship/rollback"+second, 200)
	r.admin("DELETE /api/admin/skills/ship"+first, 200, `"deleted":true`)
	r.admin("POST /api/admin/skills/ship/rollback"+first, 409)
	r.admin("GET /api/admin/skills/ship", 404)
}

func TestATerminalIsAskedBeforeAnAgentIsRemoved(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	mustRun(t, home, "agent", "add", "ops")
	mustRun(t, home, "agent", "token", "ops")

	for _, answer := range []string{"n", "y"} {
		cmd := command(home, "knack", "agent", "remove", "ops")
		tty, err := pty.Start(cmd)
		testkit.Must(t, err)
		fmt.Fprintln(tty, answer)
		shown, _ := io.ReadAll(tty) // it ends with an error once the command has
		err = cmd.Wait()
		tty.Close()

		testkit.WantText(t, string(shown), "1 token", "[y/N]")
		isKept := strings.Contains(mustRun(t, home, "agent", "list"), "ops")
		if isKept != (answer == "n") || (err != nil) != isKept {
			t.Errorf("after %s, kept is %v and the error %v", answer, isKept, err)
		}
	}
}

// Agents that should hold the same share the work of finding out what that is. No other agent may share it.
func TestOnlyAgentsThatAreAlikeShareAStatus(t *testing.T) {
	t.Parallel()
	r := serve(t, testkit.Dir(t, testkit.Files{
		".knack/agents/writer/skills/own/SKILL.md": testkit.Skill("own", "Its own."),
	}), nil)
	want := map[string]int{"alike": 1, "also-alike": 1, "excepted": 0, "reviewer": 2, "with-hidden": 2, "writer": 2}
	for agent := range want {
		settings := fmt.Sprintf(`{"sandbox":{"backend":"pull","userOnly":%t}}`, agent == "with-hidden")
		r.admin("PUT /api/admin/agents/"+agent+" "+settings, 200)
	}

	headers := map[string]string{
		"plain":   "",
		"hidden":  "disable-model-invocation: true\n",
		"foreign": "metadata: {github-repo: \"https://example.invalid/a/b\"}\n",
	}
	for id, header := range headers {
		r.admin(registering(id, "---\nname: "+id+"\ndescription: A skill.\n"+header+"---\nSteps.\n"), 201)
		r.admin(assigningTo(id, "on", "*"), 200)
	}
	r.admin(assigningTo("plain", "off", "excepted"), 200)
	review := `PUT /api/agents/reviewer/reviews/foreign {"digest":"` + r.detail("reviewer", "foreign").Digest + `"}`
	r.as(r.token("reviewer", "owner"), review, 200)

	got := map[string]int{}
	for _, status := range parse[[]delivery.Status](t, r.admin("GET /api/admin/sandboxes", 200)) {
		got[status.Agent] = status.Skills
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the sandboxes should have %v skills, and not %v", want, got)
	}
}
