package api

import (
	"context"
	"encoding/json"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/tools"
)

// A TurnReport is a whole turn, as a host reports it afterwards.
type TurnReport struct {
	Conversation string       `json:"conversation,omitempty" maxLength:"200" doc:"Limits an offer to once a day."`
	Message      string       `json:"message,omitempty"`
	Started      string       `json:"started,omitempty" doc:"The skill that the message started, if it was a command."`
	Calls        []CallReport `json:"calls,omitempty" maxItems:"10000"`
	Reply        string       `json:"reply,omitempty"`
	Failed       *bool        `json:"failed,omitempty" doc:"For rollouts. By default, whether a call failed after a load."`
}

// A CallReport is one call in a turn, to any tool.
type CallReport struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Failed    bool            `json:"failed,omitempty"`
}

// resolve looks up the skills that the turn started and loaded.
func (t TurnReport) resolve(view *catalog.View) learn.RemoteTurn {
	turn := learn.RemoteTurn{Conversation: t.Conversation, Message: t.Message, Reply: t.Reply}
	if t.Started != "" {
		started, err := view.Find(t.Started, catalog.Person)
		if err == nil {
			turn.Calls = append(turn.Calls, learn.Started(started))
		}
	}
	for _, call := range t.Calls {
		turn.Calls = append(turn.Calls, call.resolve(view))
	}
	return turn
}

func (c CallReport) resolve(view *catalog.View) learn.Call {
	tool := tools.Canonical(c.Tool)
	result := tools.Result{Failed: c.Failed}
	if tool == tools.LoadSkill {
		var args struct{ Name string }
		_ = json.Unmarshal(c.Arguments, &args) // arguments that cannot be read name no skill
		result.Skill, _ = view.Find(args.Name, catalog.Person)
	}
	return tools.Call(tool, c.Arguments, result, nil)
}

// A TurnInput reports a turn that has ended.
type TurnInput struct {
	Scoped
	Body TurnReport
}

// A TurnResult has the offer that a turn has earned, if any.
type TurnResult struct {
	Offer *Offer `json:"offer,omitempty"`
}

// An Offer is a question to show after the reply.
type Offer struct {
	Question string `json:"question"`
	Skill    string `json:"skill,omitempty" doc:"The skill to correct. Left out for a new skill."`
	Note     string `json:"note" doc:"For the model, after the person's next message."`
}

// ReportTurn takes a finished turn, and returns any offer to save or correct a skill. It also records the turn,
// for an agent that opts in.
var ReportTurn = define(&Route[TurnInput, TurnResult]{
	ID:      "report-turn",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/turns",
	Role:    Agent,
	Summary: "Report a finished turn, and get any offer to save or correct a skill",
	Handle:  reportTurn,
})

func reportTurn(ctx context.Context, c *Call, in *TurnInput) (TurnResult, error) {
	view, err := c.view(ctx)
	if err != nil {
		return TurnResult{}, err
	}

	if _, err := c.App.Rollouts.AddTurn(ctx, c.Agent, in.Body.failures(view)); err != nil {
		return TurnResult{}, err
	}

	offer, note, err := c.App.Learning.ReportTurn(ctx, c.Agent, in.Body.resolve(view))
	if offer == nil {
		return TurnResult{}, err
	}
	return TurnResult{Offer: &Offer{Question: offer.Question, Skill: offer.Skill, Note: note}}, err
}
