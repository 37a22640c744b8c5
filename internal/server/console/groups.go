package console

import (
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
)

type groupsPage struct {
	Groups []fleet.AgentGroup
	Pager  pager
}

func showGroups(r *request) error {
	paging := r.paging("page", pageSize)
	groups, pager, err := callPage(r, api.ListGroups, paging, paging)
	if err != nil {
		return err
	}
	v := view{Template: "groups", Title: "Groups", Section: sectionFleet, FleetTab: tabGroups}
	return show(r, v, groupsPage{Groups: groups, Pager: pager})
}

// A groupRow is a group, with the buttons for its assignment of one skill.
type groupRow struct {
	fleet.AgentGroup
	Choices choices
}

func (p *registeredPage) loadGroups(r *request) error {
	paging := r.paging("page", pageSize)
	groups, pager, err := callPage(r, api.ListGroups, paging, paging)
	if err != nil {
		return err
	}

	p.Pager = pager
	for _, group := range groups {
		assignee := store.ForGroup(group.Name)
		buttons := choicesFor(assignee, p.ID, api.Holding{Own: group.ChoiceFor(p.ID)})
		buttons.Label = p.ID + " for " + gate.Assignee(assignee)
		p.Groups = append(p.Groups, groupRow{AgentGroup: group, Choices: buttons})
	}
	return nil
}

// setGroups replaces an agent's groups, if they still are as the page showed them.
func setGroups(r *request) (outcome, error) {
	groups := splitGroups(r.field("groups"))
	settings := &api.Settings{Groups: &groups}
	settings.Expect = &api.Expected{Groups: new(splitGroups(r.field("was")))}

	changed, err := call(r, api.PutAgent, api.PutAgentInput{Scoped: r.scope(), Body: settings})
	if err != nil {
		return outcome{}, rewordAssignmentError(err)
	}
	said := changed.ID + " is in no group."
	if len(changed.Groups) > 0 {
		said = changed.ID + " is in " + api.NameGroups(changed.Groups) + "."
	}
	return r.done(r.undoable(said, changed.History)), nil
}

// splitGroups reads names with commas or spaces between them.
func splitGroups(typed string) []string { return strings.Fields(strings.ReplaceAll(typed, ",", " ")) }
