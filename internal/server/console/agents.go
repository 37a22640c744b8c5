package console

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

func fleetRoutes() routes {
	return routes{
		pages: map[string]handler{
			"fleet":        showMatrix,
			"fleet/agents": showAgents,
		},
		forms: map[string]action{
			"assign":       submitMatrix,
			"fleet/agents": addAgent,
			"sync":         syncSandbox,
		},
	}
}

type agentsPage struct {
	Agents []agentRow
	Query  string
	Pager  pager
}

type agentRow struct {
	ID      string
	Learns  bool
	Sandbox *delivery.Status // nil if the agent has none
}

func showAgents(r *request) error {
	sandboxes, err := r.sandboxes()
	if err != nil {
		return err
	}
	agents, err := r.agents()
	if err != nil {
		return err
	}

	p := agentsPage{Query: r.param("q")}
	wanted := strings.ToLower(strings.TrimSpace(p.Query))
	var rows []agentRow
	for _, agent := range agents {
		if strings.Contains(agent.ID, wanted) {
			rows = append(rows, agentRow{ID: agent.ID, Learns: agent.SkillLearning, Sandbox: sandboxes[agent.ID]})
		}
	}

	p.Agents, p.Pager = paginate(r, pageSize, rows)
	return show(r, view{Template: "agents", Title: "Agents", Section: sectionFleet, FleetTab: tabAgents}, p)
}

// agents returns every agent for an admin, and for an owner that owner's agent.
func (r *request) agents() ([]store.Agent, error) {
	if r.Admin {
		return call(r, api.ListAgents, api.Paging{})
	}

	own, err := call(r, api.GetAgent, r.scope())
	if err != nil {
		return nil, err
	}
	return []store.Agent{own}, nil
}

// sandboxes returns the sandboxes that the person may see, by agent.
func (r *request) sandboxes() (map[string]*delivery.Status, error) {
	byAgent := map[string]*delivery.Status{}

	if r.Admin {
		all, err := call(r, api.ListSandboxes, api.Paging{})
		if err != nil {
			return nil, err
		}
		for _, status := range all {
			byAgent[status.Agent] = &status
		}
		return byAgent, nil
	}

	own, err := call(r, api.GetSandbox, r.scope())
	if err == nil {
		byAgent[own.Agent] = &own
	} else if api.ErrorOf(err).Status >= http.StatusInternalServerError {
		return nil, err // any other error says that the agent has no sandbox
	}
	return byAgent, nil
}

func addAgent(r *request) (outcome, error) {
	id := r.trimmedField("id")
	added, err := call(r, api.PutAgent, api.PutAgentInput{Scoped: api.Scoped{Agent: id}, Only: "create"})
	if err != nil {
		return outcome{}, err
	}
	return outcome{To: agentBase(added.ID) + "settings", Notice: notice{Text: added.ID + " is added."}}, nil
}

// syncSandbox checks and repairs one agent's sandbox.
func syncSandbox(r *request) (outcome, error) {
	// Without an agent, the route would read every skill's source and ship it to all agents.
	agent := r.field("agent")
	if agent == "" {
		agent = r.Agent
	}

	result, err := call(r, api.Sync, api.SyncInput{Body: &api.SyncRequest{Agent: agent}})
	if err != nil {
		return outcome{}, err
	}
	return r.done(syncNotice(agent, result.Sandboxes)), nil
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
