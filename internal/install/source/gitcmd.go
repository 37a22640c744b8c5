package source

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/text"
)

// baseGitOptions keep git from starting other programs, or work that outlives the command.
var baseGitOptions = []string{
	"-c", "protocol.ext.allow=never",
	"-c", "gc.auto=0",
	"-c", "maintenance.auto=false",
	"-c", "core.fsmonitor=false",
}

// repositoryVariables are removed from git's environment. When knack runs inside a git hook, they
// point at the project's own repository.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR",
}

// command returns a git command that runs in the repository.
func (r *repository) command(ctx context.Context, stdin string, args ...string) *exec.Cmd {
	options := slices.Clone(baseGitOptions)
	if r.remote {
		options = append(options, "--git-dir=.")
	}

	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, r.options, args)...)
	cmd.Dir = r.dir
	cmd.Stdin = strings.NewReader(stdin)
	cmd.WaitDelay = time.Second

	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	cmd.Env = append(cmd.Env,
		"LC_ALL=C", // gitSaid needs git's messages in English
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(r.dir),
		"GIT_NO_REPLACE_OBJECTS=1",
	)
	if !r.Interactive {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0")
		endWithChildren(cmd)
	}
	return cmd
}

// offlineCommand returns a git command that cannot reach the network, even for a missing object.
func (r *repository) offlineCommand(ctx context.Context, stdin string, args ...string) *exec.Cmd {
	cmd := r.command(ctx, stdin, args...)
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none")
	return cmd
}

// runOffline runs git without access to the network, and returns its output.
func (r *repository) runOffline(ctx context.Context, args ...string) ([]byte, error) {
	return gitOutput(r.offlineCommand(ctx, "", args...), &gitStderr{})
}

// runOnline runs a git command that contacts the remote, and returns its output. It reports git's
// progress, and ends the command if the server stalls.
func (r *repository) runOnline(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	ctx, stall := r.watchStall(ctx)
	defer stall.stop()

	stderr := &gitStderr{onLine: func(line string) {
		stall.reset()
		r.reportProgress("Fetching " + path.Base(Redact(r.spec.Location)) + ": " + Redact(line))
	}}
	out, err := gitOutput(r.command(ctx, stdin, args...), stderr)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return out, err
}

func gitOutput(cmd *exec.Cmd, stderr *gitStderr) ([]byte, error) {
	cmd.Stderr = stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("git is not installed, or not on PATH")
	}
	if err != nil {
		return nil, stderr.failure()
	}
	return out, nil
}

// A gitStderr keeps the end of git's standard error, to explain a failure.
type gitStderr struct {
	tail   []byte
	onLine func(line string) // receives the last line of each write; may be nil
}

func (s *gitStderr) Write(p []byte) (int, error) {
	const keptBytes = 4096
	s.tail = append(s.tail, p...)
	s.tail = s.tail[max(len(s.tail)-keptBytes, 0):]

	lines := bytes.FieldsFunc(p, isLineEnd)
	if s.onLine != nil && len(lines) > 0 {
		s.onLine(strings.TrimSpace(string(lines[len(lines)-1])))
	}
	return len(p), nil
}

func isLineEnd(r rune) bool {
	return r == '\n' || r == '\r'
}

// failure returns git's message as an error, without its progress lines, warnings and hints.
func (s *gitStderr) failure() error {
	var lines []string
	for line := range strings.FieldsFuncSeq(string(s.tail), isLineEnd) {
		isNoise := containsAny(line, "% (", " objects:", "Total ", "warning:", "hint:")
		if !isNoise && strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return errGitSilent
	}

	message := text.Fold(strings.Join(lines, " "))
	return &gitError{message: text.Shorten(message, 400)}
}

// errGitSilent means that git failed and printed no reason.
var errGitSilent = errors.New("git failed")

// A gitError is the message with which a git command failed.
type gitError struct {
	message string
}

func (e *gitError) Error() string {
	if containsAny(e.message, "Authentication", "could not read Username", "Permission denied") {
		return "git says: " + e.message + "; if it is private, sign in so that 'git ls-remote' works on it"
	}
	return "git says: " + e.message
}

// gitSaid reports whether err is a failure of git whose message has one of the phrases. git exits
// with 128 for every fatal error, so only the message tells the causes apart.
func gitSaid(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && containsAny(failure.message, phrases...)
}

func containsAny(s string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s, phrase) })
}
