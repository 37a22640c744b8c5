package api

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools"
)

// ListAgents lists the agents that were added, and the default agent.
var ListAgents = define(&Route[Paging, []store.Agent]{
	ID:      "list-agents",
	Method:  "GET",
	Path:    "/api/admin/agents",
	Role:    Admin,
	Summary: "List agents",
	Handle:  listAgents,
})

func listAgents(ctx context.Context, c *Call, in *Paging) ([]store.Agent, error) {
	agents, err := c.App.Agents.List(ctx)
	if err != nil {
		return nil, err
	}
	return page(c, *in, agents, func(a store.Agent) string { return a.ID })
}

func noAgent(id string) error {
	return fault.Hintf(fault.NotFoundf("there is no agent %s", id), "add it with: knack agent add %s", id)
}

// GetAgent returns an agent's settings.
var GetAgent = define(&Route[Scoped, store.Agent]{
	ID:      "get-agent",
	Method:  "GET",
	Path:    "/api/agents/{agentId}",
	Role:    Owner,
	Summary: "Get an agent's settings",
	Handle:  getAgent,
})

func getAgent(ctx context.Context, c *Call, _ *Scoped) (store.Agent, error) {
	agent, exists, err := c.App.Agents.Get(ctx, c.Agent)
	if err != nil {
		return store.Agent{}, err
	}
	if !exists {
		return store.Agent{}, noAgent(c.Agent)
	}
	return agent, nil
}

// Switches are the settings that an owner may change. What is left out stays as it is.
type Switches struct {
	SkillLearning *bool   `json:"skillLearning,omitempty"`
	Authoring     *string `json:"authoring,omitempty" enum:"ask,auto"`
	RecordTurns   *bool   `json:"recordTurns,omitempty" doc:"Turning it off deletes the recorded turns."`

	Expect *Expected `json:"expect,omitempty" doc:"If a value here is not the present one, nothing changes."`
}

// Expected are settings as the caller last saw them. What is left out is not compared.
type Expected struct {
	SkillLearning *bool          `json:"skillLearning,omitempty"`
	Authoring     *string        `json:"authoring,omitempty" enum:"ask,auto"`
	RecordTurns   *bool          `json:"recordTurns,omitempty"`
	Tools         *[]string      `json:"tools,omitempty"`
	Groups        *[]string      `json:"groups,omitempty"`
	Sandbox       *store.Sandbox `json:"sandbox,omitempty" doc:"All its fields, or {} for no sandbox."`
}

func (e *Expected) settings() *gate.AgentSettings {
	if e == nil {
		return nil
	}
	return &gate.AgentSettings{
		SkillLearning: e.SkillLearning,
		Authoring:     e.Authoring,
		RecordTurns:   e.RecordTurns,
		Tools:         e.Tools,
		Groups:        e.Groups,
		Sandbox:       e.Sandbox,
	}
}

// Settings are all of an agent's settings. A field that is left out stays as it is.
type Settings struct {
	Switches
	Tools   *[]string      `json:"tools,omitempty"`
	Groups  *[]string      `json:"groups,omitempty" doc:"All the groups that the agent is to be in."`
	Sandbox *store.Sandbox `json:"sandbox,omitempty"`

	ReplaceSandbox bool `json:"replaceSandbox,omitempty" doc:"Empty the fields that sandbox leaves out."`
}

// A PutAgentInput creates or changes an agent.
type PutAgentInput struct {
	Scoped
	Only string `query:"only" enum:"create,update" doc:"Only create the agent, or only update it."`
	Body *Settings
}

// PutAgent creates an agent, or changes the settings that are given.
var PutAgent = define(&Route[PutAgentInput, gate.ChangedAgent]{
	ID:      "put-agent",
	Method:  "PUT",
	Path:    "/api/admin/agents/{agentId}",
	Role:    Admin,
	Summary: "Create an agent, or change its settings",
	Handle:  putAgent,
})

func putAgent(ctx context.Context, c *Call, in *PutAgentInput) (gate.ChangedAgent, error) {
	return c.changeAgent(ctx, in.Only, orZero(in.Body))
}

// A SwitchInput is an owner's change to an agent's settings.
type SwitchInput struct {
	Scoped
	Body Switches
}

// SwitchAgent changes the settings that decide how an agent learns.
var SwitchAgent = define(&Route[SwitchInput, gate.ChangedAgent]{
	ID:      "switch-agent",
	Method:  "PATCH",
	Path:    "/api/agents/{agentId}",
	Role:    Owner,
	Summary: "Change how an agent learns",
	Handle:  switchAgent,
})

func switchAgent(ctx context.Context, c *Call, in *SwitchInput) (gate.ChangedAgent, error) {
	return c.changeAgent(ctx, "update", Settings{Switches: in.Body})
}

// changeAgent stores the settings that are given. With only set to "create" or "update", it refuses to do the
// other.
func (c *Call) changeAgent(ctx context.Context, only string, s Settings) (gate.ChangedAgent, error) {
	settings := gate.AgentSettings{
		SkillLearning:  s.SkillLearning,
		Authoring:      s.Authoring,
		RecordTurns:    s.RecordTurns,
		Groups:         s.Groups,
		Sandbox:        s.Sandbox,
		ReplaceSandbox: s.ReplaceSandbox,
		Expect:         s.Expect.settings(),
	}
	if s.Tools != nil {
		names, err := tools.CheckNames(*s.Tools)
		if err != nil {
			return gate.ChangedAgent{}, err
		}
		settings.Tools = &names
	}

	settings.Check = func(stored bool) error {
		exists := stored || c.Agent == catalog.DefaultAgent
		if exists && only == "create" {
			exists := fault.Conflictf("the agent %s exists", c.Agent)
			return fault.Hintf(exists, "change it with: knack agent set %s", c.Agent)
		}
		if !exists && only == "update" {
			return noAgent(c.Agent)
		}
		return nil
	}
	return c.App.Agents.Set(ctx, c.Caller.Actor(), c.Agent, settings)
}

// DeleteAgent forgets an agent's settings, tokens and assignments, and keeps its skills.
var DeleteAgent = define(&Route[Scoped, OK]{
	ID:      "delete-agent",
	Method:  "DELETE",
	Path:    "/api/admin/agents/{agentId}",
	Role:    Admin,
	Summary: "Forget an agent, its tokens and its assignments",
	Handle:  deleteAgent,
})

func deleteAgent(ctx context.Context, c *Call, _ *Scoped) (OK, error) {
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return OK{}, err
	}
	if err := checkRemovable(state, c.Agent); err != nil {
		return OK{}, err
	}
	return okUnless(c.App.Agents.Remove(ctx, c.Caller.Actor(), c.Agent))
}
