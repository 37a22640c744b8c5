package console

import (
	"net/url"
	"strings"

	"github.com/knack/knack/internal/api"
)

const (
	// mostListedAgents is how many agents the sidebar offers in a list. With more, it has a search instead.
	mostListedAgents = 30
	mostSuggestions  = 10
)

// A switcher is the sidebar's choice of agent.
type switcher struct {
	Agents   []string
	IsSearch bool
}

// loadSwitcher offers no other agent if it cannot read them.
func (r *request) loadSwitcher() switcher {
	if !r.Admin {
		return switcher{}
	}
	in := api.AgentsInput{Paging: api.Paging{Limit: mostListedAgents}}
	agents, pager, err := callPage(r, api.ListAgentIDs, in, in.Paging)
	if err != nil {
		return switcher{}
	}
	if pager.Total > mostListedAgents {
		return switcher{IsSearch: true}
	}
	return switcher{Agents: agents}
}

// findAgent goes to the agent that the sidebar's search means, or else to the list of those that it may mean.
func findAgent(r *request) error {
	typed := strings.ToLower(strings.TrimSpace(r.param("agent")))
	matching, err := call(r, api.ListAgentIDs, api.AgentsInput{AgentFilter: api.AgentFilter{Query: typed}})
	if err != nil {
		return err
	}

	for _, id := range matching {
		if id == typed || len(matching) == 1 {
			return r.redirect(Path + "?" + url.Values{"agent": {id}, "section": {r.param("section")}}.Encode())
		}
	}
	return r.redirect(r.Base + "fleet/agents?q=" + url.QueryEscape(typed))
}

// suggestAgents answers a script with the options for a field that takes an agent's ID.
func suggestAgents(r *request) error {
	in := api.AgentsInput{Paging: api.Paging{Limit: mostSuggestions}, AgentFilter: api.AgentFilter{Query: r.param("q")}}
	ids, err := call(r, api.ListAgentIDs, in)
	if err != nil {
		return err
	}
	return render(r, "agents", "suggestions", suggestionsOf(ids))
}

// A suggestion is one option of a field. A browser shows it only if its value or its label has the typed text.
type suggestion struct{ Value, Label string }

func suggestionsOf(ids []string) []suggestion {
	suggestions := make([]suggestion, len(ids))
	for i, id := range ids {
		suggestions[i].Value = id
	}
	return suggestions
}

// suggestSkills is suggestAgents for a registered skill's ID.
func suggestSkills(r *request) error {
	in := api.FleetSkillsInput{Paging: api.Paging{Limit: mostSuggestions}, Query: r.param("q")}
	skills, err := call(r, api.ListFleetSkills, in)
	if err != nil {
		return err
	}

	suggestions := make([]suggestion, len(skills))
	for i, s := range skills {
		suggestions[i] = suggestion{Value: s.ID, Label: s.Name}
	}
	return render(r, "agents", "suggestions", suggestions)
}
