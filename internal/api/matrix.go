package api

import (
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

// A MatrixInput chooses some skills and some agents.
type MatrixInput struct {
	Paging             // of the skills
	Query       string `query:"q" doc:"Words in a skill's ID or name."`
	AgentQuery  string `query:"agents" doc:"Part of an agent's ID."`
	AgentOffset int    `query:"agentOffset" minimum:"0"`
	AgentLimit  int    `query:"agentLimit" minimum:"0"`
}

// A Matrix is a table with a row for each registered skill, and a column for each agent.
type Matrix struct {
	Agents      []string    `json:"agents" doc:"The columns. The first is *, for all agents."`
	Skills      []MatrixRow `json:"skills"`
	TotalAgents int         `json:"totalAgents"`
	TotalSkills int         `json:"totalSkills"`
}

// A MatrixRow is one skill of a [Matrix], with a cell for each agent.
type MatrixRow struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	BuiltIn     bool   `json:"builtIn"`
	Cells       []Cell `json:"cells"`
}

// A Cell says whether an agent has a skill, and whether the agent has an assignment of its own for the skill.
type Cell struct {
	Enabled bool `json:"enabled"`
	Own     bool `json:"own"`
	Locked  bool `json:"locked,omitempty" doc:"An admin has turned the skill off, so an owner cannot turn it on."`
}

// GetMatrix returns which agents have which registered skills. An owner sees only their agent, and only the skills
// that bear on that agent.
var GetMatrix = define(&Route[MatrixInput, Matrix]{
	ID:      "get-matrix",
	Method:  "GET",
	Path:    "/api/assignments",
	Role:    Owner,
	Summary: "Get which agents have which registered skills, and by which assignment",
	Handle:  getMatrix,
})

func getMatrix(ctx context.Context, c *Call, in *MatrixInput) (Matrix, error) {
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return Matrix{}, err
	}

	agents := []string{c.Agent}
	if c.Caller.Role == Admin {
		agents = fleet.AgentIDs(state)
	}
	wantedAgent := strings.ToLower(strings.TrimSpace(in.AgentQuery))
	agents = slices.DeleteFunc(agents, func(id string) bool { return !strings.Contains(id, wantedAgent) })
	columns, _ := Cut(Paging{Offset: in.AgentOffset, Limit: in.AgentLimit}, agents)

	skills := slices.DeleteFunc(fleet.Search(state, in.Query), func(r *registry.Row) bool {
		visible := c.Caller.Role == Admin || r.BuiltIn() || cellOf(state, c.Agent, r) != Cell{}
		return !visible
	})
	rows, err := page(c, in.Paging, skills, func(r *registry.Row) string { return r.Path })
	if err != nil {
		return Matrix{}, err
	}

	matrix := Matrix{
		Agents:      append([]string{store.Everyone}, columns...),
		Skills:      []MatrixRow{},
		TotalAgents: len(agents),
		TotalSkills: len(skills),
	}
	for _, r := range rows {
		row := MatrixRow{ID: r.Path, Description: r.Entry.Description, BuiltIn: r.BuiltIn()}
		for _, agent := range matrix.Agents {
			row.Cells = append(row.Cells, cellOf(state, agent, r))
		}
		matrix.Skills = append(matrix.Skills, row)
	}
	if c.Caller.Role == Admin {
		return matrix, nil
	}
	return matrix, c.markLocked(ctx, matrix)
}

// markLocked marks the cells of an owner's matrix that only an admin can turn on.
func (c *Call) markLocked(ctx context.Context, matrix Matrix) error {
	column := slices.Index(matrix.Agents, c.Agent)
	if column < 0 {
		return nil
	}
	isForbidden, err := c.forbiddenSkills(ctx)
	if err != nil {
		return err
	}

	for _, row := range matrix.Skills {
		cell := &row.Cells[column]
		cell.Locked = !cell.Enabled && isForbidden(row.ID)
	}
	return nil
}

func (c *Call) assignmentsBySkill(ctx context.Context, agent string) (map[string]*store.Assignment, error) {
	db, err := c.App.Peek(ctx)
	if err != nil {
		return nil, err
	}
	assignments, err := db.Assignments(ctx, agent, "")
	if err != nil {
		return nil, err
	}

	bySkill := map[string]*store.Assignment{}
	for _, assignment := range assignments {
		bySkill[assignment.Skill] = &assignment
	}
	return bySkill, nil
}

func cellOf(state *registry.State, agent string, row *registry.Row) Cell {
	selection := state.Selection(agent, row.BuiltIn())
	cell := Cell{Enabled: selection.Has(row.Path)}
	if selection.Own != nil {
		_, cell.Own = selection.Own.Enabled[row.Path]
	}
	return cell
}
