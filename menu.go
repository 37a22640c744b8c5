package knack

import (
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// The limits of Telegram's setMyCommands.
const (
	telegramMaxCommands    = 100
	telegramMaxDescription = 256
)

// A TelegramCommand is a BotCommand of Telegram's Bot API.
type TelegramCommand struct {
	Command     string `json:"command"`
	Description string `json:"description"`
}

// Telegram returns the commands for setMyCommands, and leaves room for the host's own
// within Telegram's limit of 100. Telegram restricts how a command is spelled, and a
// command is left out if that spelling would not resolve back to its skill.
func (m *Menu) Telegram() []TelegramCommand {
	isCommand := map[string]bool{}
	for _, command := range m.Commands {
		isCommand[command.Name] = true
	}
	taken := map[string]bool{"": true, catalog.AnySkill: true}
	for _, name := range m.reserved {
		taken[catalog.TelegramWord(name)] = true
	}

	commands := []TelegramCommand{}
	for _, command := range m.Commands {
		if len(commands)+len(m.reserved) >= telegramMaxCommands {
			break
		}

		spelling := catalog.TelegramWord(command.Name)
		readAs := skill.Slug(spelling)
		startsAnother := readAs != command.Name && isCommand[readAs]
		if taken[spelling] || startsAnother {
			continue
		}

		taken[spelling] = true
		commands = append(commands, TelegramCommand{
			Command:     spelling,
			Description: text.Shorten(command.Description, telegramMaxDescription),
		})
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

// ACP returns the commands for the Agent Client Protocol's available_commands_update.
func (m *Menu) ACP() []ACPCommand {
	commands := make([]ACPCommand, len(m.Commands))
	for i, command := range m.Commands {
		commands[i] = ACPCommand{Name: command.Name, Description: command.Description}
		commands[i].Input.Hint = "what to do"
	}
	return commands
}
