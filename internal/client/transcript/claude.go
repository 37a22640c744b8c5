package transcript

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/client"
)

// A claudeLine is one message. A fork copies it with its time, and may give it another UUID.
type claudeLine struct {
	Type      string
	Timestamp time.Time
	Cwd       string
	Message   struct {
		Content json.RawMessage // a text, or a list of blocks
	}
}

type claudeBlock struct {
	Type, Text string
	ID, Name   string
	Input      struct {
		Skill string
		Path  string `json:"file_path"`
	}
	AnswersID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
}

func (l *claudeLine) blocks() []claudeBlock {
	if said := *decode[string](l.Message.Content); said != "" {
		return []claudeBlock{{Type: "text", Text: said}}
	}
	return *decode[[]claudeBlock](l.Message.Content)
}

var claudeCommand = regexp.MustCompile(
	`^\s*(?:<command-message>[^<]*</command-message>\s*)?<command-name>/?([^<]+)</command-name>`)

// claudeSkillIntro starts the message in which Claude Code gives its model a skill.
const claudeSkillIntro = "Base directory for this skill:"

func isClaudeSession(path string) bool { return strings.HasSuffix(path, ".jsonl") }

// A claudeSession collects the loads of one file.
type claudeSession struct {
	loads []Load
	calls map[string]int // by the ID of a tool call, its place in loads
}

func readClaude(ctx context.Context, path string) ([]Load, error) {
	words := []string{`"Skill"`, "SKILL.md", "command-name", `"is_error"`, claudeSkillIntro}
	s := &claudeSession{calls: map[string]int{}}
	err := eachRecord(ctx, path, words, func(line *claudeLine) {
		if isTestFolder(line.Cwd) {
			return
		}
		for _, block := range line.blocks() {
			s.add(line, block)
		}
	})
	return slices.DeleteFunc(s.loads, func(l Load) bool { return l.Name == "" }), err
}

func (s *claudeSession) add(line *claudeLine, block claudeBlock) {
	load := Load{At: line.Timestamp, id: line.Timestamp.String() + block.ID}
	switch {
	case block.Type == "tool_use" && block.Name == "Skill":
		load.Name = block.Input.Skill
	case block.Type == "tool_use" && block.Name == "Read":
		load.Name = skillAt(block.Input.Path)
	case block.Type == "tool_result" && block.IsError:
		if i, isLoad := s.calls[block.AnswersID]; isLoad {
			s.loads[i].Name = ""
		}
	case block.Type == "text" && line.Type == "user":
		s.confirmCommand(block.Text)
		load.Name = claudeCommandIn(block.Text)
		load.Unsure = true
	}

	if block.Type == "tool_use" {
		delete(s.calls, block.ID) // some model servers use an ID again
	}
	if load.Name != "" {
		s.calls[block.ID] = len(s.loads)
		s.loads = append(s.loads, load)
	}
}

// confirmCommand marks the last slash command as a skill, if the message that follows it is that skill's text.
func (s *claudeSession) confirmCommand(message string) {
	if len(s.loads) > 0 && strings.HasPrefix(message, claudeSkillIntro) {
		s.loads[len(s.loads)-1].Unsure = false
	}
}

// claudeCommandIn returns the slash command that a message starts. It is "" for none, and for an MCP prompt.
func claudeCommandIn(message string) string {
	match := claudeCommand.FindStringSubmatch(message)
	if match == nil || strings.HasPrefix(match[1], "mcp__") || strings.HasPrefix(match[1], client.ServerName+":") {
		return ""
	}
	return match[1]
}
