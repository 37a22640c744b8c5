package api

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"
	"weak"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

// These are the routes that a host calls for each turn of its agent.

// An Index is the text for a system prompt.
type Index struct {
	Text    string `json:"text"`
	Listed  int    `json:"listed"`
	Omitted int    `json:"omitted"`
}

// An indexAnswer holds for as long as all that an index depends on is the same.
type indexAnswer struct {
	view weak.Pointer[catalog.View]
	day  int64
	pins map[string]bool
	*Answer
}

// GetIndex is the same bytes until something changes, so its ETag holds.
var GetIndex = define(&Route[Scoped, Index]{
	ID:      "get-index",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/index",
	Role:    Agent,
	Summary: "Get the index for the system prompt",
	Handle: func(ctx context.Context, c *Call, _ *Scoped) (Index, error) {
		c.App.Active(c.Agent)
		var err error
		c.Answer, err = c.index(ctx)
		return Index{}, err
	},
})

func (c *Call) index(ctx context.Context) (*Answer, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	day, pins := store.Day(time.Now()), c.App.Curators.Pins(c.Agent)
	held, _ := c.indexes.Load(c.Agent)
	known, _ := held.(*indexAnswer)
	if known == nil || known.view.Value() != view || known.day != day || !maps.Equal(known.pins, pins) {
		index := view.Index(nil)
		known = &indexAnswer{view: weak.Make(view), day: day, pins: pins}
		known.Answer, _ = Encode(Index{index.Text, index.Listed(), index.Omitted}) // plain data
		c.indexes.Store(c.Agent, known)
	}
	return known.Answer, nil
}

// A Tool is a function for a model.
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

// ListTools never has run_script.
var ListTools = define(&Route[Scoped, []Tool]{
	ID:      "list-tools",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/tools",
	Role:    Agent,
	Summary: "List the agent's tools, with their schemas",
	Handle: func(ctx context.Context, c *Call, _ *Scoped) ([]Tool, error) {
		all, err := c.tools(ctx)
		listed := make([]Tool, len(all))
		for i, t := range all {
			listed[i] = Tool{t.Name, t.Description, t.InputSchema.JSON()}
		}
		return listed, err
	},
})

// A ToolInput has the model's arguments as its body.
type ToolInput struct {
	Scoped
	Tool    string `path:"tool"`
	RawBody []byte `contentType:"application/json"`
}

// A ToolResult is for the model. So is the message of an error with a status below 500.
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

const answerBudget = 128 << 20

// CallTool acts for the model, whoever's token it is given.
var CallTool = define(&Route[ToolInput, ToolResult]{
	ID:            "call-tool",
	Method:        "POST",
	Path:          "/api/agents/{agentId}/tools/{tool}",
	Role:          Agent,
	Summary:       "Call one of them",
	UncheckedBody: true,
	Handle:        callTool,
})

func callTool(ctx context.Context, c *Call, in *ToolInput) (ToolResult, error) {
	c.App.Active(c.Agent)
	name := tools.Canonical(in.Tool)
	key := c.reusableLoad(ctx, name, in.RawBody)
	if c.Answer != nil {
		return ToolResult{}, nil
	}
	all, err := c.tools(ctx)
	i := slices.IndexFunc(all, func(t tools.Tool) bool { return t.Name == name })
	switch {
	case err != nil:
		return ToolResult{}, err
	case name == tools.RunScript:
		return ToolResult{}, Errorf(http.StatusNotFound, "run_script never runs on the gateway; run the script where the agent is")
	case i < 0:
		return ToolResult{}, Errorf(http.StatusNotFound, "this agent has no tool named %.80q", name)
	}
	result, err := all[i].Call(ctx, in.RawBody)
	out := ToolResult{result.Text, result.Structured}
	if err == nil && key.entry != nil && result.Skill.Entry == key.entry {
		c.Answer, _ = Encode(out) // plain data
		c.answers.Put(key, c.Answer, cap(c.Answer.Body)+256)
	}
	return out, err
}

// reusableLoad answers a load from memory, or else returns the key to keep its answer under.
// That is the zero one for any other call.
func (c *Call) reusableLoad(ctx context.Context, tool string, arguments []byte) answerKey {
	var args map[string]string
	if tool != tools.LoadSkill || json.Unmarshal(arguments, &args) != nil || len(args) != 1 {
		return answerKey{}
	}
	view, err := c.view(ctx)
	if err != nil {
		return answerKey{}
	}
	s := view.Reusable(args["name"])
	if s == nil {
		return answerKey{}
	}
	key := answerKey{s.Entry, s.Trust(), view.Inside(s)}
	if c.Answer, _ = c.answers.Get(key); c.Answer != nil {
		view.Used(&catalog.Loaded{Listed: s})
	}
	return key
}

// A Place is where a person types commands.
type Place struct {
	Reserved []string `json:"reserved,omitempty" query:"reserved" doc:"The host's own commands."`
}

// A CommandsInput asks for a menu.
type CommandsInput struct {
	Scoped
	Paging
	Place
}

// A Command starts a skill.
type Command struct {
	Name        string `json:"name"`
	Skill       string `json:"skill"`
	Description string `json:"description"`
}

func (c *Call) host(view *catalog.View, p Place) (h catalog.Host) {
	if c.Caller.Role < Owner {
		h = view.ModelHost()
	}
	h.Reserved = p.Reserved
	return h
}

