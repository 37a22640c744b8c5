package hook

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/tools"
)

// mcpPrefix starts the names that Claude Code gives to knack's MCP tools and prompts.
const mcpPrefix = "mcp__" + client.ServerName + "__"

// bookkeepingTools are the tools of Claude Code that do no part of a task.
var bookkeepingTools = map[string]bool{
	"AskUserQuestion": true,
	"EnterPlanMode":   true,
	"ExitPlanMode":    true,
	"TaskCreate":      true,
	"TaskGet":         true,
	"TaskList":        true,
	"TaskUpdate":      true,
	"TodoWrite":       true,
	"ToolSearch":      true,
}

// promptCall returns the call that stands for a prompt such as "/deploy", or nil if the prompt does
// not start a skill.
func (h handler) promptCall(ctx context.Context) *learn.Call {
	name, viaKnack, ok := parseCommand(h.event.Prompt)
	if !ok {
		return nil
	}

	// knack's server has counted the loads that went through it.
	call := h.skillCall(ctx, name, !viaKnack)
	if viaKnack && name == learn.Distill {
		call.UserOnly = true // so that the turn is not recorded, and earns no offer
	}
	return &call
}

// parseCommand returns the name of the skill that a slash command starts. viaKnack reports that the
// command is one of knack's MCP prompts, and not one of Claude Code's own.
func parseCommand(prompt string) (name string, viaKnack, ok bool) {
	words := strings.Fields(prompt)
	if len(words) == 0 || !strings.HasPrefix(words[0], "/") {
		return "", false, false
	}

	name, viaKnack = strings.CutPrefix(words[0][1:], mcpPrefix)
	if !viaKnack {
		name, viaKnack = strings.CutPrefix(name, client.ServerName+":")
	}
	if viaKnack && name == catalog.AnySkill && len(words) > 1 {
		name = words[1]
	}

	if strings.Contains(name, "/") { // the prompt starts with a path
		return "", false, false
	}
	return name, viaKnack, true
}

// A toolInput holds the arguments that name a skill, in each of the tools that can use one.
type toolInput struct {
	Skill string // Claude Code's Skill
	Path  string `json:"file_path"` // Claude Code's Read
	Name  string // knack's load_skill
	File  string // knack's run_script
}

// toolCall returns the call that a tool event reports.
func (h handler) toolCall(ctx context.Context) learn.Call {
	var input toolInput
	_ = json.Unmarshal(h.event.Input, &input) // a field of another type stays empty

	failed := h.event.Name == client.FailureEvent
	call := learn.Call{Tool: h.event.Tool, Arguments: h.event.Input}
	switch h.event.Tool {
	case "Skill":
		call = h.skillCall(ctx, strings.TrimPrefix(input.Skill, "/"), !failed)
	case "Read":
		if name := h.skillAt(ctx, input.Path); name != "" {
			call = h.skillCall(ctx, name, !failed)
		}
	case mcpPrefix + tools.LoadSkill:
		call = h.skillCall(ctx, input.Name, false)
	case mcpPrefix + tools.SaveSkill:
		call = tools.Call(tools.SaveSkill, h.event.Input, tools.Result{}, nil)
	case mcpPrefix + tools.RunScript:
		failed = failed || tools.ReportsFailedRun(h.event.Response)

		// A skill's own script is named skills/NAME/PATH.
		if parts := strings.Split(input.File, "/"); len(parts) > 2 && parts[0] == "skills" {
			owner := h.skillCall(ctx, parts[1], false)
			call.Skill = owner.Skill
			call.UserOnly = owner.UserOnly
		}
	}

	call.Failed = failed
	return call
}

// skillCall returns the call that loads a skill, which need not be a skill that knack has.
// countLoad says that Claude Code read the skill by itself, so that knack has yet to count the load.
func (h handler) skillCall(ctx context.Context, name string, countLoad bool) learn.Call {
	unknown := learn.Call{Kind: learn.Consult, Tool: tools.LoadSkill, Arguments: []byte(name)}

	view := h.view(ctx)
	if view == nil {
		return unknown
	}
	loaded, err := view.Load(name, catalog.Person)
	if err != nil {
		return unknown
	}

	if countLoad {
		view.Used(loaded)
		h.markCounted(ctx, loaded.Listed.Name)
	}
	return learn.Started(loaded.Listed)
}

// markCounted keeps 'knack usage --from-clients' from counting a load again. If the database cannot be written,
// the load is not counted here either, and the recorder reports that.
func (h handler) markCounted(ctx context.Context, name string) {
	db, err := h.app.Loads.Store(ctx)
	if err != nil {
		return
	}
	_ = db.MarkCounted(ctx, h.agent, "claude-code", store.ClientLoads{Name: name, Day: store.Day(time.Now()), Times: 1})
}

// skillAt returns the name of the skill whose SKILL.md is at a path, or "".
func (h handler) skillAt(ctx context.Context, path string) string {
	if !layout.IsEntry(filepath.Base(path)) {
		return ""
	}
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return ""
	}
	view := h.view(ctx)
	if view == nil {
		return ""
	}

	for _, listed := range view.Skills {
		if info, err := os.Stat(listed.Location()); err == nil && os.SameFile(info, folder) {
			return listed.Name
		}
	}
	return ""
}

// view returns the agent's skills, or nil if they cannot be listed. That is not worth an error in
// the conversation, since it loses only the count of a load.
func (h handler) view(ctx context.Context) *catalog.View {
	skills, err := h.app.Catalog(h.agent)
	if err != nil {
		return nil
	}
	view, _ := skills.View(ctx)
	return view
}
