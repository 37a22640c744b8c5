// Package model talks to an OpenAI-compatible endpoint, and runs the loop in which a model calls
// the tools that it is offered.
package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// ErrTooManySteps matches the error of a turn that has used all of its client's MaxSteps.
var ErrTooManySteps = errors.New("the model was still calling tools")

// A Tool is a function that the model is offered.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // of the arguments
}

// A Loop asks the model, runs the tools that the model calls, and asks again until it calls none.
type Loop struct {
	Client *Client
	Tools  []Tool
	// OnText, if set, receives each piece of a reply's text as it arrives.
	OnText func(text string)
	// Call runs a tool. The name is the model's, and may not be one of Tools. The text of an error
	// is sent to the model as the call's result.
	Call func(ctx context.Context, name string, arguments json.RawMessage) (string, error)
}

// Run takes one turn, and returns messages with the turn's messages appended. Even after an error,
// every tool call in the result has its answer, so that the conversation can go on.
func (l Loop) Run(ctx context.Context, messages []Message) ([]Message, error) {
	tools := l.toolDefinitions()

	for range l.Client.MaxSteps {
		reply, err := l.Client.complete(ctx, messages, tools, l.OnText)
		if err != nil {
			reply.ToolCalls = nil // the calls of a broken reply may be incomplete
		}
		if len(reply.ToolCalls) == 0 {
			if reply.Content != "" {
				messages = append(messages, reply)
			}
			return messages, err
		}

		results := make([]Message, len(reply.ToolCalls))
		for i := range reply.ToolCalls {
			call := &reply.ToolCalls[i]
			results[i] = toolResult(call.ID, l.runTool(ctx, &call.Function))
		}
		messages = append(messages, reply)
		messages = append(messages, results...)
	}

	return messages, fmt.Errorf("%w after %d steps, and was stopped; model.max_steps sets that limit",
		ErrTooManySteps, l.Client.MaxSteps)
}

func (l Loop) toolDefinitions() []openai.Tool {
	tools := make([]openai.Tool, len(l.Tools))
	for i, tool := range l.Tools {
		tools[i] = openai.Tool{
			Type: openai.ToolTypeFunction,
			Function: &openai.FunctionDefinition{
				Name:        tool.Name,
				Description: tool.Description,
				Parameters:  tool.Schema,
			},
		}
	}
	return tools
}

// runTool returns the text that answers a call. It replaces arguments that are not JSON with "{}",
// because the call is sent back in the next request, and servers parse it.
func (l Loop) runTool(ctx context.Context, call *openai.FunctionCall) string {
	given := call.Arguments
	if !json.Valid([]byte(given)) {
		call.Arguments = "{}"
		if strings.TrimSpace(given) != "" {
			return fmt.Sprintf("Error: the arguments are not valid JSON: %.200s", given)
		}
	}
	if ctx.Err() != nil {
		return "It was not run, since the user interrupted."
	}

	result, err := l.Call(ctx, call.Name, json.RawMessage(call.Arguments))
	if err != nil {
		return "Error: " + err.Error()
	}
	return result
}
