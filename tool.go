package knack

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/knack/knack/internal/tools"
)

// A Tool is a function for a model to call, in the form that every model's
// SDK accepts.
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

// Tools returns the agent's tools: load_skill, list_skills, scan_skill, and any that
// [WithTools] or "knack agent set" has turned on. A save_skill that needs approval waits
// in "knack proposals"; a [Conversation] can ask the person instead.
//
// If the home's database cannot be read, the tools that it turns on are left out, and
// [Agent.Warnings] says why.
func (a *Agent) Tools() []Tool {
	return a.bindTools(a.session, runDirectly)
}

// Call runs the tool that a model named. It also accepts "skill" as a name for load_skill.
func (a *Agent) Call(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	return callByName(ctx, a.Tools(), name, arguments)
}

// A toolRunner makes one call to a tool. A Conversation has its own, to ask and to observe.
type toolRunner func(ctx context.Context, tool tools.Tool, arguments json.RawMessage) (tools.Result, error)

func runDirectly(ctx context.Context, tool tools.Tool, arguments json.RawMessage) (tools.Result, error) {
	return tool.Call(ctx, arguments)
}

// bindTools returns the agent's tools for a session, with every call going through run.
func (a *Agent) bindTools(session *tools.Session, run toolRunner) []Tool {
	var bound []Tool
	for _, tool := range a.app.Tools.For(context.Background(), a.id, session) {
		call := func(ctx context.Context, arguments json.RawMessage) (Result, error) {
			a.app.Active(a.id)
			result, err := run(ctx, tool, arguments)
			return Result{Text: result.Text, Structured: result.Structured, Failed: result.Failed}, err
		}
		bound = append(bound, Tool{
			Name:        tool.Name,
			Description: tool.Description,
			InputSchema: tool.InputSchema.JSON(),
			Call:        call,
		})
	}
	return bound
}

func callByName(ctx context.Context, available []Tool, name string, arguments json.RawMessage) (Result, error) {
	tool, ok := findTool(available, tools.Canonical(name))
	if !ok {
		return Result{}, fmt.Errorf("this agent has no tool named %.80q", name)
	}
	return tool.Call(ctx, arguments)
}

func findTool(available []Tool, name string) (Tool, bool) {
	for _, tool := range available {
		if tool.Name == name {
			return tool, true
		}
	}
	return Tool{}, false
}
