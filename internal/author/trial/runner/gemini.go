package runner

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
)

const geminiFolder = ".gemini"

// geminiPolicy lets a headless run load skills. Any rule of the user's has a priority at least as high.
const geminiPolicy = `[[rule]]
toolName = "activate_skill"
decision = "allow"
priority = 0
`

// gemini drives Gemini CLI, in a home of its own that holds the user's login and none of their skills.
type gemini struct {
	home     string
	settings object
}

func newGemini(home string) (driver, error) {
	home = folderFrom("GEMINI_CLI_HOME", home)
	settings, err := readObject(filepath.Join(home, geminiFolder, "settings.json"))
	if err != nil {
		return nil, err
	}
	return gemini{home: home, settings: settings}, nil
}

func (g gemini) model() string {
	return cmp.Or(os.Getenv("GEMINI_MODEL"), g.settings.section("model").text("name"))
}

func (g gemini) setup() string {
	return describeSetup(encode(g.settings), "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL")
}

func (g gemini) prepare(job Job, scratch string) (*launch, error) {
	own := filepath.Join(g.home, geminiFolder)
	dir := filepath.Join(scratch, geminiFolder)
	if err := link(g.home, scratch, ".env"); err != nil {
		return nil, err
	}
	logins := []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env"}
	if err := link(own, dir, logins...); err != nil {
		return nil, err
	}

	const policyFile = "knack-test.toml"
	policies := filepath.Join(dir, "policies")
	if err := mirror(filepath.Join(own, "policies"), policies, policyFile); err != nil {
		return nil, err
	}
	if err := writePrivate(filepath.Join(policies, policyFile), []byte(geminiPolicy)); err != nil {
		return nil, err
	}

	settings := g.settings.without("mcpServers", "mcp", "hooks", "skills", "context", "ide")
	settings.setIn("hooksConfig", "enabled", "false")
	settings.setIn("general", "enableAutoUpdate", "false")
	settings.setIn("general", "enableAutoUpdateNotification", "false")
	settings.setIn("advanced", "ignoreLocalEnv", "true") // a case's .env could send the user's key elsewhere
	if job.MaxTurns > 0 {
		settings.setIn("model", "maxSessionTurns", strconv.Itoa(job.MaxTurns))
	}
	if err := writePrivate(filepath.Join(dir, "settings.json"), encode(settings)); err != nil {
		return nil, err
	}

	// Gemini CLI does not start headless in a folder that it does not trust. The folder has no settings to trust.
	return &launch{
		args:      []string{"--output-format=stream-json"},
		env:       []string{"GEMINI_CLI_HOME=" + scratch, "GEMINI_CLI_TRUST_WORKSPACE=true", "NO_BROWSER=true"},
		skillsDir: filepath.Join(dir, "skills"),
	}, nil
}

type geminiEvent struct {
	Type       string
	Model      string
	Role       string
	Content    string
	ToolName   string `json:"tool_name"`
	ToolID     string `json:"tool_id"`
	Parameters json.RawMessage
	Status     string
	Message    string
	Error      struct{ Type, Message string }
	Stats      struct {
		TotalTokens int `json:"total_tokens"`
		InputTokens int `json:"input_tokens"`
	}
}

func (g gemini) read(line []byte, r *recording) {
	var event geminiEvent
	if !decode(line, &event) {
		return
	}

	switch event.Type {
	case "init":
		r.Model = event.Model
	case "message":
		if event.Role == "assistant" {
			r.continueSaying(event.Content)
		}
	case "tool_use":
		r.call(event.ToolID, event.ToolName, event.Parameters, g.loads(event, r))
	case "tool_result":
		r.result(event.ToolID, event.Status == "success")
	case "error":
		r.lastRetry = event.Message
	case "result":
		r.finished = true
		r.InputTokens = event.Stats.InputTokens
		r.OutputTokens = event.Stats.TotalTokens - event.Stats.InputTokens // its own count leaves out thinking
		if event.Error.Type == "FatalTurnLimitedError" {
			r.OutOfTurns = true
		} else if event.Status != "success" {
			r.problem = cmp.Or(event.Error.Message, r.lastRetry, "the turn failed")
		}
	}
}

func (gemini) loads(call geminiEvent, r *recording) []string {
	var input object
	decode(call.Parameters, &input)
	switch call.ToolName {
	case "activate_skill":
		return r.named(input.text("name"))
	case "read_file":
		return r.readBy(input.text("file_path"))
	}
	return nil
}
