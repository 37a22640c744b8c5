package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

type matrixPage struct {
	api.Matrix
	In            api.MatrixInput
	Rows, Columns pager
	Sandboxes     map[string]*delivery.Status
}

// sandboxes are all for an admin, and for an owner their agent's, if it has one.
func (v *visit) sandboxes() map[string]*delivery.Status {
	byAgent := map[string]*delivery.Status{}
	if v.Admin {
		for _, s := range call(v, api.ListSandboxes, api.Paging{}) {
			byAgent[s.Agent] = &s
		}
	} else if s, err := try(v, api.GetSandbox, v.scope()); err == nil {
		byAgent[s.Agent] = &s
	}
	return byAgent
}

func matrix(v *visit) {
	rows, columns := v.paging("page", 25), v.paging("across", 6)
	in := api.MatrixInput{
		Paging:      rows,
		Query:       v.r.FormValue("q"),
		AgentQuery:  v.r.FormValue("agents"),
		AgentOffset: columns.Offset,
		AgentLimit:  columns.Limit,
	}

	p := matrixPage{In: in}
	p.Matrix, p.Rows = callPage(v, api.GetMatrix, in, rows)
	p.Columns = v.pager("across", columns, p.TotalAgents)
	p.Sandboxes = v.sandboxes()
	show(v, "matrix", "fleet", "Assignments", p)
}

// assign takes "agent skill to was", where each of the last two is on, off or follow; or else a skill to delete.
func assign(v *visit) {
	if id := v.r.PostFormValue("delete"); id != "" {
		call(v, api.DeleteSkill, api.SkillInput{ID: id})
		v.done(v.back(), notice{Text: id + " has left the registry. History can undo that."})
		return
	}
	var agent, id, to, was string
	_, _ = fmt.Sscan(v.r.PostFormValue("set"), &agent, &id, &to, &was) // the routes refuse what is missing
	all, own := api.AssignInput{SkillInput: api.SkillInput{ID: id}}, api.OwnAssignInput{Scoped: api.Scoped{Agent: agent}, ID: id}
	forAll, whom := agent == store.Everyone, agent
	if forAll {
		whom = "all agents"
	}
	message := fmt.Sprintf("%s is %s for %s.", id, to, whom)
	switch {
	case to == "follow" && forAll:
		call(v, api.Unassign, all.SkillInput)
		message = id + " has no assignment for all agents."
	case to == "follow":
		call(v, api.UnassignOwn, own)
		message = fmt.Sprintf("For %s, %s follows all agents again.", id, agent)
	case to != "on" && to != "off":
		v.err = errNoAction
	case forAll:
		assigned := call(v, map[string]*api.Route[api.AssignInput, api.Assigned]{"on": api.Enable, "off": api.Disable}[to], all)
		if len(assigned.Exceptions) > 0 {
			message = describeExceptions(id, to, assigned.Exceptions)
			v.warnings = nil // they repeat this for the command line, and the grid shows which sandboxes are behind
		}
	default:
		call(v, map[string]*api.Route[api.OwnAssignInput, api.Assigned]{"on": api.EnableOwn, "off": api.DisableOwn}[to], own)
	}
	v.done(v.back(), notice{Text: message, Button: "Undo", Action: v.Base + "assign", Fields: map[string]string{"set": strings.Join([]string{agent, id, was, to}, " ")}})
}

type agentsPage struct {
	Agents    []store.Agent
	Sandboxes map[string]*delivery.Status
	Query     string
	Pager     pager
	// Typed is an ID that was refused.
	Typed, Problem string
}

func agents(v *visit) { v.showAgents(agentsPage{}) }

func (v *visit) showAgents(p agentsPage) {
	if p.Sandboxes, p.Query = v.sandboxes(), v.r.FormValue("q"); v.Admin {
		p.Agents = call(v, api.ListAgents, api.Paging{})
	} else {
		p.Agents = []store.Agent{call(v, api.GetAgent, v.scope())}
	}
	p.Agents = slices.DeleteFunc(p.Agents, func(a store.Agent) bool { return !strings.Contains(a.ID, strings.ToLower(strings.TrimSpace(p.Query))) })
	p.Agents, p.Pager = paged(v, pageSize, p.Agents)
	show(v, "agents", "fleet", "Agents", p)
}

func addAgent(v *visit) {
	id := strings.TrimSpace(v.r.PostFormValue("id"))
	added, err := try(v, api.PutAgent, api.PutAgentInput{Scoped: api.Scoped{Agent: id}, Only: "create"})
	if err != nil {
		v.showAgents(agentsPage{Typed: id, Problem: v.explain(err)})
		return
	}
	v.done(baseOf(added.ID)+"settings", notice{Text: added.ID + " is added."})
}

func syncSandboxes(v *visit) {
	agent := v.r.PostFormValue("agent")
	result := call(v, api.Sync, api.SyncInput{Body: &api.SyncRequest{Agent: agent}})
	v.done(v.back(), syncNotice(agent, result.Sandboxes))
}

// syncNotice says how the check of one agent's sandbox ended.
func syncNotice(agent string, checked []delivery.Status) notice {
	if len(checked) == 0 {
		return notice{Text: agent + " has no sandbox, so nothing was synced."}
	}

	status := checked[0]
	subject := "The sandbox of " + agent
	switch {
	case !status.Pending:
		const format = "%s was checked, and has its %s as registered. No new version was read from any source."
		return notice{Text: fmt.Sprintf(format, subject, text.Count(status.Skills, "skill"))}
	case status.Error != "":
		return notice{Text: subject + " could not be synced: " + status.Error, Failed: true}
	case status.Backend == delivery.Pull:
		return notice{Text: subject + " is not synced yet. It is checked the next time that it pulls its skills."}
	case status.State == "paused" || status.State == "cold":
		return notice{Text: subject + " is not running, so it is not synced yet. It is checked when it runs again."}
	}
	return notice{Text: subject + " is not synced yet. Reload this page to see how the sync ends."}
}

// describeExceptions names the agents that a change for all agents did not reach.
func describeExceptions(skill, state string, agents []string) string {
	opposite := "on"
	if state == "on" {
		opposite = "off"
	}
	const format = "%s is %s for all agents, with %s. An agent's own assignment wins, so it is still %s for: %s."
	return fmt.Sprintf(format, skill, state, text.Count(len(agents), "exception"), opposite, strings.Join(agents, ", "))
}

type commonsPage struct {
	Skills []*curator.Skill
	Path   string
	Scope  string
	Pager  pager
}

func commons(v *visit) {
	status := call(v, api.GetCurator, api.ShelfInput{Scoped: v.scope(), Tier: string(catalog.Commons)})
	p := commonsPage{Path: status.Path, Scope: call(v, api.GetStatus, struct{}{}).Skills.Scope}
	p.Skills, p.Pager = paged(v, pageSize, slices.DeleteFunc(status.Skills, func(s *curator.Skill) bool { return s.State == curator.Archived }))
	show(v, "commons", "fleet", "Commons", p)
}
