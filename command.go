package knack

import (
	"cmp"
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
)

// A Host describes the place where one person types slash commands.
type Host struct {
	// Reserved are the host's own commands. They win over a skill's command of the
	// same name, and "/skill NAME" still reaches that skill.
	Reserved []string
	// Bot is the host's name in "/weather@bot". If it is empty, any name is accepted.
	Bot string
	// Allowed reports whether this person may use a skill. If it is nil, they may use any.
	Allowed func(skill string) bool
}

// A Command is a slash command that starts a skill.
type Command struct {
	Name        string `json:"name"` // without the slash
	Skill       string `json:"skill"`
	Description string `json:"description"`
}

// A Menu is a person's commands. It includes user-only skills, so it is not for the model.
type Menu struct {
	Commands []Command `json:"commands"` // sorted by name
	Warnings []string  `json:"warnings"` // one for each skill whose command name is taken

	reserved []string // the host's own commands
}

// Menu returns the slash commands that a host should offer.
func (a *Agent) Menu(ctx context.Context, host Host) (*Menu, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	commands, clashes := view.Commands(catalog.Host(host))

	menu := &Menu{
		Commands: make([]Command, len(commands)),
		Warnings: append([]string{}, clashes...), // not nil, so that JSON has [] and not null
		reserved: host.Reserved,
	}
	for i, command := range commands {
		menu.Commands[i] = Command{
			Name:        command.Word,
			Skill:       command.Name,
			Description: text.Line(cmp.Or(command.Description, command.Name)),
		}
	}
	return menu, nil
}

// An Invocation is a skill that a person has started. It holds the skill's text in
// two forms, and both mark the text of a community skill as untrusted.
type Invocation struct {
	Skill     string `json:"skill"`
	Arguments string `json:"arguments"`
	// Procedure is to be sent after the person's message, as a result of load_skill.
	Procedure string `json:"procedure"`
	// Inline replaces the person's message, in a host that cannot add a tool's result.
	Inline string `json:"inline"`
}

// Resolve reads a message that a person typed, such as "/weather Oslo" or
// "/skill weather Oslo". It returns nil if the message is not a skill's command.
// Resolve reaches user-only skills, so never give it text that a model wrote.
func (a *Agent) Resolve(ctx context.Context, host Host, message string) (*Invocation, error) {
	resolved, err := a.resolve(ctx, host, message)
	if err != nil || resolved == nil {
		return nil, err
	}

	err = a.session.Read(ctx, resolved.Loaded)
	return newInvocation(resolved), err
}

// resolve returns the skill that a message starts, or nil if the message is not a skill's command.
func (a *Agent) resolve(ctx context.Context, host Host, message string) (*catalog.Invocation, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	return view.Resolve(message, catalog.Host(host))
}

func newInvocation(resolved *catalog.Invocation) *Invocation {
	return &Invocation{
		Skill:     resolved.Name,
		Arguments: resolved.Arguments,
		Procedure: resolved.Text(),
		Inline:    resolved.Inline(),
	}
}
