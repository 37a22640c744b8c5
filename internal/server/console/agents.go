package console

import (
	"net/http"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// An agentList is one page of the agents that match a filter.
type agentList struct {
	Filter api.AgentFilter
	Groups []fleet.AgentGroup // to filter by
	Rows   []agentRow
	Pager  pager
}

type agentRow struct {
	api.FleetAgent
	IsTicked bool // in a form that was refused

	// These are about the skill that the filter names, if it names one.
	Why     string
	Choices choices
}

// agentFilter reads a filter from the address, or from a form.
func (r *request) agentFilter() api.AgentFilter {
	return api.AgentFilter{
		Query:   r.param("q"),
		Group:   r.param("group"),
		Sandbox: delivery.Health(r.param("sandbox")),
		Skill:   r.param("about"),
		Held:    r.param("held"),
	}
}

func (r *request) listAgents(filter api.AgentFilter) (agentList, error) {
	in := api.AgentsInput{Paging: r.paging("page", pageSize), AgentFilter: filter}
	agents, pager, err := callPage(r, api.ListFleetAgents, in, in.Paging)
	if err != nil {
		return agentList{}, err
	}

	groups, err := call(r, api.ListGroups, api.Paging{})
	if err != nil {
		return agentList{}, err
	}

	list := agentList{Filter: filter, Groups: groups, Pager: pager}
	for _, agent := range agents {
		row := agentRow{FleetAgent: agent, IsTicked: slices.Contains(r.Typed[tickedField], agent.ID)}
		if agent.Holding != nil {
			row.Why = describeHolding(*agent.Holding)
			row.Choices = choicesFor(agent.ID, filter.Skill, *agent.Holding)
		}
		list.Rows = append(list.Rows, row)
	}
	return list, nil
}

type agentsPage struct {
	agentList
	Overview overview
}

// showAgents lists the agents. An owner has only one.
func showAgents(r *request) error {
	if !r.Admin {
		return showAgent(r)
	}

	list, err := r.listAgents(r.agentFilter())
	if err != nil {
		return err
	}
	p := agentsPage{agentList: list, Overview: r.overview(nil)}
	return show(r, view{Template: "agents", Title: "Agents", Section: sectionFleet, FleetTab: tabAgents}, p)
}

func addAgent(r *request) (outcome, error) {
	id := r.trimmedField("id")
	added, err := call(r, api.PutAgent, api.PutAgentInput{Scoped: api.Scoped{Agent: id}, Only: "create"})
	if hasStatus(err, http.StatusConflict) {
		return outcome{}, fault.Conflictf("there is an agent %s already; choose another ID", id)
	}
	if err != nil {
		return outcome{}, err
	}
	return outcome{To: agentBase(added.ID) + "settings", Notice: notice{Text: added.ID + " is added."}}, nil
}

// removeAgent is posted below the default agent's address, which is still there afterwards.
func removeAgent(r *request) (outcome, error) {
	agent := api.Scoped{Agent: r.req.PathValue("id")}
	agents := agentBase(catalog.DefaultAgent) + "fleet/agents"

	removal, err := call(r, api.PreviewRemoval, agent)
	if hasStatus(err, http.StatusNotFound) {
		return outcome{To: agents, Notice: notice{Text: "There is no such agent to remove.", Failed: true}}, nil
	}
	if err != nil {
		return outcome{}, err
	}
	if q := askToRemove(agent.Agent, removal); !r.agreed(q) {
		return r.ask(q)
	}

	if _, err := call(r, api.DeleteAgent, agent); err != nil {
		return outcome{}, err
	}
	return outcome{To: agents, Notice: notice{Text: agent.Agent + " is removed."}}, nil
}

func askToRemove(agent string, removal api.Removal) question {
	kept := "Its own skills and their history are kept, and come back if you add an agent with this ID."
	if removal.HasSandbox {
		kept += " The files in its sandbox stay as they are, and are no longer synced."
	}

	return question{
		Title: "Remove the agent " + agent + "?",
		Text: []string{
			"Its settings, tokens, assignments and recorded turns go, and so do its owner's reviews. " +
				"Whatever uses its tokens stops working at once. Tokens and turns cannot be brought back.",
			kept,
		},
		Facts: state{
			{Label: "Tokens that stop working", Value: text.Number(removal.Tokens)},
			{Label: "Assignments that go", Value: text.Number(removal.Assignments)},
			{Label: "Recorded turns that go", Value: text.Number(removal.Turns)},
			{Label: "Own skills that are kept", Value: text.Number(removal.OwnSkills)},
		},
		Button: "Remove agent",
	}
}
