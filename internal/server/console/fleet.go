package console

import (
	"net/url"

	"github.com/knack/knack/internal/api"
)

func fleetRoutes() routes {
	return routes{
		pages: map[string]handler{
			"fleet":                   showFleet,
			"fleet/skills/{id}":       showRegistered,
			"fleet/overview":          showOverview,
			"fleet/agents":            showAgents,
			"fleet/agent":             showAgent,
			"fleet/groups":            showGroups,
			"fleet/find":              findAgent,
			"fleet/suggestions/agent": suggestAgents,
			"fleet/suggestions/skill": suggestSkills,
		},
		forms: map[string]action{
			"assign":                     submitAssignment,
			"fleet/apply":                applySource,
			"fleet/assign":               assignInBulk,
			"fleet/skills/{id}/delete":   deleteRegistered,
			"fleet/skills/{id}/rollback": rollBackRegistered,
			"fleet/skills/{id}/recall":   recallRegistered,
			"fleet/skills/{id}/lift":     liftRecall,
			"fleet/agents":               addAgent,
			"fleet/agents/{id}/remove":   removeAgent,
			"groups":                     setGroups,
			"sync":                       syncSandbox,
		},
	}
}

// RegisteredURL returns the address of a registered skill's page.
func (f frame) RegisteredURL(id string) string { return f.Base + "fleet/skills/" + url.PathEscape(id) }

// AgentURL returns the address of an agent's page in the fleet.
func (frame) AgentURL(id string) string { return agentBase(id) + "fleet/agent" }

type fleetPage struct {
	Query  string
	Skills []fleetRow
	Pager  pager

	Overview overview
}

type fleetRow struct {
	api.FleetSkill
	Who string
}

// showFleet lists the registered skills. An owner's fleet is that owner's agent.
func showFleet(r *request) error {
	if !r.Admin {
		return showAgent(r)
	}

	in := api.FleetSkillsInput{Paging: r.paging("page", pageSize), Query: r.param("q")}
	skills, pager, err := callPage(r, api.ListFleetSkills, in, in.Paging)
	if err != nil {
		return err
	}

	p := fleetPage{Query: in.Query, Pager: pager, Overview: r.overview(nil)}
	for _, s := range skills {
		p.Skills = append(p.Skills, fleetRow{FleetSkill: s, Who: describeReach(s.Reach)})
	}
	return show(r, view{Template: "fleet", Title: "Fleet", Section: sectionFleet, FleetTab: tabSkills}, p)
}
