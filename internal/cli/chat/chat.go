// Package chat is a small agent for trying skills in a terminal. It reaches skills only through the
// public knack package, so [Chat.Turn] also shows how to embed that package.
package chat

import (
	"context"
	"encoding/json"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/model"
)

// systemPrompt comes before the index of skills.
const systemPrompt = "You are an assistant in the user's terminal. Be brief. You can act only through your tools. " +
	"When a skill fits the task, load it first and follow it.\n\n"

// A Chat is one conversation with a model.
type Chat struct {
	Agent  *knack.Agent
	Model  *model.Client
	Screen *Screen

	conversation *knack.Conversation // nil until the first turn
	history      []model.Message     // without the system prompt
	calls        []Call              // of the current turn
}

// A Report is the result of one turn.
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

// Turn answers one message. After an error, the report has what happened before the error.
func (c *Chat) Turn(ctx context.Context, message string) (Report, error) {
	c.calls = []Call{}
	turn, err := c.begin(ctx, message)
	if err != nil {
		return Report{Calls: c.calls}, err
	}
	messages, err := c.prompt(ctx, turn)
	if err != nil {
		return Report{Calls: c.calls}, err
	}

	sent := len(messages)
	messages, err = c.toolLoop().Run(ctx, messages)
	c.Screen.endReply()
	if len(messages) > sent { // a message that got no answer is forgotten
		c.history = messages[1:]
	}
	report := Report{Reply: model.Reply(messages), Calls: c.calls}
	if err != nil {
		return report, err
	}

	report.Offer, err = c.conversation.End(ctx, report.Reply)
	if err != nil {
		c.Screen.note("warning: this turn was not recorded: " + err.Error())
	}
	return report, nil
}

func (c *Chat) begin(ctx context.Context, message string) (knack.Turn, error) {
	if c.conversation == nil {
		c.conversation = c.Agent.Converse(chatHost(), c.Screen.approve)
	}
	if commandName(message) == distillCommand {
		return c.conversation.Distill(ctx)
	}
	return c.conversation.Begin(ctx, message)
}

// prompt returns the messages that start a turn. A skill that the person started with a slash command
// is added, and shown, as if the model had loaded it.
func (c *Chat) prompt(ctx context.Context, turn knack.Turn) ([]model.Message, error) {
	// The index is read for every turn, so that it lists a skill that has just been saved.
	index, err := c.Agent.Index(ctx)
	if err != nil {
		return nil, err
	}

	messages := []model.Message{model.System(systemPrompt + index)}
	messages = append(messages, c.history...)
	messages = append(messages, model.User(turn.Message))
	if turn.Started == nil {
		return messages, nil
	}

	arguments, err := json.Marshal(map[string]string{"name": turn.Started.Skill})
	if err != nil {
		return nil, err
	}
	load := Call{Tool: "load_skill", Arguments: arguments, Result: turn.Started.Procedure}
	c.Screen.openCard(load.Tool, load.Arguments)
	c.finishCall(load)
	return append(messages, model.Called(load.Tool, load.Arguments, load.Result)...), nil
}

// toolLoop returns a loop that offers the model the conversation's tools.
func (c *Chat) toolLoop() model.Loop {
	loop := model.Loop{Client: c.Model, Call: c.callTool, OnText: c.Screen.printReply}
	for _, tool := range c.conversation.Tools() {
		loop.Tools = append(loop.Tools, model.Tool{
			Name:        tool.Name,
			Description: tool.Description,
			Schema:      tool.InputSchema,
		})
	}
	return loop
}
