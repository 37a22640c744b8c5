// Package model talks to an OpenAI-compatible endpoint, and runs the loop in which a
// model calls the tools that it is given.
package model

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// A Message is one part of a conversation.
type Message = openai.ChatCompletionMessage

// System returns the message that opens a conversation.
func System(content string) Message {
	return Message{Role: openai.ChatMessageRoleSystem, Content: content}
}

// User returns a person's message.
func User(content string) Message { return Message{Role: openai.ChatMessageRoleUser, Content: content} }

// Called returns a call and its result, as if the model had made it.
func Called(tool string, arguments json.RawMessage, result string) []Message {
	call := openai.ToolCall{ID: newID(), Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: tool, Arguments: string(arguments)}}
	return []Message{{Role: openai.ChatMessageRoleAssistant, ToolCalls: []openai.ToolCall{call}}, answer(call, result)}
}

// Mistral takes only nine letters and digits.
func newID() string { return rand.Text()[:9] }

func answer(call openai.ToolCall, result string) Message {
	if result == "" { // servers refuse a message without content
		result = "(nothing)"
	}
	return Message{Role: openai.ChatMessageRoleTool, ToolCallID: call.ID, Content: result}
}

// Reply returns the model's last words, if the conversation ends with them.
func Reply(messages []Message) string {
	if len(messages) == 0 || messages[len(messages)-1].Role != openai.ChatMessageRoleAssistant {
		return ""
	}
	return messages[len(messages)-1].Content
}

// A Tool is a function that the model is offered.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// A Loop asks the model, runs the tools that it calls, and asks again until it calls none.
type Loop struct {
	Client *Client
	Tools  []Tool
	Heard  func(text string) // each piece of a reply as it comes; may be nil
	// Call runs whatever the model names. An error's text goes back to the model.
	Call func(ctx context.Context, name string, arguments json.RawMessage) (string, error)
}

// Run returns messages with all that the turn has added. Even after an error, every call
// in them has its result, so the conversation can go on.
func (l Loop) Run(ctx context.Context, messages []Message) ([]Message, error) {
	offered := make([]openai.Tool, len(l.Tools))
	for i, t := range l.Tools {
		offered[i] = openai.Tool{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Schema}}
	}
	for range l.Client.MaxSteps {
		reply, err := l.Client.complete(ctx, messages, offered, l.Heard)
		if err != nil {
			reply.ToolCalls = nil
		}
		if reply.Content != "" || reply.ToolCalls != nil {
			messages = append(messages, reply)
		}
		for i := range reply.ToolCalls {
			messages = append(messages, answer(reply.ToolCalls[i], l.call(ctx, &reply.ToolCalls[i].Function)))
		}
		if reply.ToolCalls == nil {
			return messages, err
		}
	}
	return messages, fmt.Errorf("the model was still calling tools after %d steps, and was stopped; model.max_steps sets that limit", l.Client.MaxSteps)
}

func (l Loop) call(ctx context.Context, f *openai.FunctionCall) string {
	if given := f.Arguments; !json.Valid([]byte(given)) {
		f.Arguments = "{}" // servers parse what they are sent back
		if strings.TrimSpace(given) != "" {
			return fmt.Sprintf("Error: the arguments are not valid JSON: %.200s", given)
		}
	}
	if ctx.Err() != nil {
		return "It was not run, since the user interrupted."
	}
	result, err := l.Call(ctx, f.Name, json.RawMessage(f.Arguments))
	if err != nil {
		return "Error: " + err.Error()
	}
	return result
}
