package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const claudeFolder = ".claude"

// claude drives Claude Code. It keeps the user's own folder, to which the login in a keychain is tied, but is
// told to read only the project's skills and settings. The user's settings come back through a flag.
type claude struct{ settings object }

func newClaude(home string) (driver, error) {
	dir := folderFrom("CLAUDE_CONFIG_DIR", filepath.Join(home, claudeFolder))
	settings, err := readObject(filepath.Join(dir, "settings.json"))
	if err != nil {
		return nil, err
	}
	return claude{settings: settings}, nil
}

func (c claude) model() string {
	const variable = "ANTHROPIC_MODEL"
	return cmp.Or(c.settings.section("env").text(variable), os.Getenv(variable), c.settings.text("model"))
}

func (c claude) setup() string {
	return describeSetup(encode(c.settings), "ANTHROPIC_BASE_URL", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX")
}

func (c claude) prepare(job Job, scratch string) (*launch, error) {
	settings := c.settings.without(
		"hooks", "enabledPlugins", "extraKnownMarketplaces", "skillOverrides", "agent", "outputStyle", "statusLine")
	settings["disableAllHooks"] = encode(true)
	settings["autoMemoryEnabled"] = encode(false)
	file := filepath.Join(scratch, "settings.json")
	if err := writePrivate(file, encode(settings)); err != nil {
		return nil, err
	}

	args := []string{
		"--print", "--output-format=stream-json", "--verbose", "--no-session-persistence",
		"--setting-sources=project", "--settings", file, "--strict-mcp-config",
		"--permission-mode=" + c.permissionMode(), "--allowedTools=Skill",
	}
	if job.MaxTurns > 0 {
		args = append(args, "--max-turns="+strconv.Itoa(job.MaxTurns))
	}
	return &launch{
		args:      args,
		env:       []string{"DISABLE_AUTOUPDATER=1", "CLAUDECODE="}, // it may refuse to start inside another session
		skillsDir: filepath.Join(job.Dir, claudeFolder, "skills"),
	}, nil
}

// permissionMode returns the user's mode, unless that checks nothing or only makes plans.
func (c claude) permissionMode() string {
	mode := c.settings.section("permissions").text("defaultMode")
	switch mode {
	case "acceptEdits", "auto", "dontAsk":
		return mode
	}
	return "default"
}

type claudeEvent struct {
	Type    string
	Subtype string
	Model   string
	Message struct{ Content []claudeBlock }
	// Parent is set in the events of a subagent.
	Parent string `json:"parent_tool_use_id"`

	Error       string
	ErrorStatus int `json:"error_status"`

	IsError    bool `json:"is_error"`
	Result     string
	Errors     []string
	ModelUsage map[string]struct {
		InputTokens              int
		CacheReadInputTokens     int
		CacheCreationInputTokens int
		OutputTokens             int
	}
}

type claudeBlock struct {
	Type      string
	Text      string
	ID        string
	Name      string
	Input     json.RawMessage
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
}

func (c claude) read(line []byte, r *recording) {
	var event claudeEvent
	if !decode(line, &event) {
		return
	}

	switch {
	case event.Subtype == "init":
		r.Model = event.Model
	case event.Subtype == "api_retry":
		r.lastRetry = fmt.Sprintf("%d %s", event.ErrorStatus, event.Error)
	case event.Type == "result":
		c.readResult(event, r)
	case event.Error != "":
		return // the client has put its own complaint in the model's mouth, and the result repeats it
	}

	for _, block := range event.Message.Content {
		switch {
		case block.Type == "text" && event.Type == "assistant" && event.Parent == "":
			r.say(block.Text)
		case block.Type == "tool_use":
			r.call(block.ID, block.Name, block.Input, c.loads(block, r))
		case block.Type == "tool_result":
			r.result(block.ToolUseID, !block.IsError)
		}
	}
}

func (claude) readResult(event claudeEvent, r *recording) {
	r.finished = true
	r.InputTokens = 0
	r.OutputTokens = 0
	for _, used := range event.ModelUsage {
		r.InputTokens += used.InputTokens + used.CacheReadInputTokens + used.CacheCreationInputTokens
		r.OutputTokens += used.OutputTokens
	}

	if event.Subtype == "error_max_turns" {
		r.OutOfTurns = true
	} else if event.IsError {
		r.problem = cmp.Or(event.Result, strings.Join(event.Errors, "; "), event.Subtype)
	}
}

func (claude) loads(call claudeBlock, r *recording) []string {
	var input object
	decode(call.Input, &input)
	switch call.Name {
	case "Skill":
		return r.named(strings.TrimPrefix(input.text("skill"), "/"))
	case "Read":
		return r.readBy(input.text("file_path"))
	case "Bash":
		return r.readBy(input.text("command"))
	}
	return nil
}
