// Package runner gives one prompt to an agent, with chosen skills and no others, and reports what the agent did.
// The agent is one of the user's coding clients, run headless, or knack's own loop.
package runner

import (
	"context"
	"encoding/json"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// The names that --runner takes.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	GeminiCLI  = "gemini-cli"
	OpenCode   = "opencode"
	Loop       = "model"
)

// Names lists the runners.
func Names() []string { return []string{ClaudeCode, Codex, GeminiCLI, OpenCode, Loop} }

// A Runner runs jobs, and may be given several at once.
type Runner interface {
	// Name is one of [Names].
	Name() string
	// Model is the model that was asked for, or else the one in the client's settings. It is "" if the client chooses.
	Model() string
	// Setup changes with whatever else shapes a run and can be seen: the model's endpoint, and a client's settings.
	// It may hold keys, so only a hash of it may be shown or stored.
	Setup() string
	// Run returns an [*Error] if the agent did not finish, together with as much of the transcript as there is.
	// If ctx is cancelled, it returns ctx's error.
	Run(ctx context.Context, job Job) (*Transcript, error)
}

// Options choose a runner's model.
type Options struct {
	// Model is the name that a client is given with its own flag. If it is "", the client's settings choose.
	Model string
	// Client is the model of the runner [Loop], which alone needs it.
	Client *model.Client
}

// New returns the runner of a name. It fails if the client is not installed.
func New(name string, options Options) (Runner, error) {
	switch name {
	case ClaudeCode, Codex, GeminiCLI, OpenCode:
		return newHeadless(name, options.Model)
	case Loop:
		return newLoop(options.Client)
	}
	return nil, fault.Invalidf("there is no runner %q; choose %s", name, text.List(Names(), "or"))
}

// A Job is one run of one case.
type Job struct {
	Prompt string
	// Dir is the scratch working folder, with the case's files already in it. The caller makes and removes it.
	// After the run it holds those files and what the agent wrote, and nothing of the runner's.
	Dir string
	// Skills are all that the agent is offered, exactly as given: the caller leaves out evals/.
	Skills []Skill
	// Timeout and MaxTurns are limits. Zero means none, or the agent's own.
	Timeout  time.Duration
	MaxTurns int
}

// A Skill is offered to the agent in a folder of this name.
type Skill struct {
	Name string
	Tree *tree.Tree
}

// A Transcript is what an agent did.
type Transcript struct {
	Answer string `json:"answer"` // the last message
	Steps  []Step `json:"steps"`
	// Loaded names the job's skills that the agent loaded, each once.
	Loaded []string `json:"loaded"`
	// Model is the model that answered, if the client says so.
	Model string `json:"model,omitempty"`
	// InputTokens includes cached ones. Both counts are 0 if the model's server gives none.
	InputTokens  int           `json:"input_tokens"`
	OutputTokens int           `json:"output_tokens"`
	Duration     time.Duration `json:"duration_ns"`
	// OutOfTurns says that the agent was stopped at the job's MaxTurns. That is a result, and no error.
	OutOfTurns bool `json:"out_of_turns,omitempty"`
}

// Tokens returns all the tokens that the run used.
func (t *Transcript) Tokens() int { return t.InputTokens + t.OutputTokens }

// A Step is a message of the agent's or, if Tool is set, a call of a tool.
type Step struct {
	Text string `json:"text,omitempty"`
	// Tool is the client's own name for the tool, such as "Bash" or "run_shell_command".
	Tool  string          `json:"tool,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
	// Failed says that the call was refused, or ended in an error.
	Failed bool `json:"failed,omitempty"`
}

// A Failure is a way in which a run ends without a result. None says anything about the skill.
type Failure string

// The failures.
const (
	Crashed     Failure = "crash"
	TimedOut    Failure = "timeout"
	RateLimited Failure = "rate-limit"
)

// An Error says why an agent did not finish.
type Error struct {
	Failure Failure
	Runner  string
	Detail  string // one line, safe to print
}

func (e *Error) Error() string {
	switch e.Failure {
	case TimedOut:
		return e.Runner + " ran out of time: " + e.Detail
	case RateLimited:
		return e.Runner + " hit a rate limit: " + e.Detail
	default:
		return e.Runner + " failed: " + e.Detail
	}
}

// FaultKind implements [fault.Error].
func (e *Error) FaultKind() fault.Kind { return fault.Unavailable }
