// Package hook follows a conversation in Claude Code through its hooks. Each event
// is a new process, so what the conversation has done so far waits in the cache.
//
// An offer is a message to the person when the model stops. It never makes the model go
// on: the note that lets it act on a yes comes with their next prompt.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/tools"
)

// An Event is the part of a hook's payload that knack reads.
type Event struct {
	Name        string          `json:"hook_event_name"`
	Session     string          `json:"session_id"`
	Dir         string          `json:"cwd"`
	Prompt      string          `json:"prompt"`
	Tool        string          `json:"tool_name"`
	Input       json.RawMessage `json:"tool_input"`
	Response    json.RawMessage `json:"tool_response"`
	Interrupted bool            `json:"is_interrupt"`
	Reply       string          `json:"last_assistant_message"`
}

// An Answer has no field that could block or continue the host.
type Answer struct {
	SystemMessage string   `json:"systemMessage,omitempty"`
	Specific      *Context `json:"hookSpecificOutput,omitempty"`
}

// Context is text for the model.
type Context struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

// ownPrefix starts the names that Claude Code gives knack's tools and prompts.
const ownPrefix = "mcp__" + client.ServerName + "__"

// Handle takes one event. The answer is nil if there is nothing to say.
func Handle(ctx context.Context, a *app.App, agent string, e Event) (*Answer, error) {
	if e.Session == "" || a.Home() == "" {
		return nil, errors.New("the payload has no session_id, or there is no home; this command is for Claude Code to run")
	}
	a.Active(agent)
	h := handler{a, agent, e, stateFile(a, agent, e.Session)}
	switch e.Name {
	case client.PromptEvent:
		return h.begin(ctx)
	case client.ToolEvent, client.FailureEvent:
		return nil, h.observe(ctx)
	case client.StopEvent:
		return h.end(ctx)
	case client.EndEvent:
		return nil, h.state.clear()
	}
	return nil, nil
}

type handler struct {
	app   *app.App
	agent string
	Event
	state state
}

func (h handler) begin(ctx context.Context) (answer *Answer, err error) {
	started := h.command(ctx)
	offers, record := h.app.Learning(ctx, h.agent)
	if !offers && !record {
		return nil, h.state.clear()
	}
	err = h.state.change(true, func(o *learn.Observer) {
		if note := o.Begin(h.Prompt, record); note != "" {
			answer = &Answer{Specific: &Context{h.Name, note}}
		}
		if started != nil {
			o.Observe(*started)
		}
	})
	return answer, err
}

// command returns the call that stands for the prompt, if that starts a skill.
func (h handler) command(ctx context.Context) *learn.Call {
	words := strings.Fields(h.Prompt)
	if len(words) == 0 || !strings.HasPrefix(words[0], "/") {
		return nil
	}
	word, served := strings.CutPrefix(words[0][1:], ownPrefix)
	if !served {
		word, served = strings.CutPrefix(word, client.ServerName+":")
	}
	if served && word == catalog.AnySkill && len(words) > 1 {
		word = words[1]
	}
	if strings.Contains(word, "/") { // a path
		return nil
	}
	call := h.consult(ctx, word, !served)
	if served && word == learn.Distill {
		call.UserOnly = true // so that it is neither recorded nor earns an offer
	}
	return &call
}

// consult returns the call for a skill, which may be one that knack does not have. Count
// says that knack did not serve it, and so has yet to record the load.
func (h handler) consult(ctx context.Context, name string, count bool) learn.Call {
	if view := h.view(ctx); view != nil {
		if loaded, err := view.Load(name, catalog.Person); err == nil {
			if count {
				view.Used(loaded)
			}
			return learn.Started(loaded.Listed)
		}
	}
	return learn.Call{Kind: learn.Consult, Tool: tools.LoadSkill, Arguments: []byte(name)}
}

// view is nil if the skills cannot be listed, which loses only a count.
func (h handler) view(ctx context.Context) *catalog.View {
	c, err := h.app.Catalog(h.agent)
	if err != nil {
		return nil
	}
	view, _ := c.View(ctx)
	return view
}

func (h handler) observe(ctx context.Context) error {
	if h.Interrupted || bookkeeping[h.Tool] {
		return nil
	}
	call := h.call(ctx)
	return h.state.change(false, func(o *learn.Observer) { o.Observe(call) })
}

// bookkeeping is Claude Code's tools that do no part of a task.
var bookkeeping = map[string]bool{
	"TodoWrite": true, "TaskCreate": true, "TaskUpdate": true, "TaskList": true, "TaskGet": true,
	"ToolSearch": true, "AskUserQuestion": true, "EnterPlanMode": true, "ExitPlanMode": true,
}

func (h handler) call(ctx context.Context) learn.Call {
	var input struct {
		Skill, Name, File string
		Path              string `json:"file_path"`
	}
	_ = json.Unmarshal(h.Input, &input) // a field of another type stays empty
	failed := h.Name == client.FailureEvent
	call := learn.Call{Tool: h.Tool, Arguments: h.Input}
	switch h.Tool {
	case "Skill":
		call = h.consult(ctx, strings.TrimPrefix(input.Skill, "/"), !failed)
	case "Read":
		if name := h.skillAt(ctx, input.Path); name != "" {
			call = h.consult(ctx, name, !failed)
		}
	case ownPrefix + tools.LoadSkill:
		call = h.consult(ctx, input.Name, false)
	case ownPrefix + tools.SaveSkill:
		call = tools.Call(tools.SaveSkill, h.Input, tools.Result{}, nil)
	case ownPrefix + tools.RunScript:
		failed = failed || tools.TellsOfFailedRun(h.Response)
		if parts := strings.Split(input.File, "/"); len(parts) > 2 && parts[0] == "skills" {
			ran := h.consult(ctx, parts[1], false)
			call.Skill, call.UserOnly = ran.Skill, ran.UserOnly
		}
	}
	call.Failed = failed
	return call
}

// skillAt returns the name of the skill whose document a path is, or "".
func (h handler) skillAt(ctx context.Context, path string) string {
	if !layout.IsEntry(filepath.Base(path)) {
		return ""
	}
	read, err := os.Stat(filepath.Dir(path))
	if view := h.view(ctx); err == nil && view != nil {
		for _, s := range view.Skills {
			if info, err := os.Stat(s.Location()); err == nil && os.SameFile(info, read) {
				return s.Name
			}
		}
	}
	return ""
}

func (h handler) end(ctx context.Context) (answer *Answer, err error) {
	var unrecorded error
	err = h.state.change(false, func(o *learn.Observer) {
		var offer *learn.Offer
		if offer, unrecorded = h.app.EndTurn(ctx, h.agent, o, h.Reply); offer != nil {
			answer = &Answer{SystemMessage: fmt.Sprintf("knack: %s Say yes if so.", offer.Question)}
		}
	})
	return answer, errors.Join(err, unrecorded)
}
