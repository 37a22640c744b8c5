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

// The events of Claude Code that knack hook takes.
const (
	PromptEvent  = "UserPromptSubmit"
	ToolEvent    = "PostToolUse"
	FailureEvent = "PostToolUseFailure"
	StopEvent    = "Stop"
	EndEvent     = "SessionEnd"
)

// HasHooks reports whether knack hook reads this client's payloads.
func (c *Client) HasHooks() bool { return c.ID == "claude-code" }

// Hook plans to have the client run a command at each event, or with nil to stop that.
// Other hooks stay as they are.
func (c *Client) Hook(p Places, inProject bool, command *Server) (*Edit, error) {
	return c.plan(p, inProject, p.home("CLAUDE_CONFIG_DIR", ".claude", "settings.json"), ".claude/settings.json", func(src string) (string, error) {
		doc, root, _, err := parseJSON(src)
		if err != nil || command == nil && root.index("hooks") < 0 {
			return src, err
		}
		hooks, err := root.descend("hooks")
		had := err == nil && len(hooks.Members) > 0
		for _, event := range []string{PromptEvent, ToolEvent, FailureEvent, StopEvent, EndEvent} {
			if err == nil {
				err = hooks.putHook(event, command)
			}
		}
		if had && len(hooks.Members) == 0 {
			root.remove("hooks")
		}
		return string(doc.Pack()), err
	})
}

// shell is the command as the line that Claude Code gives a shell.
func (s *Server) shell() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		words = append(words, name+"="+text.ShellWord(s.Env[name]))
	}
	for _, word := range append([]string{s.Command}, s.Args...) {
		words = append(words, text.ShellWord(word))
	}
	return strings.Join(words, " ")
}

// isKnacks reports whether a group of hooks only runs knack hook.
func isKnacks(v hujson.Value) bool {
	var group struct{ Hooks []struct{ Command string } }
	_ = json.Unmarshal(compact(v.Value), &group)                                // what has another shape is somebody else's
	own := regexp.QuoteMeta(strings.ToValidUTF8(filepath.Base(os.Args[0]), "")) // it may have been renamed
	return len(group.Hooks) == 1 && regexp.MustCompile(`^(KNACK_HOME=.* )?('[^']*[/\\]|\S*/)?(knack[\w.-]*|`+own+`)'? hook( --agent [\w-]+)?$`).MatchString(group.Hooks[0].Command)
}

func (o object) putHook(event string, command *Server) error {
	if o.index(event) < 0 {
		if command == nil {
			return nil
		}
		o.set(event, &hujson.Array{})
	}
	groups, ok := o.Members[o.index(event)].Value.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("its hooks for %s are not a list", event)
	}
	i := slices.IndexFunc(groups.Elements, isKnacks)
	if command == nil {
		if groups.Elements = slices.DeleteFunc(groups.Elements, isKnacks); i >= 0 && len(groups.Elements) == 0 {
			o.remove(event)
		}
		return nil
	}
	group, err := hujson.Parse(fmt.Appendf(nil, `{"hooks": [{"type": "command", "command": %s, "timeout": 5}]}`, quote(command.shell())))
	switch {
	case err != nil:
	case i < 0 && len(groups.Elements) > 0:
		group.BeforeExtra = hujson.Extra("\n" + strings.Repeat(o.unit, o.depth+1))
		fallthrough
	case i < 0:
		groups.Elements = append(groups.Elements, group)
	case !strings.Contains(string(compact(groups.Elements[i].Value)), quote(command.shell())):
		groups.Elements[i].Value = group.Value
	}
	return err
}
