package gate

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// AgentSettings are a change to one agent. What is nil stays as it is.
type AgentSettings struct {
	// An owner may change these three.
	SkillLearning *bool   `json:"skillLearning,omitempty"`
	Authoring     *string `json:"authoring,omitempty"`
	RecordTurns   *bool   `json:"recordTurns,omitempty"`

	Tools   *[]string      `json:"tools,omitempty"`
	Sandbox *store.Sandbox `json:"sandbox,omitempty"`
	Groups  *[]string      `json:"groups,omitempty"`

	// Expect has the values that the caller last saw. If any differs, nothing changes. It may be nil.
	Expect *AgentSettings `json:"-"`
	// ReplaceSandbox says that Sandbox is all of the sandbox's settings, so that an empty field empties one.
	ReplaceSandbox bool `json:"-"`

	// MergeSandbox returns the sandbox that results from the agent's present one and Sandbox.
	MergeSandbox func(present *store.Sandbox, given store.Sandbox) (*store.Sandbox, error) `json:"-"`
	// Check hears whether the agent has been added already, and may refuse the change. It may be nil.
	Check func(stored bool) error `json:"-"`
}

// A ChangedAgent is an agent's settings after a change.
type ChangedAgent struct {
	store.Agent
	History int64 `json:"history,omitempty" doc:"The entry of history. Left out if every setting was so already."`
}

// SetAgent creates an agent, or changes its settings.
func (g *Gate) SetAgent(ctx context.Context, actor Actor, id string, settings AgentSettings) (ChangedAgent, error) {
	err := requireOwner(actor, id, "change its switches")
	if err == nil && (settings.Tools != nil || settings.Sandbox != nil || settings.Groups != nil) {
		err = requireAdmin(actor, "change an agent's tools, sandbox or groups")
	}
	if err != nil {
		return ChangedAgent{}, err
	}

	var changed store.Agent
	given, _ := json.Marshal(settings) // plain data
	writer := g.audited(ctx, actor, "set-agent", id+": "+string(given))
	op, err := writer.ChangeSettings(ctx, settingsEntry(actor, ActionConfigure), func(tx *store.Settings) error {
		agent, stored := tx.Agent(id)
		err := settings.check(agent, stored)
		if err != nil {
			return err
		}
		err = settings.apply(actor, &agent)
		if err != nil {
			return err
		}
		tx.PutAgent(agent)
		changed = agent
		return nil
	})
	return ChangedAgent{Agent: changed, History: op.ID}, err
}

// check refuses a change that was made for another state than the agent's.
func (s AgentSettings) check(present store.Agent, stored bool) error {
	if s.Check != nil {
		err := s.Check(stored)
		if err != nil {
			return err
		}
	}
	if s.Expect == nil {
		return nil
	}

	var stale StaleError
	expected := s.Expect.over(present)
	for _, kind := range store.AgentKinds {
		stale.compare(store.SettingKey{Kind: kind, Agent: present.ID}, expected.Setting(kind), present.Setting(kind))
	}
	return stale.orNil()
}

// over returns an agent with the values that are given. A sandbox without a backend stands for none.
func (s AgentSettings) over(agent store.Agent) store.Agent {
	agent.SkillLearning = *cmp.Or(s.SkillLearning, &agent.SkillLearning)
	agent.Authoring = *cmp.Or(s.Authoring, &agent.Authoring)
	agent.RecordTurns = *cmp.Or(s.RecordTurns, &agent.RecordTurns)
	agent.Tools = *cmp.Or(s.Tools, &agent.Tools)
	agent.Groups = *cmp.Or(s.Groups, &agent.Groups)
	agent.Sandbox = cmp.Or(s.Sandbox, agent.Sandbox)
	if agent.Sandbox != nil && agent.Sandbox.Backend == "" {
		agent.Sandbox = nil
	}
	return agent
}

func (s AgentSettings) apply(actor Actor, agent *store.Agent) error {
	if s.SkillLearning != nil {
		err := setSwitch(actor, &agent.Admin.SkillLearning, *s.SkillLearning, "skill learning")
		if err != nil {
			return err
		}
		agent.SkillLearning = *s.SkillLearning
	}

	if s.Authoring != nil {
		if *s.Authoring != store.Ask && *s.Authoring != store.Auto {
			return fault.Invalidf("authoring is ask or auto")
		}
		err := setSwitch(actor, &agent.Admin.Authoring, *s.Authoring == store.Auto, "automatic authoring")
		if err != nil {
			return err
		}
		agent.Authoring = *s.Authoring
	}

	if s.RecordTurns != nil {
		err := setSwitch(actor, &agent.Admin.RecordTurns, *s.RecordTurns, "the recording of turns")
		if err != nil {
			return err
		}
		agent.RecordTurns = *s.RecordTurns
	}

	if s.Groups != nil {
		agent.Groups = store.SortedGroups(*s.Groups)
		err := CheckGroups(agent.Groups)
		if err != nil {
			return err
		}
	}

	if s.Tools != nil {
		agent.Tools = *s.Tools
	}
	if s.Sandbox == nil {
		return nil
	}
	if s.ReplaceSandbox {
		agent.Sandbox = nil
	}
	merged, err := s.MergeSandbox(agent.Sandbox, *s.Sandbox)
	if err != nil {
		return err
	}
	agent.Sandbox = merged
	return nil
}

// setSwitch remembers an admin's choice, and holds an owner to it.
func setSwitch(actor Actor, adminChoice *store.Choice, on bool, what string) error {
	if actor.IsAdmin() {
		*adminChoice = store.ChoiceOf(on)
		return nil
	}
	if !on {
		return nil
	}
	return mayTurnOn(actor, *adminChoice, what)
}

// RemoveAgent forgets an agent's settings, tokens, assignments and reviews, and keeps its skills.
func (g *Gate) RemoveAgent(ctx context.Context, actor Actor, id string) error {
	err := requireAdmin(actor, "remove an agent")
	if err != nil {
		return err
	}
	return g.audited(ctx, actor, "delete-agent", id).RemoveAgent(ctx, id)
}

// PauseJob stops or resumes one of an agent's scheduled jobs.
func (g *Gate) PauseJob(ctx context.Context, actor Actor, agent, job string, paused bool) error {
	err := requireOwner(actor, agent, "pause or resume its "+job)
	if err != nil {
		return err
	}

	action := "resume-" + job
	if paused {
		action = "pause-" + job
	}
	return g.audited(ctx, actor, action, agent).Pause(ctx, agent, job, paused, func(adminChoice *store.Choice) error {
		return setSwitch(actor, adminChoice, !paused, "the "+job)
	})
}