// ListCommands has user-only skills only for an owner.
var ListCommands = define(&Route[CommandsInput, []Command]{
	ID:      "list-commands",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/commands",
	Role:    Agent,
	Summary: "List slash commands; user-only ones need an owner",
	Handle: func(ctx context.Context, c *Call, in *CommandsInput) ([]Command, error) {
		view, err := c.view(ctx)
		if err != nil {
			return nil, err
		}
		found, _ := view.Commands(c.host(view, in.Place))
		commands := make([]Command, len(found))
		for i, f := range found {
			commands[i] = Command{f.Word, f.Name, text.Line(cmp.Or(f.Description, f.Name))}
		}
		return page(c, in.Paging, commands, func(c Command) string { return c.Name })
	},
})

// A ResolveInput is a message that a person typed.
type ResolveInput struct {
	Scoped
	Body struct {
		Message string `json:"message" example:"/weather Oslo"`
		Bot     string `json:"bot,omitempty" doc:"The host's name in /weather@bot."`
		Place
	}
}

// An Invocation is a skill that a person has started.
type Invocation struct {
	Skill     string `json:"skill"`
	Arguments string `json:"arguments"`
	Procedure string `json:"procedure" doc:"For the model, as a result of load_skill."`
	Inline    string `json:"inline" doc:"In place of the message, for a host that cannot add one."`
}

// Resolve is 404 for a message that is no command of the caller's.
var Resolve = define(&Route[ResolveInput, Invocation]{
	ID:      "resolve-command",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/commands/resolve",
	Role:    Agent,
	Summary: "Resolve a slash command; 404 if it is none, and user-only ones need an owner",
	Handle: func(ctx context.Context, c *Call, in *ResolveInput) (Invocation, error) {
		cat, err := c.App.Catalog(c.Agent)
		view, viewErr := c.view(ctx)
		if err = cmp.Or(err, viewErr); err != nil {
			return Invocation{}, err
		}
		c.App.Active(c.Agent)
		host := c.host(view, in.Body.Place)
		host.Bot = in.Body.Bot
		started, err := view.Resolve(in.Body.Message, host)
		if started == nil {
			return Invocation{}, cmp.Or(err, error(Errorf(http.StatusNotFound, "the message is no skill's command")))
		}
		return Invocation{started.Name, started.Arguments, started.Text(), started.Inline()}, c.App.Tools.RemoteSession(c.Agent, cat).Read(ctx, started.Loaded)
	},
})

// A TurnInput tells of a turn that has ended.
type TurnInput struct {
	Scoped
	Body TurnReport
}

// A TurnResult has the offer that it earned, if any.
type TurnResult struct {
	Offer *Offer `json:"offer,omitempty"`
}

// An Offer is a question to show after the reply.
type Offer struct {
	Question string `json:"question"`
	Skill    string `json:"skill,omitempty" doc:"To correct; left out for a new one."`
	Note     string `json:"note" doc:"For the model, after the person's next message."`
}

// ReportTurn also records the turn, for an agent that opts in.
var ReportTurn = define(&Route[TurnInput, TurnResult]{
	ID:      "report-turn",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/turns",
	Role:    Agent,
	Summary: "Report a turn, and get any offer to learn",
	Handle: func(ctx context.Context, c *Call, in *TurnInput) (TurnResult, error) {
		view, err := c.view(ctx)
		if err != nil {
			return TurnResult{}, err
		}
		offer, note, err := c.App.Learning.ReportTurn(ctx, c.Agent, in.Body.resolve(view))
		if offer == nil {
			return TurnResult{}, err
		}
		return TurnResult{&Offer{offer.Question, offer.Skill, note}}, err
	},
})

// A Status is protoAgent's, for the token's agent.
type Status struct {
	Version  string `json:"version"`
	Revision int64  `json:"revision"`
	Agent    string `json:"agentId"`
	Skills   struct {
		Enabled bool   `json:"enabled"`
		Count   int    `json:"count" doc:"That the agent has; for an admin, also those that are only registered."`
		Path    string `json:"configured_path,omitempty" doc:"For an admin."`
		TopK    *int   `json:"top_k,omitempty"`
		Scope   string `json:"scope"`
	} `json:"skills"`
}

// GetStatus is protoAgent's.
var GetStatus = define(&Route[struct{}, Status]{
	ID:      "get-status",
	Method:  "GET",
	Path:    "/api/runtime/status",
	Role:    Agent,
	Summary: "Get the version, and how many skills there are",
	Handle: func(ctx context.Context, c *Call, _ *struct{}) (s Status, err error) {
		view, err := c.view(ctx)
		if err != nil {
			return s, err
		}
		state, settings := c.App.Registry.Last(), c.App.Config.Skills
		s.Version, s.Revision, s.Agent = c.Version, state.Revision, c.Agent
		s.Skills.Enabled, s.Skills.TopK, s.Skills.Scope, s.Skills.Count = settings.Enabled, settings.TopK, settings.Scope, len(view.Skills)
		switch c.Caller.Role {
		case Agent:
			s.Skills.Count = len(slices.Collect(view.Visible(catalog.Model)))
		case Admin:
			s.Skills.Path = cmp.Or(c.SkillsDir, settings.Dir)
			for _, r := range state.Rows(registry.System) {
				if !view.Has(r.Entry.Name) {
					s.Skills.Count++
				}
			}
		}
		return s, nil
	},
})
