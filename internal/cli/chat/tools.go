package chat

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/knack/knack"
)

// callTool runs a tool that the model has called, and shows the call and its result as a card.
func (c *Chat) callTool(ctx context.Context, tool string, arguments json.RawMessage) (string, error) {
	c.Screen.openCard(tool, arguments)

	result, err := c.runIfPermitted(ctx, tool, arguments)
	if err != nil {
		result = knack.Result{Text: err.Error(), Failed: true}
	}

	c.finishCall(Call{Tool: tool, Arguments: arguments, Result: result.Text, Failed: result.Failed})
	return result.Text, err
}

func (c *Chat) runIfPermitted(ctx context.Context, tool string, arguments json.RawMessage) (knack.Result, error) {
	// The person is not asked about a tool that the agent lacks, since the call can only fail.
	exists := slices.ContainsFunc(c.conversation.Tools(), func(t knack.Tool) bool { return t.Name == tool })
	if exists && needsPermission(tool, arguments) {
		if err := c.Screen.askPermission(ctx, arguments); err != nil {
			return knack.Result{}, err
		}
	}
	return c.conversation.Call(ctx, tool, arguments)
}

// finishCall adds a call to the turn's report, and closes its card.
func (c *Chat) finishCall(call Call) {
	c.calls = append(c.calls, call)
	c.Screen.closeCard(call)
}

// needsPermission reports whether to ask the person before a call, because the call may run or write
// something. A tool that is not listed here is assumed to.
func needsPermission(tool string, arguments json.RawMessage) bool {
	switch tool {
	case "load_skill", "list_skills", "scan_skill":
		return false
	case "save_skill":
		return false // this tool asks by itself, and shows the change
	case "manage_skill":
		var args struct{ Action string }
		if err := json.Unmarshal(arguments, &args); err != nil {
			return true
		}
		return !slices.Contains([]string{"search", "list", "audit"}, args.Action)
	default:
		return true
	}
}
