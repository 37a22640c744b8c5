package console

import (
	"fmt"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

const (
	skillsPerMatrix = 25
	agentsPerMatrix = 6
)

// The states of an assignment. An agent that follows has no assignment of its own.
const (
	stateOn     = "on"
	stateOff    = "off"
	stateFollow = "follow"
)

// An assignment is the change that one button of the matrix asks for.
type assignment struct {
	Agent string
	Skill string
	To    string
	From  string // for undoing it
}

// String returns the assignment as a button's value.
func (a assignment) String() string {
	return strings.Join([]string{a.Agent, a.Skill, a.To, a.From}, " ")
}

func parseAssignment(value string) (assignment, error) {
	parts := strings.Fields(value)
	if len(parts) != 4 || parts[2] != stateOn && parts[2] != stateOff && parts[2] != stateFollow {
		return assignment{}, fault.Invalidf("the form is damaged; reload the page, and try again")
	}
	return assignment{Agent: parts[0], Skill: parts[1], To: parts[2], From: parts[3]}, nil
}

func (a assignment) reversed() assignment {
	return assignment{Agent: a.Agent, Skill: a.Skill, To: a.From, From: a.To}
}

type matrixPage struct {
	Query       string
	AgentQuery  string
	Agents      []string // the columns after the one for all agents
	Rows        []matrixRow
	Sandboxes   map[string]*delivery.Status
	RowPager    pager
	ColumnPager pager
}

type matrixRow struct {
	api.MatrixRow
	Switches []matrixSwitch
}

// A matrixSwitch is one cell of the matrix, with the values of its buttons.
type matrixSwitch struct {
	api.Cell
	ID       string
	Label    string
	Toggle   string
	Reset    string // "" if there is no exception that the person can drop
	Disabled bool
}

func showMatrix(r *request) error {
	rows := r.paging("page", skillsPerMatrix)
	columns := r.paging("across", agentsPerMatrix)
	in := api.MatrixInput{
		Paging:      rows,
		Query:       r.param("q"),
		AgentQuery:  r.param("agents"),
		AgentOffset: columns.Offset,
		AgentLimit:  columns.Limit,
	}

	matrix, rowPager, err := callPage(r, api.GetMatrix, in, rows)
	if err != nil {
		return err
	}
	sandboxes, err := r.sandboxes()
	if err != nil {
		return err
	}

	p := matrixPage{
		Query:       in.Query,
		AgentQuery:  in.AgentQuery,
		Agents:      matrix.Agents[1:],
		Sandboxes:   sandboxes,
		RowPager:    rowPager,
		ColumnPager: r.pager("across", columns, matrix.TotalAgents),
	}
	for _, skill := range matrix.Skills {
		row := matrixRow{MatrixRow: skill}
		for i, cell := range skill.Cells {
			row.Switches = append(row.Switches, newMatrixSwitch(skill.ID, matrix.Agents[i], cell, r.Admin))
		}
		p.Rows = append(p.Rows, row)
	}
	return show(r, view{Template: "matrix", Title: "Assignments", Section: sectionFleet, FleetTab: tabAssignments}, p)
}

func newMatrixSwitch(skill, agent string, cell api.Cell, admin bool) matrixSwitch {
	change := assignment{Agent: agent, Skill: skill, From: stateOff, To: stateOn}
	if cell.Enabled {
		change = change.reversed()
	}
	if !cell.Own {
		change.From = stateFollow
	}

	forAll := agent == store.Everyone
	s := matrixSwitch{
		Cell:     cell,
		ID:       skill + ":" + agent,
		Label:    skill + " for " + agentLabel(agent),
		Toggle:   change.String(),
		Disabled: cell.Locked || forAll && !admin,
	}
	if cell.Own && !cell.Locked && !forAll {
		change.To = stateFollow
		s.Reset = change.String()
	}
	return s
}

func agentLabel(agent string) string {
	if agent == store.Everyone {
		return "all agents"
	}
	return agent
}

// submitMatrix changes an assignment, or deletes a registered skill.
func submitMatrix(r *request) (outcome, error) {
	if id := r.field("delete"); id != "" {
		if _, err := call(r, api.DeleteSkill, api.SkillInput{ID: id}); err != nil {
			return outcome{}, err
		}
		return r.done(notice{Text: id + " has left the registry. History can undo that."}), nil
	}

	change, err := parseAssignment(r.field("set"))
	if err != nil {
		return outcome{}, err
	}
	assigned, err := r.assign(change)
	if err != nil {
		return outcome{}, err
	}
	if len(assigned.Exceptions) > 0 {
		// The warnings repeat the exceptions for the command line, and the matrix shows which sandboxes are behind.
		r.warnings = nil
	}

	return r.done(notice{
		Text:   change.describe(assigned.Exceptions),
		Button: "Undo",
		Action: r.Base + "assign",
		Fields: map[string]string{"set": change.reversed().String()},
	}), nil
}

func (r *request) assign(change assignment) (api.Assigned, error) {
	if change.Agent == store.Everyone {
		skill := api.SkillInput{ID: change.Skill}
		switch change.To {
		case stateOn:
			return call(r, api.Enable, api.AssignInput{SkillInput: skill})
		case stateOff:
			return call(r, api.Disable, api.AssignInput{SkillInput: skill})
		}
		return call(r, api.Unassign, skill)
	}

	own := api.OwnAssignInput{Scoped: api.Scoped{Agent: change.Agent}, ID: change.Skill}
	switch change.To {
	case stateOn:
		return call(r, api.EnableOwn, own)
	case stateOff:
		return call(r, api.DisableOwn, own)
	}
	return call(r, api.UnassignOwn, own)
}

// describe says what the change has led to. The exceptions are the agents that a change for all did not reach.
func (a assignment) describe(exceptions []string) string {
	switch {
	case a.To == stateFollow && a.Agent == store.Everyone:
		return a.Skill + " has no assignment for all agents."
	case a.To == stateFollow:
		return fmt.Sprintf("For %s, %s follows all agents again.", a.Skill, a.Agent)
	case len(exceptions) == 0:
		return fmt.Sprintf("%s is %s for %s.", a.Skill, a.To, agentLabel(a.Agent))
	}

	opposite := stateOn
	if a.To == stateOn {
		opposite = stateOff
	}
	return fmt.Sprintf("%s is %s for all agents, with %s. An agent's own assignment wins, so it is still %s for: %s.",
		a.Skill, a.To, text.Count(len(exceptions), "exception"), opposite, strings.Join(exceptions, ", "))
}
