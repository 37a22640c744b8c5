package knack

import (
	"cmp"
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A Host describes the place where one person types slash commands.
type Host struct {
	// Reserved are the host's own commands. They win a clash, and "/skill NAME"
	// still reaches the skill.
	Reserved []string
	// Bot is the host's name in "/weather@bot". If it is empty, any name is accepted.
	Bot string
	// Allowed says whether this person may use a skill. If it is nil, all may be.
	Allowed func(skill string) bool
}

// A Command starts a skill.
type Command struct {
	Name        string `json:"name"` // without the slash
	Skill       string `json:"skill"`
	Description string `json:"description"`
}

// A Menu is a person's commands. It includes user-only skills, so it is not for the model.
type Menu struct {
	Commands []Command `json:"commands"` // by name
	Warnings []string  `json:"warnings"` // one for each skill whose word is taken

	reserved []string
}

// Menu returns the slash commands that a host should offer.
func (a *Agent) Menu(ctx context.Context, host Host) (*Menu, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	commands, clashes := view.Commands(catalog.Host(host))
	m := &Menu{Commands: make([]Command, len(commands)), Warnings: append([]string{}, clashes...), reserved: host.Reserved}
	for i, c := range commands {
		m.Commands[i] = Command{c.Word, c.Name, text.Line(cmp.Or(c.Description, c.Name))}
	}
	return m, nil
}

// A TelegramCommand is a BotCommand of Telegram's Bot API.
type TelegramCommand struct {
	Command     string `json:"command"`
	Description string `json:"description"`
}

// Telegram returns the commands for setMyCommands, leaving room for the host's own
// within Telegram's 100. One is left out unless its spelling resolves back to it.
func (m *Menu) Telegram() []TelegramCommand {
	const most, longestDescription = 100, 256
	exact, taken := map[string]bool{}, map[string]bool{"": true, catalog.AnySkill: true}
	for _, c := range m.Commands {
		exact[c.Name] = true
	}
	for _, word := range m.reserved {
		taken[catalog.TelegramWord(word)] = true
	}
	commands := []TelegramCommand{}
	for _, c := range m.Commands {
		word := catalog.TelegramWord(c.Name)
		read := skill.Slug(word)
		if !taken[word] && (read == c.Name || !exact[read]) && len(commands)+len(m.reserved) < most {
			taken[word], commands = true, append(commands, TelegramCommand{word, text.Shorten(c.Description, longestDescription)})
		}
	}
	return commands
}

// An ACPCommand is an AvailableCommand of the Agent Client Protocol.
type ACPCommand struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Input       struct {
		Hint string `json:"hint"`
	} `json:"input"`
}

// ACP returns the commands for an available_commands_update.
func (m *Menu) ACP() []ACPCommand {
	commands := make([]ACPCommand, len(m.Commands))
	for i, c := range m.Commands {
		commands[i].Name, commands[i].Description, commands[i].Input.Hint = c.Name, c.Description, "what to do"
	}
	return commands
}

// An Invocation is a skill that a person has started. Both forms keep the marker
// of a community skill.
type Invocation struct {
	Skill     string `json:"skill"`
	Arguments string `json:"arguments"`
	// Procedure is for the model as a result of load_skill, after the person's message.
	Procedure string `json:"procedure"`
	// Inline replaces that message, in a host that cannot add a tool's result.
	Inline string `json:"inline"`
}

// Resolve reads a message that a person typed, such as "/weather Oslo" or
// "/skill weather Oslo". It returns nil if that is not a skill's command. It
// reaches user-only skills, so never give it text that a model wrote.
func (a *Agent) Resolve(ctx context.Context, host Host, message string) (*Invocation, error) {
	in, err := a.resolve(ctx, host, message)
	if in == nil {
		return nil, err
	}
	return invocationOf(in), a.session.Read(ctx, in.Loaded)
}

func (a *Agent) resolve(ctx context.Context, host Host, message string) (*catalog.Invocation, error) {
	view, err := a.catalog.View(ctx)
	if err != nil {
		return nil, err
	}
	return view.Resolve(message, catalog.Host(host))
}

func invocationOf(in *catalog.Invocation) *Invocation {
	return &Invocation{in.Name, in.Arguments, in.Text(), in.Inline()}
}
