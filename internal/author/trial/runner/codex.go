package runner

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A table is a part of Codex's settings.
type table = map[string]any

// codex drives Codex. It has no flag to leave out the user's skills, so it gets a home without them.
type codex struct {
	home     string
	dir      string // Codex's own folder
	settings table
}

func newCodex(home string) (driver, error) {
	c := codex{home: home, dir: folderFrom("CODEX_HOME", filepath.Join(home, ".codex")), settings: table{}}
	file := filepath.Join(c.dir, "config.toml")
	content, err := readSettings(file)
	if err != nil {
		return nil, err
	}
	if err := toml.Unmarshal([]byte(content), &c.settings); err != nil {
		return nil, unreadable(file, err)
	}
	return c, nil
}

// setting returns a string from the user's default profile, or else from the top of the settings.
func (c codex) setting(key string) string {
	name, _ := c.settings["profile"].(string)
	profiles, _ := c.settings["profiles"].(table)
	profile, _ := profiles[name].(table)
	inProfile, _ := profile[key].(string)
	atTop, _ := c.settings[key].(string)
	return cmp.Or(inProfile, atTop)
}

func (c codex) model() string { return c.setting("model") }

func (c codex) setup() string {
	settings, _ := toml.Marshal(c.settingsForRun()) // prepare reports a failure
	return describeSetup(settings, "OPENAI_BASE_URL")
}

func (c codex) prepare(_ Job, scratch string) (*launch, error) {
	home := filepath.Join(scratch, "home")
	dir := filepath.Join(home, ".codex")
	if err := mirror(c.home, home, ".agents", ".codex"); err != nil {
		return nil, err
	}
	if err := link(c.dir, dir, "auth.json", ".env", "rules"); err != nil {
		return nil, err
	}
	settings, err := toml.Marshal(c.settingsForRun())
	if err != nil {
		return nil, err
	}
	if err := writePrivate(filepath.Join(dir, "config.toml"), settings); err != nil {
		return nil, err
	}

	// Codex does not set up the helpers of its sandbox in a folder that lies below the temporary one.
	temporary := filepath.Join(scratch, "tmp")
	if err := os.Mkdir(temporary, 0o700); err != nil {
		return nil, err
	}

	args := []string{"exec", "--json", "--ephemeral", "--skip-git-repo-check"}
	if strings.Contains(c.setting("sandbox_mode")+c.setting("default_permissions"), "danger") {
		args = append(args, "--sandbox=workspace-write")
	}
	return &launch{
		args: args,
		env: []string{
			"HOME=" + home, "USERPROFILE=" + home, "CODEX_HOME=" + dir, "CODEX_SQLITE_HOME=" + dir,
			"TMPDIR=" + temporary,
		},
		skillsDir: filepath.Join(home, ".agents", "skills"),
	}, nil
}

func (c codex) settingsForRun() table {
	settings := maps.Clone(c.settings)
	for _, key := range []string{
		"mcp_servers", "hooks", "notify", "skills", "plugins", "marketplaces", "agents", "projects",
		"developer_instructions", "sqlite_home", "log_dir",
	} {
		delete(settings, key)
	}
	for _, key := range []string{"model_catalog_json", "model_instructions_file"} {
		if path, ok := settings[key].(string); ok && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
			settings[key] = filepath.Join(c.dir, path)
		}
	}
	settings["check_for_update_on_startup"] = false
	settings["project_root_markers"] = []string{} // or the skills of a repository above the scratch folder count

	// An account's plugins and apps come with the login, and bring skills.
	features := table{}
	own, _ := settings["features"].(table)
	maps.Copy(features, own)
	maps.Copy(features, table{"plugins": false, "apps": false, "memories": false})
	settings["features"] = features
	return settings
}

type codexEvent struct {
	Type    string
	Message string
	Error   struct{ Message string }
	Item    object
	Usage   struct {
		InputTokens  int `json:"input_tokens"`
		OutputTokens int `json:"output_tokens"`
	}
}

// codexMention matches a skill's name in a prompt, for which Codex adds the skill itself and reports no event.
var codexMention = regexp.MustCompile(`\$([\w-]+)`)

func (c codex) read(line []byte, r *recording) {
	var event codexEvent
	if !decode(line, &event) {
		return
	}

	switch event.Type {
	case "turn.started":
		for _, mention := range codexMention.FindAllStringSubmatch(r.job.Prompt, -1) {
			r.load(r.named(mention[1]))
		}
	case "item.completed":
		c.readItem(event.Item, r)
	case "error":
		r.lastRetry = event.Message
	case "turn.failed":
		r.problem = cmp.Or(event.Error.Message, "the turn failed")
	case "turn.completed":
		r.finished = true
		r.InputTokens = event.Usage.InputTokens
		r.OutputTokens = event.Usage.OutputTokens
	}
}

func (codex) readItem(item object, r *recording) {
	kind := item.text("type")
	switch kind {
	case "agent_message":
		r.say(item.text("text"))
	case "command_execution", "file_change", "mcp_tool_call", "collab_tool_call", "web_search":
		input := item.without("id", "type", "status", "exit_code", "aggregated_output", "result", "error")
		id := item.text("id")
		r.call(id, kind, encode(input), r.readBy(item.text("command")))
		status := item.text("status")
		r.result(id, status != "failed" && status != "declined")
	}
}
