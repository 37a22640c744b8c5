package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
)

// A Place describes the chat or terminal in which a person types commands.
type Place struct {
	Reserved []string `json:"reserved,omitempty" query:"reserved" doc:"The host's own commands."`
}

// A CommandsInput asks for the slash commands of a host's menu.
type CommandsInput struct {
	Scoped
	Paging
	Place
}

// A Command is a slash command that starts a skill.
type Command struct {
	Name        string `json:"name"`
	Skill       string `json:"skill"`
	Description string `json:"description"`
}

// host describes where commands are typed. A model may hold an agent's token, so that token gets only the
// commands of skills that the model may see.
func (c *Call) host(view *catalog.View, place Place) catalog.Host {
	var host catalog.Host
	if c.Caller.Role < Owner {
		host = view.ModelHost()
	}
	host.Reserved = place.Reserved
	return host
}

// ListCommands lists an agent's slash commands. An agent's token does not get those of user-only skills.
var ListCommands = define(&Route[CommandsInput, []Command]{
	ID:      "list-commands",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/commands",
	Role:    Agent,
	Summary: "List slash commands; only an owner or admin gets those of user-only skills",
	Handle:  listCommands,
})

func listCommands(ctx context.Context, c *Call, in *CommandsInput) ([]Command, error) {
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}

	found, _ := view.Commands(c.host(view, in.Place))
	commands := make([]Command, len(found))
	for i, command := range found {
		description := text.Line(cmp.Or(command.Description, command.Name))
		commands[i] = Command{Name: command.Word, Skill: command.Name, Description: description}
	}
	return page(c, in.Paging, commands, func(command Command) string { return command.Name })
}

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
	Inline    string `json:"inline" doc:"Text to replace the message, for a host that cannot add a tool result."`
}

// Resolve turns a slash command into the skill that it starts. It answers 404 for a message that is no command of
// the caller's.
var Resolve = define(&Route[ResolveInput, Invocation]{
	ID:      "resolve-command",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/commands/resolve",
	Role:    Agent,
	Summary: "Resolve a slash command, or answer 404; a user-only skill needs an owner or admin",
	Handle:  resolveCommand,
})

func resolveCommand(ctx context.Context, c *Call, in *ResolveInput) (Invocation, error) {
	cat, err := c.App.Catalog(c.Agent)
	if err != nil {
		return Invocation{}, err
	}
	view, err := c.view(ctx)
	if err != nil {
		return Invocation{}, err
	}
	c.App.Active(c.Agent)

	host := c.host(view, in.Body.Place)
	host.Bot = in.Body.Bot
	started, err := view.Resolve(in.Body.Message, host)
	if err != nil {
		return Invocation{}, err
	}
	if started == nil {
		return Invocation{}, Errorf(http.StatusNotFound, "the message is no skill's command")
	}

	invocation := Invocation{
		Skill:     started.Name,
		Arguments: started.Arguments,
		Procedure: started.Text(),
		Inline:    started.Inline(),
	}
	session := c.App.Tools.RemoteSession(c.Agent, cat)
	return invocation, session.Read(ctx, started.Loaded)
}
