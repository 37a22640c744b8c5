package console

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// tickedField has the ID of each agent that is ticked in a list.
const tickedField = "ticked"

const mostNamedAgents = 5

// assignmentStates are the values of a form, and what each sets an agent's own assignment to.
var assignmentStates = map[string]gate.AssignmentState{
	"on":     gate.Enabled,
	"off":    gate.Disabled,
	"follow": gate.Unassigned,
}

// The choices are the buttons that set one assignment.
type choices struct {
	Label    string
	Buttons  []choice
	Disabled bool
}

type choice struct {
	ID       string
	Text     string
	Value    string // the agent, the skill, the state to set, and the state that the page shows
	IsChosen bool
}

func newChoice(agent, skill, label string, stored store.Choice) choice {
	to := strings.ToLower(label)
	from := cmp.Or(string(stored), "follow")
	return choice{
		ID:       strings.Join([]string{skill, agent, to}, ":"),
		Text:     label,
		Value:    strings.Join([]string{agent, skill, to, from}, " "),
		IsChosen: to == from,
	}
}

func choicesFor(agent, skill string, holding api.Holding) choices {
	c := choices{Label: skill + " for " + agent, Disabled: holding.Locked}
	for _, label := range []string{"On", "Off", "Follow"} {
		c.Buttons = append(c.Buttons, newChoice(agent, skill, label, holding.Own))
	}
	return c
}

// choicesForAll has no button to follow, and shows a skill without an assignment as its default leaves it.
func choicesForAll(s api.FleetSkill) choices {
	on := newChoice(store.Everyone, s.ID, "On", s.ForAll)
	off := newChoice(store.Everyone, s.ID, "Off", s.ForAll)
	on.IsChosen = s.ByDefault
	off.IsChosen = !s.ByDefault
	return choices{Label: s.ID + " for all agents", Buttons: []choice{on, off}}
}

// parseChoice reads the value of a choice.
func parseChoice(value string) (api.AssignManyRequest, error) {
	parts := strings.Fields(value)
	if len(parts) != 4 {
		return api.AssignManyRequest{}, errDamagedForm
	}

	req := api.AssignManyRequest{
		Agents: parts[:1],
		Skill:  parts[1],
		To:     assignmentStates[parts[2]],
		Expect: assignmentStates[parts[3]],
	}
	if group, isGroup := store.GroupOf(parts[0]); isGroup {
		req.Agents = nil
		req.Groups = []string{group}
	}
	if req.To == "" || req.Expect == "" {
		return api.AssignManyRequest{}, errDamagedForm
	}
	return req, nil
}

// submitAssignment changes one assignment, if it still is as the page showed it.
func submitAssignment(r *request) (outcome, error) {
	req, err := parseChoice(r.field("set"))
	if err != nil {
		return outcome{}, err
	}
	return r.assign(req)
}

// assignInBulk changes a skill's assignment for the agents that are ticked, for all that match the list's filter,
// or for the group that the filter names.
func assignInBulk(r *request) (outcome, error) {
	req := api.AssignManyRequest{
		Skill:  r.trimmedField("skill"),
		Agents: r.req.PostForm[tickedField],
		To:     assignmentStates[r.field("to")],
	}
	if req.To == "" {
		return outcome{}, errDamagedForm
	}
	if _, err := call(r, api.GetSkill, api.SkillInput{ID: req.Skill}); err != nil {
		return outcome{}, rewordAssignmentError(err)
	}

	if r.field("whom") == "group" {
		req.Agents = nil
		req.Groups = []string{r.field("group")}
		return r.assign(req)
	}
	if r.field("whom") != "matching" {
		if len(req.Agents) == 0 {
			return outcome{}, fault.Invalidf("no agent is ticked; tick some, or choose all in the list")
		}
		return r.assign(req)
	}

	// The page showed only some of these agents, and they may have changed since.
	matching, err := call(r, api.ListAgentIDs, api.AgentsInput{AgentFilter: r.agentFilter()})
	if err != nil {
		return outcome{}, err
	}
	if len(matching) == 0 {
		return outcome{}, fault.Conflictf("no agent is in this list any more, so nothing was changed")
	}
	req.Agents = matching
	if q := askToAssign(req); !r.agreed(q) {
		return r.ask(q)
	}
	return r.assign(req)
}

func askToAssign(req api.AssignManyRequest) question {
	const mostNamed = 20

	agents := text.Count(len(req.Agents), "agent")
	q := question{
		Title: fmt.Sprintf("Turn %s %s for %s?", req.Skill, req.To, agents),
		Text:  []string{"This is one change, which you can undo. Agents that are added later are not affected."},
		Facts: state{
			{Label: "How many", Value: agents},
			{Label: "Which", Value: text.ShortList(req.Agents, mostNamed)},
		},
		Button: "Assign",
	}
	if req.To == gate.Unassigned {
		q.Title = fmt.Sprintf("For %s, have %s follow all agents?", req.Skill, agents)
	}
	if len(req.Agents) > mostNamed {
		sum := sha256.Sum256([]byte(strings.Join(req.Agents, " ")))
		q.Facts = append(q.Facts, fact{Label: "Checksum of the list", Value: fmt.Sprintf("%x", sum[:6])})
	}
	return q
}

func (r *request) assign(req api.AssignManyRequest) (outcome, error) {
	assigned, err := call(r, api.AssignMany, api.AssignManyInput{Body: req})
	if err != nil {
		return outcome{}, rewordAssignmentError(err)
	}
	return r.done(r.undoable(describeAssigned(req, assigned), assigned.History)), nil
}

// rewordAssignmentError puts an error in the terms of a page.
func rewordAssignmentError(err error) error {
	if unknown, ok := errors.AsType[*fleet.UnknownError](err); ok {
		return api.Errorf(http.StatusNotFound, "no skill with the ID %.80q is registered", unknown.ID)
	}

	stale, ok := errors.AsType[*gate.StaleError](err)
	if !ok {
		return err
	}
	reworded := &staleError{}
	for _, d := range stale.Differences {
		reworded.differences = append(reworded.differences, difference{Label: d.Label, Shown: d.Expected, Now: d.Now})
	}
	return reworded
}

// describeAssigned says what an assignment has led to.
func describeAssigned(req api.AssignManyRequest, assigned api.AssignedMany) string {
	const namesakesStay = " An agent that has another skill of that name still loads that one."

	whom := text.ShortList(assigned.Assignees(), mostNamedAgents)
	isForAll := slices.Contains(assigned.Agents, store.Everyone)

	said := fmt.Sprintf("%s is %s for %s", req.Skill, req.To, whom)
	if req.To == gate.Unassigned {
		said = fmt.Sprintf("For %s, %s now follows what is set for all agents", whom, req.Skill)
		if len(assigned.Groups) == 0 {
			said += ", unless a group decides"
		}
	}

	if len(assigned.StillLoading) > 0 {
		if req.To == gate.Disabled {
			said = "The registered " + said
		}
		return said + ", but another skill of that name still loads for " +
			text.ShortList(assigned.StillLoading, mostNamedAgents) + "."
	}
	if len(assigned.Exceptions) > 0 {
		said += ", with " + text.Count(len(assigned.Exceptions), "exception") + ": " +
			text.ShortList(assigned.Exceptions, mostNamedAgents)
	}

	isUnchecked := isForAll || len(assigned.Groups) > 0 || len(assigned.Agents) > api.MostCheckedForNamesakes
	if req.To == gate.Disabled && isUnchecked {
		return said + "." + namesakesStay
	}
	return said + "."
}
