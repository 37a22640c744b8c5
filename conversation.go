package knack

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/tools"
)

// A Conversation is one person's exchange with an agent. For each message, call
// [Conversation.Begin], run the model with [Conversation.Tools], and call [Conversation.End].
type Conversation struct {
	agent   *Agent
	host    Host
	approve Approver
	session *tools.Session

	mu       sync.Mutex // guards observer
	observer learn.Observer
}

// An Approver shows a person what the model wants to save, and returns their answer. An
// error means that they gave none, and the proposal then waits in "knack proposals".
type Approver func(context.Context, Proposal) (yes bool, err error)

// A Proposal is a change to a skill that has passed the scan, and needs a person's approval.
type Proposal struct {
	ID       int64    `json:"id"`
	Skill    string   `json:"skill"`
	Question string   `json:"question"`
	Path     string   `json:"path"`
	Notes    []string `json:"notes"` // what the person should know before they answer
	Patch    string   `json:"patch"` // a unified diff; a model wrote it, so escape it for display
	// Untrusted reports that the model had read text that nobody has reviewed. Approval
	// vouches for what the model wrote, so never approve on a person's behalf.
	Untrusted bool `json:"untrusted"`
}

// Converse starts a conversation. If approve is nil, every proposal waits in "knack proposals".
func (a *Agent) Converse(host Host, approve Approver) *Conversation {
	return &Conversation{agent: a, host: host, approve: approve, session: &tools.Session{Catalog: a.catalog}}
}

// A Turn is what to give the model for a person's message.
type Turn struct {
	// Message is the person's message. After an [Offer], it ends with a note that tells
	// the model about the offer.
	Message string
	// Started is nil unless the message is a skill's command. Until the turn ends, the
	// model can then read, run and edit that skill, even if it is user-only.
	Started *Invocation
}

// Begin starts a turn with a message that a person typed. Like [Agent.Resolve], it reaches
// user-only skills, so never give it text that a model wrote.
func (c *Conversation) Begin(ctx context.Context, message string) (Turn, error) {
	c.session.Close()
	resolved, err := c.agent.resolve(ctx, c.host, message)
	if err != nil {
		return Turn{}, err
	}
	_, recordsTurns := c.agent.app.Learning.Switches(ctx, c.agent.id)

	c.mu.Lock()
	defer c.mu.Unlock()

	turn := Turn{Message: message}
	if note := c.observer.Begin(message, recordsTurns); note != "" {
		turn.Message += "\n\n" + note
	}
	if resolved == nil {
		return turn, nil
	}

	c.session.Open(resolved.Loaded)
	c.observer.Observe(learn.Started(resolved.Listed))
	turn.Started = newInvocation(resolved)
	return turn, c.session.Read(ctx, resolved.Loaded)
}

// Distill starts a turn in which the model reads the agent's recorded turns, and proposes
// skills for work that has repeated. Call it instead of Begin for a host's /distill command.
func (c *Conversation) Distill(ctx context.Context) (Turn, error) {
	c.session.Close()
	if _, ok := findTool(c.Tools(), tools.SaveSkill); !ok {
		return Turn{}, errors.New("distilling needs the tool save_skill, which this agent does not have")
	}
	request, _, err := c.agent.app.Tools.DistillRequest(ctx, c.agent.id, c.session)
	if err != nil {
		return Turn{}, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()

	// The turn is not recorded. It counts as having tried to save a skill, so it earns no offer.
	c.observer.Begin("", false)
	c.observer.Observe(learn.Call{Kind: learn.Keep, Failed: true})
	return Turn{Message: request}, nil
}

// Tools is like [Agent.Tools], except that the conversation observes each call, and that
// save_skill asks the conversation's [Approver].
func (c *Conversation) Tools() []Tool {
	return c.agent.bindTools(c.session, c.runTool)
}

// runTool runs a tool, asks the person about any proposal that it makes, and observes the outcome.
func (c *Conversation) runTool(ctx context.Context, tool tools.Tool, arguments json.RawMessage) (tools.Result, error) {
	result, err := tool.Call(ctx, arguments)

	if question := result.Question; question != nil && c.approve != nil {
		yes, askErr := c.approve(ctx, Proposal{
			ID:        question.ID,
			Skill:     question.Name,
			Question:  question.Question(),
			Path:      question.Path,
			Notes:     question.Notes,
			Patch:     question.Diff,
			Untrusted: question.Untrusted,
		})
		// Without an answer the first result stands, which tells the model that the proposal waits.
		if askErr == nil {
			result, err = question.Answer(ctx, yes)
		}
	}

	c.observe(tools.Call(tool.Name, arguments, result, err))
	return result, err
}

// Call is like [Agent.Call], for the conversation's tools.
func (c *Conversation) Call(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	return callByName(ctx, c.Tools(), name, arguments)
}

// Observe tells the conversation about a finished call to one of the host's own tools.
// Do not report a call that the person declined.
func (c *Conversation) Observe(tool string, arguments json.RawMessage, failed bool) {
	c.observe(learn.Call{Tool: tool, Arguments: arguments, Failed: failed})
}

func (c *Conversation) observe(call learn.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.observer.Observe(call)
}

// An Offer is a question to show after the model's reply. The person answers it with
// their next message. An offer by itself saves nothing.
type Offer struct {
	Question string `json:"question"`
	Skill    string `json:"skill,omitempty"` // the skill to correct, or "" for a new skill
}

// End closes the turn, given the model's last reply. It returns nil unless the agent has
// skill_learning on and the turn has earned an offer. An error says only that a turn
// which should have been recorded was not.
func (c *Conversation) End(ctx context.Context, reply string) (*Offer, error) {
	c.session.Close()
	c.mu.Lock()
	defer c.mu.Unlock()

	offer, err := c.agent.app.Learning.EndTurn(ctx, c.agent.id, &c.observer, reply)
	if offer == nil {
		return nil, err
	}
	return &Offer{Question: offer.Question, Skill: offer.Skill}, err
}
