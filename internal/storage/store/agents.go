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
	ID            string       `json:"id"`
	Tools         []string     `json:"tools"` // that are off unless named here
	SkillLearning bool         `json:"skillLearning"`
	Authoring     string       `json:"authoring"`
	RecordTurns   bool         `json:"recordTurns"`
	Sandbox       *Sandbox     `json:"sandbox,omitempty"`
	Admin         AdminChoices `json:"adminChoices,omitzero" doc:"What an admin last set. An owner cannot turn on what is off here."`
}

// A Choice is what an admin last said of a switch.
type Choice string

// The choices.
const (
	Unchosen Choice = ""
	On       Choice = "on"
	Off      Choice = "off"
)

// ChoiceOf returns On or Off.
func ChoiceOf(on bool) Choice {
	if on {
		return On
	}
	return Off
}

// AdminChoices are an admin's choices for the switches that an owner can change too.
type AdminChoices struct {
	SkillLearning Choice `json:"skillLearning,omitempty" enum:"on,off"`
	Authoring     Choice `json:"authoring,omitempty" enum:"on,off" doc:"On is auto."`
	RecordTurns   Choice `json:"recordTurns,omitempty" enum:"on,off"`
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

// ChangeAgent edits an agent's settings, or a new agent's, with no rival in between.
func (w Writer) ChangeAgent(ctx context.Context, id string, edit func(agent *Agent, stored bool) error) (Agent, error) {
	agent := NewAgent(id)

	err := w.change(ctx, func(tx *transaction) {
		tx.revise(TopicAgents, id)
		if tx.err != nil {
			return
		}
		found, err := agentsIn(tx.watch, tx.tx, id)
		if err != nil {
			tx.err = err
			return
		}
		if len(found) > 0 {
			agent = found[0]
		}

		tx.err = edit(&agent, len(found) > 0)
		tx.putAgent(agent)
	})
	return agent, err
}

func (t *transaction) putAgent(a Agent) {
	var sandbox []byte
	if a.Sandbox != nil {
		sandbox, _ = json.Marshal(a.Sandbox) // strings
	}

	t.exec(`INSERT INTO agents (id) VALUES ($1) ON CONFLICT DO NOTHING`, a.ID)
	t.exec(`UPDATE agents SET skill_learning = $2, authoring = $3, record_turns = $4, sandbox = $5,
		admin_learning = $6, admin_authoring = $7, admin_recording = $8 WHERE id = $1`,
		a.ID, a.SkillLearning, a.Authoring, a.RecordTurns, string(sandbox),
		string(a.Admin.SkillLearning), string(a.Admin.Authoring), string(a.Admin.RecordTurns))

	t.exec(`DELETE FROM agent_tools WHERE agent = $1`, a.ID)
	for _, tool := range a.Tools {
		t.exec(`INSERT INTO agent_tools (agent, tool) VALUES ($1, $2) ON CONFLICT DO NOTHING`, a.ID, tool)
	}
}

// RemoveAgent forgets an agent's settings, tokens and assignments, and its owner's reviews.
func (w Writer) RemoveAgent(ctx context.Context, id string) error {
	return w.change(ctx, func(tx *transaction) {
		tx.revise(TopicGrants, "")
		tx.revise(TopicAgents, id)
		tx.revise(TopicAssignments, id)
		tx.revise(TopicTokens, "")
		tx.exec(`DELETE FROM agents WHERE id = $1`, id)
		tx.exec(`DELETE FROM tokens WHERE agent = $1`, id)
		tx.exec(`DELETE FROM assignments WHERE agent = $1`, id)
		tx.exec(`DELETE FROM agent_grants WHERE agent = $1`, id)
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
		return []any{
			&r.ID, &r.tool, &r.SkillLearning, &r.Authoring, &r.RecordTurns, &r.sandbox,
			&r.Admin.SkillLearning, &r.Admin.Authoring, &r.Admin.RecordTurns,
		}
	},
		`SELECT a.id, COALESCE(t.tool, ''), a.skill_learning, a.authoring, a.record_turns, a.sandbox,
		a.admin_learning, a.admin_authoring, a.admin_recording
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
