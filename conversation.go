package knack

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/tools"
)

// A Conversation is one person's talk with an agent. For each message, call
// [Conversation.Begin], run the model with [Conversation.Tools], and call [Conversation.End].
type Conversation struct {
	agent   *Agent
	host    Host
	approve Approver
	session *tools.Session

	mu       sync.Mutex
	observer learn.Observer
}

// An Approver shows a person what the model wants to save, and returns their answer. An
// error means that they gave none, and the proposal then waits in "knack proposals".
type Approver func(context.Context, Proposal) (yes bool, err error)

// A Proposal is a write that has passed the scan, and needs a yes.
type Proposal struct {
	ID       int64    `json:"id"`
	Skill    string   `json:"skill"`
	Question string   `json:"question"`
	Path     string   `json:"path"`
	Notes    []string `json:"notes"` // what the person should know before they answer
	Patch    string   `json:"patch"` // a unified diff; a model wrote it, so escape it for display
	// Untrusted says that the model had read text that nobody has reviewed. A yes vouches
	// for what it wrote, so give none on a person's behalf.
	Untrusted bool `json:"untrusted"`
}

// Converse starts a conversation. With a nil approve, every proposal waits.
func (a *Agent) Converse(host Host, approve Approver) *Conversation {
	return &Conversation{agent: a, host: host, approve: approve, session: &tools.Session{Catalog: a.catalog}}
}

// A Turn is what to give the model for a person's message.
type Turn struct {
	// Message is theirs, and after an offer also a note that tells the model of it.
	Message string
	// Started is nil unless the message is a skill's command. Until the turn ends, the
	// model can then read, run and edit that skill, even if it is user-only.
	Started *Invocation
}

// Begin starts a turn with a message that a person typed; see [Agent.Resolve].
func (c *Conversation) Begin(ctx context.Context, message string) (Turn, error) {
	c.session.Close()
	in, err := c.agent.resolve(ctx, c.host, message)
	if err != nil {
		return Turn{}, err
	}
	_, record := c.agent.app.Learning(ctx, c.agent.id)
	c.mu.Lock()
	defer c.mu.Unlock()
	turn := Turn{Message: message}
	if note := c.observer.Begin(message, record); note != "" {
		turn.Message += "\n\n" + note
	}
	if in != nil {
		c.session.Open(in.Loaded)
		c.observer.Observe(learn.Started(in.Listed))
		turn.Started, err = invocationOf(in), c.session.Read(ctx, in.Loaded)
	}
	return turn, err
}

// Distill starts a turn in which the model reads the agent's recorded turns, and proposes
// skills for what repeated. It is Begin for a host's /distill command.
func (c *Conversation) Distill(ctx context.Context) (Turn, error) {
	c.session.Close()
	if !slices.ContainsFunc(c.Tools(), func(t Tool) bool { return t.Name == tools.SaveSkill }) {
		return Turn{}, errors.New("distilling needs the tool save_skill, which this agent does not have")
	}
	request, _, err := c.agent.app.DistillRequest(ctx, c.agent.id, c.session)
	if err != nil {
		return Turn{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.observer.Begin("", false)
	c.observer.Observe(learn.Call{Kind: learn.Keep, Failed: true}) // such a turn earns no offer
	return Turn{Message: request}, nil
}

// Tools is [Agent.Tools], with each call observed, and save_skill asking the Approver.
func (c *Conversation) Tools() []Tool {
	return c.agent.tools(c.session, func(ctx context.Context, t tools.Tool, arguments json.RawMessage) (tools.Result, error) {
		result, err := t.Call(ctx, arguments)
		if q := result.Question; q != nil && c.approve != nil {
			if yes, unanswered := c.approve(ctx, Proposal{q.ID, q.Name, q.Question(), q.Path, q.Notes, q.Diff, q.Untrusted}); unanswered == nil {
				result, err = q.Answer(ctx, yes)
			}
		}
		c.observe(tools.Call(t.Name, arguments, result, err))
		return result, err
	})
}

// Call is [Agent.Call] for the conversation's tools.
func (c *Conversation) Call(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	return callNamed(ctx, c.Tools(), name, arguments)
}

// Observe tells of a call to one of the host's own tools, once it has ended. Leave out
// one that the person declined.
func (c *Conversation) Observe(tool string, arguments json.RawMessage, failed bool) {
	c.observe(learn.Call{Tool: tool, Arguments: arguments, Failed: failed})
}

func (c *Conversation) observe(call learn.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.observer.Observe(call)
}

// An Offer is a question to show after the model's reply. The person answers it with
// their next message. It has written nothing.
type Offer struct {
	Question string `json:"question"`
	Skill    string `json:"skill,omitempty"` // to correct; "" for a new one
}

// End closes the turn, given the model's last reply. It returns nil unless the agent has
// skill_learning on and the turn has earned an offer. An error says only that a turn
// which should have been recorded was not.
func (c *Conversation) End(ctx context.Context, reply string) (*Offer, error) {
	c.session.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	offer, err := c.agent.app.EndTurn(ctx, c.agent.id, &c.observer, reply)
	if offer == nil {
		return nil, err
	}
	return &Offer{offer.Question, offer.Skill}, err
}
