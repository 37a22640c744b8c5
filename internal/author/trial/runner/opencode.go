package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// openCodeFiles are the settings in OpenCode's folder. A later one wins.
var openCodeFiles = []string{"config.json", "opencode.json", "opencode.jsonc"}

// openCodeExtras are the entries of OpenCode's folder that a run goes without.
var openCodeExtras = []string{
	"skill", "skills", "plugin", "plugins", "tool", "tools", "command", "commands", "AGENTS.md",
	"node_modules", "package.json", "package-lock.json", ".gitignore",
}

// openCodeLock says that the library for plugins is installed. OpenCode would otherwise download it in each run.
const openCodeLock = `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`

// openCode drives OpenCode. It keeps the folder with its login, and gets other settings and another database.
type openCode struct {
	home      string
	configDir string // the folder above OpenCode's own
	// files are the settings by the names in openCodeFiles.
	files map[string]object
	// named and inline are the settings that OPENCODE_CONFIG and OPENCODE_CONFIG_CONTENT give.
	named  object
	inline object
}

func newOpenCode(home string) (driver, error) {
	o := openCode{
		home:      home,
		configDir: folderFrom("XDG_CONFIG_HOME", filepath.Join(home, ".config")),
		files:     map[string]object{},
	}
	var err error
	for _, name := range openCodeFiles {
		o.files[name], err = readObject(filepath.Join(o.configDir, "opencode", name))
		if err != nil {
			return nil, err
		}
	}
	if file := os.Getenv("OPENCODE_CONFIG"); file != "" {
		o.named, err = readObject(file)
		if err != nil {
			return nil, err
		}
	}
	o.inline, err = parseObject("OPENCODE_CONFIG_CONTENT", os.Getenv("OPENCODE_CONFIG_CONTENT"))
	if err != nil {
		return nil, err
	}
	return o, nil
}

func (o openCode) model() string {
	model := ""
	for _, name := range openCodeFiles {
		model = cmp.Or(o.files[name].text("model"), model)
	}
	return cmp.Or(o.inline.text("model"), o.named.text("model"), model)
}

func (o openCode) setup() string {
	return describeSetup(slices.Concat(encode(o.files), encode(o.named), encode(o.inline)))
}

func (o openCode) prepare(_ Job, scratch string) (*launch, error) {
	home := filepath.Join(scratch, "home")
	configDir := filepath.Join(scratch, "config")
	dir := filepath.Join(configDir, "opencode")
	if err := mirror(o.home, home, ".opencode"); err != nil {
		return nil, err
	}
	if err := mirror(o.configDir, configDir, "opencode"); err != nil {
		return nil, err
	}
	leftOut := slices.Concat(openCodeFiles, openCodeExtras)
	if err := mirror(filepath.Join(o.configDir, "opencode"), dir, leftOut...); err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Join(dir, "node_modules"), 0o700); err != nil {
		return nil, err
	}

	named := filepath.Join(scratch, "named.json")
	files := map[string][]byte{
		named:                                   o.settingsForRun(o.named),
		filepath.Join(dir, "package-lock.json"): []byte(openCodeLock),
	}
	for name, settings := range o.files {
		files[filepath.Join(dir, name)] = o.settingsForRun(settings)
	}
	for path, content := range files {
		if err := writePrivate(path, content); err != nil {
			return nil, err
		}
	}

	return &launch{
		args: []string{"run", "--format=json", "--title=knack-test"}, // with no title, it pays a model for one
		env: []string{
			"HOME=" + home, "USERPROFILE=" + home, "XDG_CONFIG_HOME=" + configDir,
			"OPENCODE_DB=" + filepath.Join(scratch, "sessions.db"),
			"OPENCODE_CONFIG=" + named, "OPENCODE_CONFIG_DIR=" + dir,
			"OPENCODE_CONFIG_CONTENT=" + string(o.settingsForRun(o.inline)),
			"OPENCODE_PURE=1", "OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1",
			"OPENCODE_DISABLE_CLAUDE_CODE=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
		},
		skillsDir: filepath.Join(dir, "skills"),
	}, nil
}

func (openCode) settingsForRun(settings object) []byte {
	return encode(settings.without("mcp", "plugin", "skills", "command", "instructions", "share", "autoshare"))
}

type openCodeEvent struct {
	Type  string
	Error struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
	Part struct {
		Text   string
		Tool   string
		CallID string
		State  struct {
			Status string
			Input  json.RawMessage
		}
		Reason string
		Tokens struct {
			Input     int
			Output    int
			Reasoning int
			Cache     struct{ Read, Write int }
		}
	}
}

func (o openCode) read(line []byte, r *recording) {
	var event openCodeEvent
	if !decode(line, &event) {
		return
	}

	part := event.Part
	switch event.Type {
	case "step_start":
		r.finished = false
		r.OutOfTurns = r.job.MaxTurns > 0 && r.turns >= r.job.MaxTurns
	case "text":
		r.say(part.Text)
	case "tool_use":
		r.call(part.CallID, part.Tool, part.State.Input, o.loads(part.Tool, part.State.Input, r))
		r.result(part.CallID, part.State.Status == "completed")
	case "step_finish":
		r.turns++
		r.InputTokens += part.Tokens.Input + part.Tokens.Cache.Read + part.Tokens.Cache.Write
		r.OutputTokens += part.Tokens.Output + part.Tokens.Reasoning
		r.finished = part.Reason != "tool-calls"
		r.mayEnd = true
	case "error":
		r.problem = cmp.Or(event.Error.Data.Message, event.Error.Name, "the turn failed")
		if status := event.Error.Data.StatusCode; status != 0 {
			r.problem = fmt.Sprintf("%d %s", status, r.problem)
		}
	}
}

func (openCode) loads(tool string, arguments json.RawMessage, r *recording) []string {
	var input object
	decode(arguments, &input)
	switch tool {
	case "skill":
		return r.named(input.text("name"))
	case "read":
		return r.readBy(input.text("filePath"))
	case "bash":
		return r.readBy(input.text("command"))
	}
	return nil
}
