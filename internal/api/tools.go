package api

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/tools"
)

// A Tool is a function that a model can call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

func (c *Call) tools(ctx context.Context) ([]tools.Tool, error) {
	cat, err := c.App.Catalog(c.Agent)
	if err != nil {
		return nil, err
	}
	return c.App.Tools.For(ctx, c.Agent, c.App.Tools.RemoteSession(c.Agent, cat)), nil
}

// ListTools lists an agent's tools. The list never has run_script, since no script runs on the gateway.
var ListTools = define(&Route[Scoped, []Tool]{
	ID:      "list-tools",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/tools",
	Role:    Agent,
	Summary: "List the agent's tools, with their schemas",
	Handle:  listTools,
})

func listTools(ctx context.Context, c *Call, _ *Scoped) ([]Tool, error) {
	all, err := c.tools(ctx)
	if err != nil {
		return nil, err
	}

	listed := make([]Tool, len(all))
	for i, tool := range all {
		listed[i] = Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema.JSON()}
	}
	return listed, nil
}

// A ToolInput has the model's arguments as its body.
type ToolInput struct {
	Scoped
	Tool    string `path:"tool"`
	RawBody []byte `contentType:"application/json"`
}

// A ToolResult is for the model to read, as is the message of an error with a status below 500.
type ToolResult struct {
	Text       string          `json:"text"`
	Structured json.RawMessage `json:"structured,omitempty"`
}

// An answerKey is a version of a skill whose text is the same for every agent.
type answerKey struct {
	entry  *shelf.Entry
	trust  catalog.Trust
	folder string
}

const (
	answerBudget   = 128 << 20 // bytes of memory for the cached answers of load_skill
	answerOverhead = 256       // bytes that a cached answer takes besides its body
)

// CallTool calls one of an agent's tools. The call has the model's rights, whoever's token it is given.
var CallTool = define(&Route[ToolInput, ToolResult]{
	ID:            "call-tool",
	Method:        "POST",
	Path:          "/api/agents/{agentId}/tools/{tool}",
	Role:          Agent,
	Summary:       "Call one of the agent's tools",
	UncheckedBody: true,
	Handle:        callTool,
})

func callTool(ctx context.Context, c *Call, in *ToolInput) (ToolResult, error) {
	c.App.Active(c.Agent)
	name := tools.Canonical(in.Tool)

	key, cached := c.cachedLoad(ctx, name, in.RawBody)
	if cached != nil {
		c.Answer = cached // takes the place of the result
		return ToolResult{}, nil
	}

	tool, err := c.findTool(ctx, name)
	if err != nil {
		return ToolResult{}, err
	}
	result, err := tool.Call(ctx, in.RawBody)
	out := ToolResult{Text: result.Text, Structured: result.Structured}
	if err != nil {
		return out, err
	}

	// The skill may have changed since the key was made, and the answer must not be kept under the old key.
	if key.entry == nil || result.Skill.Entry != key.entry {
		return out, nil
	}
	c.Answer, err = Encode(out)
	if err != nil {
		return ToolResult{}, err
	}
	c.answers.Put(key, c.Answer, cap(c.Answer.Body)+answerOverhead)
	return out, nil
}

func (c *Call) findTool(ctx context.Context, name string) (*tools.Tool, error) {
	all, err := c.tools(ctx)
	if err != nil {
		return nil, err
	}
	if name == tools.RunScript {
		return nil, Errorf(http.StatusNotFound,
			"run_script never runs on the gateway; run the script where the agent is")
	}

	i := slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Name == name })
	if i < 0 {
		return nil, Errorf(http.StatusNotFound, "this agent has no tool named %.80q", name)
	}
	return &all[i], nil
}

// cachedLoad returns the key under which the answer of a load_skill call is kept, and the answer if it is there.
// An answer from the cache counts as a use of the skill. The key is zero for a call that cannot be cached.
func (c *Call) cachedLoad(ctx context.Context, tool string, arguments []byte) (answerKey, *Answer) {
	if tool != tools.LoadSkill {
		return answerKey{}, nil
	}
	var args map[string]string
	if err := json.Unmarshal(arguments, &args); err != nil || len(args) != 1 {
		return answerKey{}, nil
	}
	view, err := c.view(ctx)
	if err != nil {
		return answerKey{}, nil // the tool itself reports the failure
	}
	s := view.Reusable(args["name"])
	if s == nil {
		return answerKey{}, nil
	}

	key := answerKey{entry: s.Entry, trust: s.Trust(), folder: view.Inside(s)}
	answer, _ := c.answers.Get(key)
	if answer != nil {
		view.Used(&catalog.Loaded{Listed: s})
	}
	return key, answer
}
