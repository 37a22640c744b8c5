package store

import (
	"context"
	"encoding/json"
)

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
	Sandbox       *Sandbox `json:"sandbox,omitempty"`
}

// A Sandbox is where an agent runs.
type Sandbox struct {
	Backend  string `json:"backend,omitempty" doc:"host, docker, e2b, daytona, tenki or pull; none removes the sandbox"`
	Home     string `json:"home,omitempty"`
	ID       string `json:"id,omitempty" doc:"The provider's."`
	Mount    string `json:"mount,omitempty" doc:"For docker: the path of home in the container."`
	Node     string `json:"node,omitempty" doc:"For host and docker: the gateway that has home. With replicas, by default the one that is asked."`
	User     string `json:"user,omitempty" doc:"For e2b: whom commands run as."`
	Dir      string `json:"dir,omitempty" doc:"The folder for skills below home, if not the setting sandbox.dir."`
	UserOnly *bool  `json:"userOnly,omitempty" doc:"Also deliver user-only skills, which the model can then read."`
}

// NewAgent returns an agent with nothing turned on.
func NewAgent(id string) Agent { return Agent{ID: id, Tools: []string{}, Authoring: Ask} }

// PutAgent creates an agent or replaces its settings.
func (s *Store) PutAgent(ctx context.Context, a Agent) error {
	_, err := s.ChangeAgent(ctx, a.ID, func(agent *Agent, _ bool) error {
		*agent = a
		return nil
	})
	return err
}

// ChangeAgent edits an agent's settings, or a new one's, with no rival in between.
func (s *Store) ChangeAgent(ctx context.Context, id string, edit func(agent *Agent, stored bool) error) (a Agent, err error) {
	err = s.write(ctx, func(tx *transaction) {
		var found []Agent
		if tx.revise(TopicAgents, id); tx.err == nil {
			found, tx.err = agentsIn(tx.watch, tx.tx, id)
		}
		if a = append(found, NewAgent(id))[0]; tx.err == nil {
			tx.err = edit(&a, len(found) > 0)
		}
		var sandbox []byte
		if a.Sandbox != nil {
			sandbox, _ = json.Marshal(a.Sandbox) // strings
		}
		tx.exec(`INSERT INTO agents (id, skill_learning, authoring, record_turns, sandbox) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE
			SET skill_learning = excluded.skill_learning, authoring = excluded.authoring, record_turns = excluded.record_turns, sandbox = excluded.sandbox`,
			a.ID, a.SkillLearning, a.Authoring, a.RecordTurns, string(sandbox))
		tx.exec(`DELETE FROM agent_tools WHERE agent = $1`, a.ID)
		for _, tool := range a.Tools {
			tx.exec(`INSERT INTO agent_tools (agent, tool) VALUES ($1, $2) ON CONFLICT DO NOTHING`, a.ID, tool)
		}
	})
	return a, err
}

// RemoveAgent forgets an agent's settings, tokens and assignments.
func (s *Store) RemoveAgent(ctx context.Context, id string) error {
	return s.write(ctx, func(tx *transaction) {
		tx.revise(TopicAgents, id)
		tx.revise(TopicAssignments, id)
		tx.revise(TopicTokens, "")
		tx.exec(`DELETE FROM agents WHERE id = $1`, id)
		tx.exec(`DELETE FROM tokens WHERE agent = $1`, id)
		tx.exec(`DELETE FROM assignments WHERE agent = $1`, id)
	})
}

// Agents returns them by ID: the one named, or for "" all.
func (s *Store) Agents(ctx context.Context, id string) ([]Agent, error) {
	w := s.watch(ctx)
	agents, err := agentsIn(w, s.db, id)
	return agents, w.end(err)
}

func agentsIn(w *watch, q querier, id string) ([]Agent, error) {
	type row struct {
		Agent
		tool, sandbox string
	}
	found, err := rowsIn(w, q, func(r *row) []any {
		return []any{&r.ID, &r.tool, &r.SkillLearning, &r.Authoring, &r.RecordTurns, &r.sandbox}
	},
		`SELECT a.id, COALESCE(t.tool, ''), a.skill_learning, a.authoring, a.record_turns, a.sandbox
		FROM agents a LEFT JOIN agent_tools t ON t.agent = a.id WHERE $1 = '' OR a.id = $1 ORDER BY 1, 2`, id)
	agents := []Agent{}
	for _, r := range found {
		if r.Tools = []string{}; len(agents) == 0 || agents[len(agents)-1].ID != r.ID {
			_ = json.Unmarshal([]byte(r.sandbox), &r.Sandbox) // it is empty for none
			agents = append(agents, r.Agent)
		}
		if last := &agents[len(agents)-1]; r.tool != "" {
			last.Tools = append(last.Tools, r.tool)
		}
	}
	return agents, err
}
