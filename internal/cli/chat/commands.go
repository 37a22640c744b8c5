package chat

import (
	"context"
	"slices"
	"strings"

	"github.com/knack/knack"
)

const (
	helpCommand    = "help"
	newCommand     = "new"
	distillCommand = "distill"
	exitCommand    = "exit"
)

// builtinCommands are the chat's own slash commands. They win over a skill's command of the same name.
var builtinCommands = []knack.Command{
	{Name: helpCommand, Description: "Show the commands."},
	{Name: newCommand, Description: "Start a new conversation."},
	{Name: distillCommand, Description: "Propose skills for work that has repeated."},
	{Name: exitCommand, Description: "Leave; so does Ctrl-D."},
}

// chatHost describes the chat to the knack package.
func chatHost() knack.Host {
	var host knack.Host
	for _, command := range builtinCommands {
		host.Reserved = append(host.Reserved, command.Name)
	}
	return host
}

// commandName returns the word after a message's opening slash, in lower case, or "".
func commandName(message string) string {
	words := strings.Fields(message)
	if len(words) == 0 || !strings.HasPrefix(words[0], "/") {
		return ""
	}
	return strings.ToLower(words[0][1:])
}

// commands returns the built-in commands, followed by those of the skills.
func (c *Chat) commands(ctx context.Context) []knack.Command {
	commands := slices.Clone(builtinCommands)
	commands = append(commands, knack.Command{Name: "skill", Description: "Start a skill by its name."})

	menu, err := c.Agent.Menu(ctx, chatHost())
	if err != nil {
		return commands // the next turn reports why the skills cannot be listed
	}
	return append(commands, menu.Commands...)
}

// completions returns the commands that start with what has been typed.
func (c *Chat) completions(ctx context.Context, typed string) []string {
	var matches []string
	for _, command := range c.commands(ctx) {
		line := "/" + command.Name + " "
		if strings.HasPrefix(typed, "/skill ") && command.Skill != "" {
			line = "/skill " + command.Skill + " "
		}
		if strings.HasPrefix(line, typed) {
			matches = append(matches, line)
		}
	}
	return matches
}
