package knack

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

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
	Failed     bool            // the tool worked, and the program that it ran did not
}

// Tools returns the agent's tools: load_skill, list_skills, scan_skill, and
// any that [WithTools] or "knack agent set" has turned on. What save_skill needs a
// yes for waits in "knack proposals"; a [Conversation] can ask instead. If the home's database
// cannot be read, what it turns on is left out, and [Agent.Warnings] says why.
func (a *Agent) Tools() []Tool {
	return a.tools(a.session, func(ctx context.Context, t tools.Tool, arguments json.RawMessage) (tools.Result, error) {
		return t.Call(ctx, arguments)
	})
}

func (a *Agent) tools(s *tools.Session, call func(context.Context, tools.Tool, json.RawMessage) (tools.Result, error)) []Tool {
	var all []Tool
	for _, t := range a.app.Tools(context.Background(), a.id, s) {
		all = append(all, Tool{
			Name: t.Name, Description: t.Description, InputSchema: t.InputSchema.JSON(),
			Call: func(ctx context.Context, arguments json.RawMessage) (Result, error) {
				a.app.Active(a.id)
				r, err := call(ctx, t, arguments)
				return Result{r.Text, r.Structured, r.Failed}, err
			},
		})
	}
	return all
}

// Call runs the tool that a model named. It also takes "skill" for load_skill.
func (a *Agent) Call(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	return callNamed(ctx, a.Tools(), name, arguments)
}

func callNamed(ctx context.Context, all []Tool, name string, arguments json.RawMessage) (Result, error) {
	if i := slices.IndexFunc(all, func(t Tool) bool { return t.Name == tools.Canonical(name) }); i >= 0 {
		return all[i].Call(ctx, arguments)
	}
	return Result{}, fmt.Errorf("this agent has no tool named %.80q", name)
}
