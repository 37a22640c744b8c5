// Package script runs a program for an agent, within limits of time and output,
// and with little of the environment. It is not a sandbox: the program has all of
// the user's powers.
package script

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Language is one that a program can be in.
type Language struct {
	Name       string
	extensions []string // the usual one first
	programs   []string // of which the first on PATH runs it
}

var languages = []Language{
	{"python", []string{".py"}, []string{"python3", "python"}},
	{"node", []string{".js", ".mjs", ".cjs"}, []string{"node"}},
	{"ruby", []string{".rb"}, []string{"ruby"}},
	{"bash", []string{".sh", ".bash"}, []string{"bash"}},
	{"elixir", []string{".exs"}, []string{"elixir"}},
}

var aliases = map[string]string{"python3": "python", "py": "python", "javascript": "node", "js": "node", "sh": "bash", "shell": "bash"}

// Names lists the languages.
func Names() []string {
	names := make([]string, len(languages))
	for i, l := range languages {
		names[i] = l.Name
	}
	return names
}

// Extension returns the one that a file in the language has.
func (l Language) Extension() string { return l.extensions[0] }

// LanguageOf takes a name if there is one, else the file's extension, else its first line.
func LanguageOf(name, file string, content []byte) (Language, error) {
	candidates := []string{strings.ToLower(name)}
	if line, _, _ := bytes.Cut(bytes.TrimPrefix(content, []byte(bom)), []byte("\n")); name == "" && bytes.HasPrefix(line, []byte("#!")) {
		// Digits part words too, so that python3.11 is python.
		candidates = strings.FieldsFunc(string(line), func(r rune) bool { return r <= '9' })
	}
	for _, l := range languages {
		if name == "" && slices.Contains(l.extensions, strings.ToLower(filepath.Ext(file))) {
			return l, nil
		}
	}
	for _, l := range languages {
		if slices.ContainsFunc(candidates, func(c string) bool { return c == l.Name || aliases[c] == l.Name }) {
			return l, nil
		}
	}
	return Language{}, fault.Invalidf("give language as %s", text.List(Names(), "or"))
}

const bom = "\uFEFF"

// Check refuses a file that was saved in a way that its interpreter would misread.
// It runs where it lies, so knack cannot clean it on the way.
func (l Language) Check(content []byte) error {
	line, _, _ := bytes.Cut(content, []byte("\n"))
	switch marked := bytes.HasPrefix(line, []byte(bom)); {
	case l.Name == "bash" && bytes.HasSuffix(line, []byte("\r")):
		return fault.Invalidf("it has CRLF line ends, which bash misreads; save it with LF")
	case marked && (l.Name == "bash" || l.Name == "node" && bytes.HasPrefix(line, []byte(bom+"#!"))):
		return fault.Invalidf("it starts with a byte order mark, which %s misreads; save it as plain UTF-8", l.Name)
	}
	return nil
}

// A Runner is an operator's limits.
type Runner struct {
	Dir       string // that programs start in; "" for this process's
	Timeout   time.Duration
	MaxOutput int      // bytes of each stream
	Allowed   []string // variables that a skill may declare, and so get
}

// An Outcome is how a program ended.
type Outcome struct {
	ExitCode int    `json:"exitCode"` // -1 if it was killed
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	Signal   string `json:"signal,omitempty"` // that killed it
	TimedOut bool   `json:"timedOut,omitempty"`
	// Withheld are the variables that it declares and the operator has not allowed.
	Withheld []string `json:"withheld,omitempty"`
}

// base is what programs need to start, and to find their own files.
var base = strings.Fields("PATH HOME LANG LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME TZ TMPDIR USER SYSTEMROOT TEMP TMP USERPROFILE PATHEXT")

func (r Runner) environment(declared []string) (env, withheld []string) {
	// Python would otherwise write bytecode into the skill, which no scan can read,
	// and lose what it had printed when it is killed.
	given := map[string]string{"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
	for _, name := range slices.Concat(base, declared) {
		value, set := os.LookupEnv(name)
		allowed := slices.Contains(base, name) || slices.Contains(r.Allowed, name) && !strings.HasPrefix(strings.ToUpper(name), "KNACK_")
		if !allowed {
			withheld = append(withheld, name)
		} else if set {
			given[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		env = append(env, name+"="+given[name])
	}
	return env, withheld
}

// outputDelay is how long a program's children get, once it has exited, to write what they hold.
const outputDelay = 500 * time.Millisecond

// An ending is a program's exit code, or -1 and the signal that killed it.
type ending struct {
	code   int
	signal string
}

// Run runs the file at an absolute path. No shell reads its arguments. What it has started is
// killed when it exits or its time is up, as far as the system allows.
func (r Runner) Run(ctx context.Context, l Language, file string, args, declared []string) (*Outcome, error) {
	found := slices.IndexFunc(l.programs, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
	if found < 0 {
		return nil, fault.Invalidf("%s is not installed, or not on PATH; use another language, or ask the user to install it", l.programs[0])
	}

	limited, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()

	env, withheld := r.environment(declared)
	stdout, stderr := &ends{limit: r.MaxOutput}, &ends{limit: r.MaxOutput}
	cmd := exec.CommandContext(limited, l.programs[found], append([]string{file}, args...)...)
	cmd.Dir, cmd.Env = r.Dir, env
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = outputDelay

	ended, err := run(cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", l.programs[found], err)
	}
	return &Outcome{
		ExitCode: ended.code,
		Signal:   ended.signal,
		Stdout:   stdout.String(),
		Stderr:   stderr.String(),
		TimedOut: ended.code != 0 && errors.Is(limited.Err(), context.DeadlineExceeded),
		Withheld: withheld,
	}, ctx.Err()
}

// ends keeps the start and the end of a stream, since errors come last.
type ends struct {
	limit      int
	head, tail []byte
	total      int64
}

func (e *ends) Write(p []byte) (int, error) {
	e.total += int64(len(p))
	room := min(e.limit/2-len(e.head), len(p))
	e.head, e.tail = append(e.head, p[:room]...), append(e.tail, p[room:]...)
	if over := len(e.tail) - (e.limit - e.limit/2); over > 0 {
		e.tail = e.tail[:copy(e.tail, e.tail[over:])]
	}
	return len(p), nil
}

func (e *ends) String() string {
	gap := ""
	if cut := e.total - int64(len(e.head)+len(e.tail)); cut > 0 {
		gap = "\n[" + text.Size(cut) + " left out]\n"
	}
	return strings.ToValidUTF8(string(e.head)+gap+string(e.tail), "\uFFFD")
}
