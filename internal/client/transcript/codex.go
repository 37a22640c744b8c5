package transcript

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A codexLine is one event. A fork copies its parent's events with new times, and keeps the IDs of turns and calls.
type codexLine struct {
	Type      string
	Timestamp time.Time
	Payload   struct {
		Type, Cwd string
		TurnID    string `json:"turn_id"`

		Role    string
		Content []struct{ Text string }

		Name      string
		CallID    string `json:"call_id"`
		Arguments string // JSON
		Input     string // of a tool that takes a script
	}
}

// codexArguments are those of Codex's shell tools.
type codexArguments struct {
	Cmd     string
	Command json.RawMessage // a line, or a list of words
}

var (
	codexMention = regexp.MustCompile(`^\s*<skill>\s*<name>([^<]+)</name>`)
	// timedUUID finds the milliseconds in a UUID of version 7.
	timedUUID = regexp.MustCompile(`^([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-`)

	// printing matches a command that prints files, up to its end or a redirection. Codex has no tool for skills.
	printing  = regexp.MustCompile(`(?:^|[\s;&|("'])(?:cat|sed|head|tail|nl|bat|less|awk|Get-Content)\s[^;&|>\n]*`)
	inPlace   = regexp.MustCompile(`\s(?:-i|--in-place)`)
	skillFile = regexp.MustCompile(`[^\s"']+SKILL\.md\b`)
)

func isCodexSession(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".zst"), ".jsonl")
}

// readCodex counts a skill once in a turn, since the model often reads a long file in parts.
func readCodex(ctx context.Context, path string) ([]Load, error) {
	var loads []Load
	var dir, turn string
	words := []string{`"session_meta"`, `"turn_context"`, `"task_started"`, "SKILL.md", "<skill>"}

	err := eachRecord(ctx, path, words, func(line *codexLine) {
		dir = cmp.Or(dir, line.Payload.Cwd)
		turn = cmp.Or(line.Payload.TurnID, turn)
		if line.Type != "response_item" || isTestFolder(dir) {
			return
		}

		load := Load{At: line.Timestamp, id: cmp.Or(line.Payload.CallID, line.Timestamp.String())}
		if started, ok := startOfTurn(turn); ok {
			load.At = started // so that a copy falls on the original's day, even once the original is deleted
			load.id = turn
		}
		for _, name := range line.skills() {
			load.Name = name
			loads = append(loads, load)
		}
	})
	return loads, err
}

func startOfTurn(id string) (time.Time, bool) {
	match := timedUUID.FindStringSubmatch(id)
	if match == nil {
		return time.Time{}, false
	}
	millis, err := strconv.ParseInt(match[1]+match[2], 16, 64)
	return time.UnixMilli(millis), err == nil
}

func (l *codexLine) skills() []string {
	item := &l.Payload
	switch {
	case item.Type == "function_call":
		arguments := decode[codexArguments]([]byte(item.Arguments))
		words := *decode[[]string](arguments.Command)
		return skillsPrintedBy(cmp.Or(arguments.Cmd, *decode[string](arguments.Command), strings.Join(words, " ")))
	case item.Type == "custom_tool_call" && item.Name != "apply_patch":
		return skillsPrintedBy(item.Input)
	case item.Type != "message" || item.Role != "user":
		return nil
	}

	var names []string
	for _, part := range item.Content {
		if match := codexMention.FindStringSubmatch(part.Text); match != nil {
			names = append(names, match[1])
		}
	}
	return names
}

func skillsPrintedBy(script string) []string {
	var names []string
	for _, command := range printing.FindAllString(script, -1) {
		if inPlace.MatchString(command) {
			continue
		}
		for _, path := range skillFile.FindAllString(command, -1) {
			names = append(names, skillAt(path))
		}
	}
	return names
}
