// Package hook follows a conversation in Claude Code through its hooks, to count the skills that
// are loaded and to offer to save what was learned. Each event starts a new process, so what the
// conversation has done so far is kept in a file in the cache.
//
// An offer is a message to the person when the model stops. It never makes the model continue: the
// note that lets the model act on a "yes" is sent with the person's next prompt.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/learn"
)

// An Event is the part of a hook's payload that knack reads.
type Event struct {
	Name        string          `json:"hook_event_name"`
	Session     string          `json:"session_id"`
	Dir         string          `json:"cwd"`
	Prompt      string          `json:"prompt"`
	Tool        string          `json:"tool_name"`
	Input       json.RawMessage `json:"tool_input"`
	Response    json.RawMessage `json:"tool_response"`
	Interrupted bool            `json:"is_interrupt"`
	Reply       string          `json:"last_assistant_message"`
}

// An Answer is a hook's output. On purpose, it has no field that could block Claude Code or make it
// continue.
type Answer struct {
	// SystemMessage is shown to the person.
	SystemMessage string   `json:"systemMessage,omitempty"`
	Specific      *Context `json:"hookSpecificOutput,omitempty"`
}

// Context is text that Claude Code adds to the model's context.
type Context struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

// Handle handles one event of an agent's conversation. The answer is nil if there is nothing to say.
func Handle(ctx context.Context, a *app.App, agent string, event Event) (*Answer, error) {
	if event.Session == "" || a.Home() == "" {
		return nil, errors.New(
			"the payload has no session_id, or there is no home; this command is for Claude Code to run")
	}
	a.Active(agent)

	h := handler{app: a, agent: agent, event: event, state: stateFileOf(a, agent, event.Session)}
	switch event.Name {
	case client.PromptEvent:
		return h.beginTurn(ctx)
	case client.ToolEvent, client.FailureEvent:
		return nil, h.observeTool(ctx)
	case client.StopEvent:
		return h.endTurn(ctx)
	case client.EndEvent:
		return nil, h.state.remove()
	}
	return nil, nil
}

// A handler handles one event.
type handler struct {
	app   *app.App
	agent string
	event Event
	state stateFile
}

// beginTurn handles a prompt. Its answer gives the model the note about the previous turn's offer.
func (h handler) beginTurn(ctx context.Context) (*Answer, error) {
	// This comes first because it counts the skill's load, even for an agent that does not learn.
	command := h.promptCall(ctx)

	makesOffers, recordsTurns := h.app.Learning.Switches(ctx, h.agent)
	if !makesOffers && !recordsTurns {
		return nil, h.state.remove()
	}

	var note string
	err := h.state.createOrUpdate(func(observer *learn.Observer) {
		note = observer.Begin(h.event.Prompt, recordsTurns)
		if command != nil {
			observer.Observe(*command)
		}
	})
	if note == "" {
		return nil, err
	}
	return &Answer{Specific: &Context{Event: h.event.Name, Text: note}}, err
}

// observeTool adds a finished tool call to the turn.
func (h handler) observeTool(ctx context.Context) error {
	if h.event.Interrupted || bookkeepingTools[h.event.Tool] {
		return nil
	}

	call := h.toolCall(ctx)
	return h.state.update(func(observer *learn.Observer) {
		observer.Observe(call)
	})
}

// endTurn records the turn. Its answer shows the person an offer, if the turn has earned one.
func (h handler) endTurn(ctx context.Context) (*Answer, error) {
	var offer *learn.Offer
	var recordErr error
	stateErr := h.state.update(func(observer *learn.Observer) {
		offer, recordErr = h.app.Learning.EndTurn(ctx, h.agent, observer, h.event.Reply)
	})

	err := errors.Join(stateErr, recordErr)
	if offer == nil {
		return nil, err
	}
	return &Answer{SystemMessage: fmt.Sprintf("knack: %s Say yes if so.", offer.Question)}, err
}
