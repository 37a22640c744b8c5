package api

import (
	"encoding/json"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/tools"
)

// A TurnReport is a whole turn, as a host tells of it afterwards.
type TurnReport struct {
	Conversation string       `json:"conversation,omitempty" maxLength:"200" doc:"With an ID, an offer is made once in a day."`
	Message      string       `json:"message,omitempty"`
	Started      string       `json:"started,omitempty" doc:"The skill that the message started, if it was a command."`
	Calls        []CallReport `json:"calls,omitempty" maxItems:"10000"`
	Reply        string       `json:"reply,omitempty"`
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
