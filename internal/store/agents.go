package store

import "context"

// How an agent's writes are let through.
const (
	Ask  = "ask"
	Auto = "auto"
)

// An Agent is what an operator has set for one.
type Agent struct {
	ID            string   `json:"id"`
	Tools         []string `json:"tools"` // that are off unless named here
	SkillLearning bool     `json:"skillLearning"`
	Authoring     string   `json:"authoring"`
	RecordTurns   bool     `json:"recordTurns"`
}

// NewAgent returns an agent with nothing turned on.
func NewAgent(id string) Agent { return Agent{ID: id, Tools: []string{}, Authoring: Ask} }

// PutAgent creates an agent or replaces its settings.
func (s *Store) PutAgent(ctx context.Context, a Agent) error {
	return s.write(ctx, func(tx *transaction) {
		tx.exec(`INSERT INTO agents (id, skill_learning, authoring, record_turns) VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE
			SET skill_learning = excluded.skill_learning, authoring = excluded.authoring, record_turns = excluded.record_turns`,
			a.ID, a.SkillLearning, a.Authoring, a.RecordTurns)
		tx.exec(`DELETE FROM agent_tools WHERE agent = $1`, a.ID)
		for _, tool := range a.Tools {
			tx.exec(`INSERT INTO agent_tools (agent, tool) VALUES ($1, $2) ON CONFLICT DO NOTHING`, a.ID, tool)
		}
	})
}

// RemoveAgent forgets an agent's settings.
func (s *Store) RemoveAgent(ctx context.Context, id string) error {
	return s.write(ctx, func(tx *transaction) { tx.exec(`DELETE FROM agents WHERE id = $1`, id) })
}

// Agents returns them by ID: the one named, or for "" all.
func (s *Store) Agents(ctx context.Context, id string) ([]Agent, error) {
	type row struct {
		Agent
		tool string
	}
	found, err := rows(ctx, s, func(r *row) []any { return []any{&r.ID, &r.tool, &r.SkillLearning, &r.Authoring, &r.RecordTurns} },
		`SELECT a.id, COALESCE(t.tool, ''), a.skill_learning, a.authoring, a.record_turns
		FROM agents a LEFT JOIN agent_tools t ON t.agent = a.id WHERE $1 = '' OR a.id = $1 ORDER BY 1, 2`, id)
	agents := []Agent{}
	for _, r := range found {
		if r.Tools = []string{}; len(agents) == 0 || agents[len(agents)-1].ID != r.ID {
			agents = append(agents, r.Agent)
		}
		if last := &agents[len(agents)-1]; r.tool != "" {
			last.Tools = append(last.Tools, r.tool)
		}
	}
	return agents, err
}
