package client

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/knack/knack/internal/text"
)

// The events of Claude Code that 'knack hook' handles.
const (
	PromptEvent  = "UserPromptSubmit"
	ToolEvent    = "PostToolUse"
	FailureEvent = "PostToolUseFailure"
	StopEvent    = "Stop"
	EndEvent     = "SessionEnd"
)

var hookEvents = []string{PromptEvent, ToolEvent, FailureEvent, StopEvent, EndEvent}

// HasHooks reports whether 'knack hook' understands this client's events.
func (c *Client) HasHooks() bool {
	return c.ID == claudeCode.ID
}

// Hook plans to make the client run a command at each event. With a nil command, it plans to remove
// knack's hooks. Other hooks stay as they are.
func (c *Client) Hook(p Places, inProject bool, command *Server) (*Edit, error) {
	files := settingsFiles{
		user:    c.Path(p, "~/.claude/settings.json"),
		project: ".claude/settings.json",
	}
	return c.planEdit(p, inProject, files, func(src string) (string, error) {
		return editHooks(src, command)
	})
}

// editHooks sets knack's hook for every event in a settings file, or removes them if command is nil.
func editHooks(src string, command *Server) (string, error) {
	doc, err := parseJSON(src)
	if err != nil {
		return "", err
	}
	if command == nil && doc.root.get("hooks") == nil {
		return src, nil
	}
	hooks, err := doc.root.child("hooks")
	if err != nil {
		return "", err
	}
	wasEmpty := len(hooks.Members) == 0

	for _, event := range hookEvents {
		if command == nil {
			err = removeHook(hooks, event)
		} else {
			err = putHook(hooks, event, command)
		}
		if err != nil {
			return "", err
		}
	}

	if len(hooks.Members) == 0 && !wasEmpty {
		doc.root.remove("hooks")
	}
	return doc.String(), nil
}

// putHook adds knack's group to an event's list, or updates the command of the group that is there.
func putHook(hooks jsonObject, event string, command *Server) error {
	if hooks.get(event) == nil {
		hooks.set(event, &hujson.Array{})
	}
	groups, err := hookGroups(hooks, event)
	if err != nil {
		return err
	}

	quoted := quote(command.shellLine())
	group, err := hujson.Parse([]byte(`{"hooks": [{"type": "command", "command": ` + quoted + `, "timeout": 5}]}`))
	if err != nil {
		return err
	}

	if i := slices.IndexFunc(groups.Elements, isKnackGroup); i >= 0 {
		existing := &groups.Elements[i]
		if !strings.Contains(string(compact(existing.Value)), quoted) {
			existing.Value = group.Value
		}
		return nil
	}

	if len(groups.Elements) > 0 {
		group.BeforeExtra = hooks.newline(hooks.depth + 1)
	}
	groups.Elements = append(groups.Elements, group)
	return nil
}

// removeHook removes knack's groups from an event's list, and the list too if that empties it.
func removeHook(hooks jsonObject, event string) error {
	if hooks.get(event) == nil {
		return nil
	}
	groups, err := hookGroups(hooks, event)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(groups.Elements, isKnackGroup) {
		return nil
	}

	groups.Elements = slices.DeleteFunc(groups.Elements, isKnackGroup)
	if len(groups.Elements) == 0 {
		hooks.remove(event)
	}
	return nil
}

// hookGroups returns an event's list. Each element is a group of hooks.
func hookGroups(hooks jsonObject, event string) (*hujson.Array, error) {
	groups, ok := hooks.get(event).(*hujson.Array)
	if !ok {
		return nil, fmt.Errorf("its hooks for %s are not a list", event)
	}
	return groups, nil
}

// isKnackGroup reports whether a group of hooks runs 'knack hook' and nothing else.
func isKnackGroup(value hujson.Value) bool {
	var group struct {
		Hooks []struct{ Command string }
	}
	_ = json.Unmarshal(compact(value.Value), &group) // a group of another shape is not knack's
	return len(group.Hooks) == 1 && isHookCommand(group.Hooks[0].Command)
}

// isHookCommand reports whether a shell line is one that Hook writes. The program is any whose name
// starts with "knack", or the running program, which may have been renamed.
func isHookCommand(line string) bool {
	const (
		home      = `(KNACK_HOME=.* )?`
		folder    = `('[^']*[/\\]|\S*/)?` // may open a quote, which closes after the program's name
		arguments = ` hook( --agent [\w-]+)?`
	)
	ownName := strings.ToValidUTF8(filepath.Base(os.Args[0]), "")
	program := `(knack[\w.-]*|` + regexp.QuoteMeta(ownName) + `)'?`
	return regexp.MustCompile("^" + home + folder + program + arguments + "$").MatchString(line)
}

// shellLine returns the command, with its environment, as a line for a shell to run.
func (s *Server) shellLine() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		words = append(words, name+"="+text.ShellWord(s.Env[name]))
	}
	words = append(words, text.ShellWord(s.Command))
	for _, arg := range s.Args {
		words = append(words, text.ShellWord(arg))
	}
	return strings.Join(words, " ")
}
