package console

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/text"
)

// An agentPage shows one agent's registered skills, and its sandbox.
type agentPage struct {
	Query     string
	Held      string
	Groups    string // with commas between them
	Skills    []heldRow
	Pager     pager
	Sandbox   *delivery.Status // nil if the agent has none
	IsFolder  bool             // the sandbox is a folder on a gateway's machine
	RemoveURL string           // "" if the person cannot remove the agent
}

type heldRow struct {
	api.HeldSkill
	Why     string
	Choices choices
}

func showAgent(r *request) error {
	in := api.HoldingsInput{
		ScopedList: api.ScopedList{Scoped: r.scope(), Paging: r.paging("page", pageSize)},
		Query:      r.param("q"),
		Held:       r.param("held"),
	}
	skills, pager, err := callPage(r, api.ListHoldings, in, in.Paging)
	if err != nil {
		return err
	}

	p := agentPage{Query: in.Query, Held: in.Held, Pager: pager}
	for _, s := range skills {
		row := heldRow{HeldSkill: s, Why: describeHolding(s.Holding), Choices: choicesFor(r.Agent, s.ID, s.Holding)}
		p.Skills = append(p.Skills, row)
	}
	if r.Admin && r.Agent != catalog.DefaultAgent {
		p.RemoveURL = agentBase(catalog.DefaultAgent) + "fleet/agents/" + r.Agent + "/remove"
	}

	settings, err := call(r, api.GetAgent, r.scope())
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return err
	}
	p.Groups = strings.Join(settings.Groups, ", ")

	sandbox, err := call(r, api.GetSandbox, r.scope())
	if err == nil {
		p.Sandbox = &sandbox
		p.IsFolder = delivery.IsLocal(sandbox.Backend)
	} else if !hasStatus(err, http.StatusNotFound) {
		return err
	}
	return show(r, view{Template: "agent", Title: r.Agent, Section: sectionFleet}, p)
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
