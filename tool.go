package knack

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/knack/knack/internal/tools"
)

// A Tool is a function for a model to call, in the terms that every model's
// SDK takes.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage // a JSON Schema
	// Call takes the model's arguments, a JSON object. An error's text is
	// written for the model: send it back as the tool's result.
	Call func(ctx context.Context, arguments json.RawMessage) (Result, error)
}

// A Result is a tool's answer.
type Result struct {
	Text       string          // for the model
	Structured json.RawMessage // nil, or the same answer as a JSON object
}

// Tools returns the agent's tools: load_skill, list_skills, scan_skill, and
// any that [WithTools] or "knack agent set" has turned on.
func (a *Agent) Tools() []Tool {
	var all []Tool
	for _, t := range a.app.Tools(context.Background(), a.id, a.catalog) {
		schema, _ := json.Marshal(t.InputSchema) // strings, maps and slices
		all = append(all, Tool{
			Name: t.Name, Description: t.Description, InputSchema: schema,
			Call: func(ctx context.Context, arguments json.RawMessage) (Result, error) {
				result, err := t.Call(ctx, arguments)
				return Result(result), err
			},
		})
	}
	return all
}

// Call runs the tool that a model named. It also takes "skill" for load_skill.
func (a *Agent) Call(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	if name == "skill" {
		name = tools.LoadSkill
	}
	for _, t := range a.Tools() {
		if t.Name == name {
			return t.Call(ctx, arguments)
		}
	}
	return Result{}, fmt.Errorf("this agent has no tool named %.80q", name)
}
