package store

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// How an agent's writes are let through.
const (
	Ask  = "ask"
	Auto = "auto"
)

// An Agent is the settings that an operator has given an agent.
type Agent struct {
	ID            string       `json:"id"`
	Tools         []string     `json:"tools"` // that are off unless named here
	Groups        []string     `json:"groups,omitempty" doc:"The groups that it is in, sorted."`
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

// A Switch is a setting that an owner may change too, with an admin's last word on it.
type Switch struct {
	On          bool   `json:"on"`
	AdminChoice Choice `json:"adminChoice,omitempty"`
}

// AgentKinds are the kinds of setting that make up an [Agent].
var AgentKinds = []SettingKind{
	KindSkillLearning, KindAuthoring, KindRecordTurns, KindTools, KindSandbox, KindGroups,
}

// Setting returns one of the [AgentKinds] as history keeps it.
func (a Agent) Setting(kind SettingKind) string {
	switch kind {
	case KindSkillLearning:
		return EncodeSetting(&Switch{On: a.SkillLearning, AdminChoice: a.Admin.SkillLearning})
	case KindAuthoring:
		return EncodeSetting(&Switch{On: a.Authoring == Auto, AdminChoice: a.Admin.Authoring})
	case KindRecordTurns:
		return EncodeSetting(&Switch{On: a.RecordTurns, AdminChoice: a.Admin.RecordTurns})
	case KindTools:
		if len(a.Tools) == 0 {
			return ""
		}
		tools := slices.Compact(slices.Sorted(slices.Values(a.Tools)))
		return EncodeSetting(&tools)
	case KindGroups:
		if len(a.Groups) == 0 {
			return ""
		}
		return EncodeSetting(new(SortedGroups(a.Groups)))
	case KindSandbox:
		return EncodeSetting(a.Sandbox)
	default:
		return ""
	}
}

// Agent returns an agent's settings, or a new agent's, and whether the agent was stored already.
func (s *Settings) Agent(id string) (agent Agent, stored bool) {
	found := groupAgents(txRows(s.tx, agentFields, selectAgents+` WHERE a.id = $1 ORDER BY 2`, id))
	if len(found) == 0 {
		return NewAgent(id), false
	}
	return found[0], true
}

// PutAgent stores an agent's settings, and adds the agent if it is new.
func (s *Settings) PutAgent(next Agent) {
	old, _ := s.Agent(next.ID)
	for _, kind := range AgentKinds {
		s.note(SettingKey{Kind: kind, Agent: next.ID}, old.Setting(kind), next.Setting(kind))
	}
	s.tx.revise(TopicAgents, next.ID)
	s.tx.putAgent(next)
}

func (t *transaction) putAgent(a Agent) {
	var sandbox []byte
	if a.Sandbox != nil {
		sandbox, _ = json.Marshal(a.Sandbox) // strings
	}

	t.exec(`INSERT INTO agents (id) VALUES ($1) ON CONFLICT DO NOTHING`, a.ID)
	t.exec(`UPDATE agents SET skill_learning = $2, authoring = $3, record_turns = $4, sandbox = $5,
		admin_learning = $6, admin_authoring = $7, admin_recording = $8, group_names = $9 WHERE id = $1`,
		a.ID, a.SkillLearning, a.Authoring, a.RecordTurns, string(sandbox),
		string(a.Admin.SkillLearning), string(a.Admin.Authoring), string(a.Admin.RecordTurns),
		strings.Join(SortedGroups(a.Groups), ","))

	t.exec(`DELETE FROM agent_tools WHERE agent = $1`, a.ID)
	for _, tool := range a.Tools {
		t.exec(`INSERT INTO agent_tools (agent, tool) VALUES ($1, $2) ON CONFLICT DO NOTHING`, a.ID, tool)
	}
}

// RemoveAgent forgets an agent's settings, tokens and assignments, and its owner's reviews. History forgets
// its settings too, so that no undo brings back a part of the agent, or applies to a later agent with its ID.
func (w Writer) RemoveAgent(ctx context.Context, id string) error {
	return w.change(ctx, func(tx *transaction) {
		tx.revise(TopicGrants, "")
		tx.revise(TopicAgents, id)
		tx.revise(TopicAssignments, id)
		tx.revise(TopicTokens, "")
		tx.revise(TopicSwitches, id)
		tx.exec(`DELETE FROM skill_switches WHERE agent = $1`, id)
		tx.exec(`DELETE FROM profiles WHERE agent = $1`, id)
		tx.exec(`DELETE FROM agents WHERE id = $1`, id)
		tx.revokeTokensOf(id)
		tx.exec(`DELETE FROM assignments WHERE agent = $1`, id)
		tx.exec(`DELETE FROM agent_grants WHERE agent = $1`, id)
		tx.exec(`DELETE FROM setting_changes WHERE agent = $1`, id)
	})
}

// Agents returns the agent with an ID, or for "" all agents, sorted by ID.
func (s *Store) Agents(ctx context.Context, id string) ([]Agent, error) {
	found, err := rows(ctx, s, agentFields, selectAgents+` WHERE $1 = '' OR a.id = $1 ORDER BY 1, 2`, id)
	return groupAgents(found), err
}

const selectAgents = `SELECT a.id, COALESCE(t.tool, ''), a.skill_learning, a.authoring, a.record_turns, a.sandbox,
	a.admin_learning, a.admin_authoring, a.admin_recording, a.group_names
	FROM agents a LEFT JOIN agent_tools t ON t.agent = a.id`

// An agentRow is an agent with one of its tools.
type agentRow struct {
	Agent
	tool    string // "" if the agent has none
	sandbox string // JSON; "" for none
	groups  string // with commas between them
}

func agentFields(r *agentRow) []any {
	return []any{
		&r.ID, &r.tool, &r.SkillLearning, &r.Authoring, &r.RecordTurns, &r.sandbox,
		&r.Admin.SkillLearning, &r.Admin.Authoring, &r.Admin.RecordTurns, &r.groups,
	}
}

// groupAgents joins the rows of each agent, which follow one another.
func groupAgents(found []agentRow) []Agent {
	agents := []Agent{}
	for _, r := range found {
		if len(agents) == 0 || agents[len(agents)-1].ID != r.ID {
			agent := r.Agent
			agent.Tools = []string{}
			_ = json.Unmarshal([]byte(r.sandbox), &agent.Sandbox) // "" leaves it nil
			if r.groups != "" {
				agent.Groups = strings.Split(r.groups, ",")
			}
			agents = append(agents, agent)
		}

		if r.tool != "" {
			last := &agents[len(agents)-1]
			last.Tools = append(last.Tools, r.tool)
		}
	}
	return agents
}
