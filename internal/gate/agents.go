package gate

import (
	"context"
	"encoding/json"
	"time"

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

	// MergeSandbox returns the sandbox that results from the agent's present one and Sandbox.
	MergeSandbox func(present *store.Sandbox, given store.Sandbox) (*store.Sandbox, error) `json:"-"`
	// Check hears whether the agent has been added already, and may refuse the change. It may be nil.
	Check func(stored bool) error `json:"-"`
}

// SetAgent creates an agent, or changes its settings.
func (g *Gate) SetAgent(ctx context.Context, actor Actor, id string, settings AgentSettings) (store.Agent, error) {
	err := requireOwner(actor, id, "change its switches")
	if err == nil && (settings.Tools != nil || settings.Sandbox != nil) {
		err = requireAdmin(actor, "change an agent's tools or sandbox")
	}
	if err != nil {
		return store.Agent{}, err
	}

	given, _ := json.Marshal(settings) // plain data
	writer := g.audited(ctx, actor, "set-agent", id+": "+string(given))
	return writer.ChangeAgent(ctx, id, func(agent *store.Agent, stored bool) error {
		if settings.Check != nil {
			err := settings.Check(stored)
			if err != nil {
				return err
			}
		}
		return settings.apply(actor, agent)
	})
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

	if s.Tools != nil {
		agent.Tools = *s.Tools
	}
	if s.Sandbox == nil {
		return nil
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

// Assign turns a registered skill on or off for an agent, or for [store.Everyone].
func (g *Gate) Assign(ctx context.Context, actor Actor, agent, skill string, enabled bool) error {
	err := requireOwner(actor, agent, "change its assignments")
	if err != nil {
		return err
	}

	action := "disable-skill"
	if enabled {
		action = "enable-skill"
	}
	writer := g.audited(ctx, actor, action, skill+" for "+agent)
	return writer.ChangeAssignment(ctx, agent, skill, func(own, everyone *store.Assignment) (*store.Assignment, error) {
		next := store.Assignment{Agent: agent, Skill: skill, Created: time.Now()}
		if own != nil {
			next = *own
		}

		if actor.IsAdmin() {
			next.AdminChoice = store.ChoiceOf(enabled)
		}
		if enabled && !next.Enabled {
			err := mayTurnOn(actor, AdminChoice(own, everyone), skill)
			if err != nil {
				return nil, err
			}
		}
		next.Enabled = enabled
		return &next, nil
	})
}

// AdminChoice returns an admin's last word on a skill for one agent, or else for all.
func AdminChoice(own, everyone *store.Assignment) store.Choice {
	if own != nil && own.AdminChoice != store.Unchosen {
		return own.AdminChoice
	}
	if everyone != nil {
		return store.ChoiceOf(everyone.Enabled)
	}
	return store.Unchosen
}

// Unassign leaves an agent with what everyone has, or everyone with the default.
func (g *Gate) Unassign(ctx context.Context, actor Actor, agent, skill string) error {
	err := requireOwner(actor, agent, "change its assignments")
	if err != nil {
		return err
	}

	writer := g.audited(ctx, actor, "unassign-skill", skill+" for "+agent)
	return writer.ChangeAssignment(ctx, agent, skill, func(own, _ *store.Assignment) (*store.Assignment, error) {
		if own == nil {
			return nil, nil
		}
		// Dropping the assignment would drop the admin's choice with it.
		return nil, mayTurnOn(actor, own.AdminChoice, skill)
	})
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
