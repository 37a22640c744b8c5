// Package chat is a small agent for trying skills. It reaches them only through the
// public package, and so shows how to embed that: see [Chat.Turn].
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/model"
)

const role = "You are an assistant in the user's terminal. Be brief. You can act only through your tools. " +
	"When a skill fits the task, load it first and follow it.\n\n"

// A Chat is one conversation with a model.
type Chat struct {
	Agent  *knack.Agent
	Model  *model.Client
	Screen *Screen

	conversation *knack.Conversation
	history      []model.Message
	calls        []Call // of the present turn
}

// A Report is what a turn came to.
type Report struct {
	Reply string       `json:"reply"`
	Calls []Call       `json:"calls"`
	Offer *knack.Offer `json:"offer"`
}

// A Call is one use of a tool.
type Call struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Result    string          `json:"result"`
	Failed    bool            `json:"failed"`
}

// Turn answers one message. After an error, the report has what came before it.
func (c *Chat) Turn(ctx context.Context, message string) (Report, error) {
	c.calls = []Call{}
	turn, err := c.begin(ctx, message)
	if err != nil {
		return Report{Calls: c.calls}, err
	}
	index, err := c.Agent.Index(ctx) // afresh, so that it has a skill that was just saved
	if err != nil {
		return Report{Calls: c.calls}, err
	}
	messages := slices.Concat([]model.Message{model.System(role + index)}, c.history, []model.Message{model.User(turn.Message)})
	if in := turn.Started; in != nil {
		arguments, _ := json.Marshal(map[string]string{"name": in.Skill}) // a string
		messages = append(messages, model.Called("load_skill", arguments, in.Procedure)...)
		c.Screen.opening("load_skill", arguments)
		c.finished(Call{"load_skill", arguments, in.Procedure, false})
	}

	loop := model.Loop{Client: c.Model, Call: c.call, Heard: c.Screen.say}
	for _, t := range c.conversation.Tools() {
		loop.Tools = append(loop.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: t.InputSchema})
	}
	sent := len(messages)
	messages, err = loop.Run(ctx, messages)
	if c.Screen.endReply(); len(messages) > sent { // a message that got no answer is forgotten
		c.history = messages[1:]
	}
	report := Report{Reply: model.Reply(messages), Calls: c.calls}
	if err != nil {
		return report, err
	}
	if report.Offer, err = c.conversation.End(ctx, report.Reply); err != nil {
		c.Screen.note("warning: this turn was not recorded: " + err.Error())
	}
	return report, nil
}

func (c *Chat) begin(ctx context.Context, message string) (knack.Turn, error) {
	if c.conversation == nil {
		c.conversation = c.Agent.Converse(host(), c.Screen.approve)
	}
	if commandIn(message) == distill {
		return c.conversation.Distill(ctx)
	}
	return c.conversation.Begin(ctx, message)
}

// call runs a tool inside its card. Of the tools that act, save_skill asks by itself.
func (c *Chat) call(ctx context.Context, tool string, arguments json.RawMessage) (string, error) {
	c.Screen.opening(tool, arguments)
	var result knack.Result
	var err error
	offered := slices.ContainsFunc(c.conversation.Tools(), func(t knack.Tool) bool { return t.Name == tool })
	if offered && acts(tool, arguments) {
		err = c.Screen.permit(ctx, arguments)
	}
	if err == nil {
		result, err = c.conversation.Call(ctx, tool, arguments)
	}
	if err != nil {
		result = knack.Result{Text: err.Error(), Failed: true}
	}
	c.finished(Call{tool, arguments, result.Text, result.Failed})
	return result.Text, err
}

func (c *Chat) finished(call Call) {
	c.calls = append(c.calls, call)
	c.Screen.closing(call)
}

// acts reports whether a call may run or write something. An unknown tool may.
func acts(tool string, arguments json.RawMessage) bool {
	if tool == "manage_skill" {
		var args struct{ Action string }
		return json.Unmarshal(arguments, &args) != nil || !slices.Contains([]string{"search", "list", "audit"}, args.Action)
	}
	return !slices.Contains([]string{"load_skill", "list_skills", "scan_skill", "save_skill"}, tool)
}

var (
	errDeclined = errors.New("the user said no, so it was not run")
	errUnasked  = errors.New("it was not run, since it needs the user's yes and none was given; 'knack chat --yes' gives it in advance")
)
