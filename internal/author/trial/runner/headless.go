package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools/script"
)

// A driver knows one client's settings, flags and events.
type driver interface {
	// model returns the model that the user's settings name, or "".
	model() string
	// setup returns the user's settings, and the variables that name an endpoint. It is the same while they are.
	setup() string
	// prepare writes what the client needs for one run, and says how to start it.
	prepare(job Job, scratch string) (*launch, error)
	// read adds one line of the client's output to a recording.
	read(line []byte, r *recording)
}

// A launch is how to start a client. The prompt is never among the arguments.
type launch struct {
	args []string
	env  []string
	// skillsDir is the folder in which the job's skills lie.
	skillsDir string
}

// A product is what knack knows of a client before it reads the user's settings.
type product struct {
	program    string
	npmPackage string
	// settings are the names in a working folder from which the client would take hooks, servers or permissions.
	settings []string
	// hasCommands says that the client takes a prompt which starts with a slash for a command.
	hasCommands bool
	newDriver   func(home string) (driver, error)
}

var products = map[string]product{
	ClaudeCode: {
		program:     "claude",
		npmPackage:  "@anthropic-ai/claude-code",
		settings:    []string{claudeFolder},
		hasCommands: true,
		newDriver:   newClaude,
	},
	Codex: {
		program:    "codex",
		npmPackage: "@openai/codex",
		settings:   []string{".codex"},
		newDriver:  newCodex,
	},
	GeminiCLI: {
		program:     "gemini",
		npmPackage:  "@google/gemini-cli",
		settings:    []string{geminiFolder},
		hasCommands: true,
		newDriver:   newGemini,
	},
	OpenCode: {
		program:    "opencode",
		npmPackage: "opencode-ai",
		settings:   []string{".opencode"},
		newDriver:  newOpenCode,
	},
}

// modelName leaves out all that cmd.exe acts on, since npm installs programs on Windows as batch files.
var modelName = regexp.MustCompile(`^[A-Za-z0-9][\w.:/@+~\[\]-]*$`)

// A headless runner starts one of the user's clients for each job.
type headless struct {
	name        string
	path        string // of the program
	chosenModel string
	product     product
	driver      driver
}

func newHeadless(name, model string) (Runner, error) {
	p := products[name]
	if model != "" && !modelName.MatchString(model) {
		return nil, fault.Invalidf("%.80q is not the name of a model; give it as %s --model takes it", model, p.program)
	}
	path, err := exec.LookPath(p.program)
	if err != nil {
		return nil, fault.NotFoundf("the runner %s needs %s on your PATH; install it with npm install -g %s",
			name, p.program, p.npmPackage)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fault.Invalidf("cannot find the settings of %s: %w", name, err)
	}
	d, err := p.newDriver(home)
	if err != nil {
		return nil, err
	}
	return &headless{name: name, path: path, chosenModel: model, product: p, driver: d}, nil
}

func (h *headless) Name() string { return h.name }

func (h *headless) Model() string {
	if h.chosenModel != "" {
		return h.chosenModel
	}
	return h.driver.model()
}

func (h *headless) Setup() string { return h.driver.setup() }

// describeSetup joins a client's encoded settings and the values of some variables.
func describeSetup(settings []byte, variables ...string) string {
	parts := []string{string(settings)}
	for _, name := range variables {
		parts = append(parts, os.Getenv(name))
	}
	return strings.Join(parts, "\n")
}

func (h *headless) Run(ctx context.Context, job Job) (*Transcript, error) {
	for _, name := range h.product.settings {
		path := filepath.Join(job.Dir, name)
		if _, err := os.Lstat(path); err == nil {
			return nil, fault.Invalidf("the case's files include %s, from which %s would take hooks and permissions; "+
				"move that folder below another, or choose another runner", name, h.name)
		}
		defer remove(path)
	}

	scratch, err := os.MkdirTemp("", "knack-client-")
	if err != nil {
		return nil, err
	}
	defer remove(scratch)

	l, err := h.driver.prepare(job, disk.RealPath(scratch))
	if err != nil {
		return nil, fmt.Errorf("preparing %s: %w", h.name, err)
	}
	if err := writeSkills(l.skillsDir, job.Skills); err != nil {
		return nil, err
	}
	return h.record(ctx, job, l)
}

// record runs the client to its end, and reads its events as they come.
func (h *headless) record(ctx context.Context, job Job, l *launch) (*Transcript, error) {
	limited, stop := withTimeout(ctx, job.Timeout)
	defer stop()

	r := newRecording(job)
	events := &lineWriter{onLine: func(line []byte) {
		if r.OutOfTurns {
			return
		}
		h.driver.read(line, r)
		if r.OutOfTurns {
			stop()
		}
	}}
	complaints := &tailWriter{}

	cmd := h.command(limited, job, l)
	cmd.Stdout = events
	cmd.Stderr = complaints
	started := time.Now()
	exitCode, err := script.RunCommand(cmd)
	events.flush()
	transcript := r.finish(time.Since(started))

	hasEnded := r.finished || r.mayEnd && err == nil && exitCode == 0
	switch {
	case ctx.Err() != nil:
		return transcript, ctx.Err()
	case r.OutOfTurns, hasEnded && r.problem == "":
		return transcript, nil
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		if isRateLimit(r.lastRetry) {
			return transcript, failed(h.name, r.lastRetry)
		}
		failure := timedOut(h.name, job.Timeout)
		if r.lastRetry != "" {
			failure.Detail += ", while it was retrying after: " + printable(r.lastRetry)
		}
		return transcript, failure
	case err != nil:
		return transcript, failed(h.name, "cannot start it: "+err.Error())
	case r.problem != "":
		return transcript, failed(h.name, r.problem)
	case complaints.String() != "":
		return transcript, failed(h.name, complaints.String())
	}
	return transcript, failed(h.name, fmt.Sprintf("it ended with code %d and no answer", exitCode))
}

func (h *headless) command(ctx context.Context, job Job, l *launch) *exec.Cmd {
	args := slices.Clone(l.args)
	if h.chosenModel != "" {
		args = append(args, "--model="+h.chosenModel)
	}
	prompt := job.Prompt
	if h.product.hasCommands && strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		prompt = "Request: " + prompt
	}

	cmd := exec.CommandContext(ctx, h.path, args...)
	cmd.Dir = job.Dir
	cmd.Env = append(cmd.Environ(), l.env...)
	cmd.Stdin = strings.NewReader(prompt)
	cmd.WaitDelay = time.Second
	return cmd
}

func withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}

// rateLimitWords are how the clients word a refusal to serve more for now. Most give no code for it.
var rateLimitWords = regexp.MustCompile(`(?i)\b[45]29\b|rate[ _-]?limit|too many requests|usage limit|` +
	`hit your .{0,20}limit|quota|resource.exhausted|overloaded`)

func isRateLimit(problem string) bool { return rateLimitWords.MatchString(problem) }

// failed returns the error for what a client has complained of.
func failed(runner, problem string) *Error {
	failure := Crashed
	if isRateLimit(problem) {
		failure = RateLimited
	}
	return &Error{Failure: failure, Runner: runner, Detail: printable(problem)}
}

func printable(problem string) string { return text.Line(text.Shorten(text.Fold(problem), 400)) }

func timedOut(runner string, limit time.Duration) *Error {
	return &Error{Failure: TimedOut, Runner: runner, Detail: fmt.Sprintf("it was stopped after %v", limit)}
}
