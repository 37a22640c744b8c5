package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools/script"
)

type runArgs struct {
	File     string   `json:"file,omitempty" jsonschema:"skills/NAME/scripts/FILE, or scripts/FILE for one that you saved."`
	Code     string   `json:"code,omitempty" jsonschema:"A program, instead of file."`
	Language string   `json:"language,omitempty"`
	Args     []string `json:"args,omitempty" jsonschema:"Passed as they are, with no shell."`
	Save     string   `json:"save,omitempty" jsonschema:"With code: keep it under this name, such as report.py, if it exits 0."`
}

var runSchema = schemaOf[runArgs](oneOf("language", script.Names()))

type runResult struct {
	*script.Outcome
	Saved     string `json:"saved,omitempty"` // the file that runs the code again
	SaveError string `json:"saveError,omitempty"`
}

// runTool keeps the scripts that the agent saves in a folder of the agent's own.
func runTool(s *Session, runner script.Runner, ownScripts string) Tool {
	return Tool{
		Name: RunScript,
		Description: "Run a skill's script, one that you have saved, or a short program. " +
			"It runs on the user's machine with their powers.",
		InputSchema: runSchema(),
		Call: typed(s.Catalog, func(ctx context.Context, view *catalog.View, args runArgs) (Result, error) {
			args.Save = strings.TrimPrefix(args.Save, "scripts/")
			return runCall{runArgs: args, session: s, view: view, runner: runner, ownScripts: ownScripts}.run(ctx)
		}),
	}
}

// A runCall is one call of run_script.
type runCall struct {
	runArgs
	session    *Session
	view       *catalog.View
	runner     script.Runner
	ownScripts string
}

func (c runCall) run(ctx context.Context) (Result, error) {
	if (c.File == "") == (c.Code == "") {
		return Result{}, fault.Invalidf("give either file or code")
	}
	if c.Save != "" && (c.Code == "" || !isPlainFileName(c.Save)) {
		return Result{}, fault.Invalidf("save goes with code, and is a plain file name such as report.py")
	}

	if c.File != "" {
		found, err := c.findScript()
		if err != nil {
			return Result{}, err
		}
		return c.execute(ctx, found)
	}

	scratch, err := os.MkdirTemp("", "knack-run-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)

	written, err := c.writeCode(scratch)
	if err != nil {
		return Result{}, err
	}
	return c.execute(ctx, written)
}

func isPlainFileName(name string) bool {
	if name != filepath.Base(name) || strings.HasPrefix(name, ".") {
		return false
	}
	return !strings.Contains(name, `\`) && !strings.ContainsFunc(name, text.IsControl)
}

func (c runCall) execute(ctx context.Context, p program) (Result, error) {
	outcome, err := c.runner.Run(ctx, p.language, p.path, c.Args, p.variables)
	if err != nil {
		return Result{}, err
	}

	ran := runResult{Outcome: outcome}
	if c.Save != "" {
		err = c.saveCode(outcome)
		if err != nil {
			ran.SaveError = err.Error()
		} else {
			ran.Saved = "scripts/" + c.Save
		}
	}

	result, err := resultOf(c.describe(ran), ran)
	result.Failed = outcome.ExitCode != 0
	result.Skill = p.skill
	return result, err
}

func (c runCall) saveCode(trial *script.Outcome) error {
	if trial.ExitCode != 0 {
		return errors.New("it did not exit 0")
	}
	return disk.Replace(filepath.Join(c.ownScripts, c.Save), nil, []byte(c.Code), 0o644)
}

func (c runCall) describe(ran runResult) string {
	var b strings.Builder
	fmt.Fprintf(&b, "exit %d\n", ran.ExitCode)
	if ran.TimedOut {
		fmt.Fprintf(&b, "It was stopped after %v (scripts.timeout_seconds).\n", c.runner.Timeout)
	} else if ran.Signal != "" {
		fmt.Fprintf(&b, "A signal ended it: %s.\n", ran.Signal)
	}
	if len(ran.Withheld) > 0 {
		fmt.Fprintf(&b, "It did not get %s; the user can allow any variable but KNACK_* in scripts.allow_env.\n",
			text.Line(text.List(ran.Withheld, "and")))
	}

	writeStream(&b, "stdout", ran.Stdout)
	writeStream(&b, "stderr", ran.Stderr)

	if ran.Saved != "" {
		fmt.Fprintf(&b, "Saved. Run it again with file %s\n", ran.Saved)
	} else if ran.SaveError != "" {
		fmt.Fprintf(&b, "It was not saved: %s\n", ran.SaveError)
	}
	return b.String()
}

func writeStream(b *strings.Builder, name, output string) {
	if output != "" {
		fmt.Fprintf(b, "--- %s ---\n%s\n", name, strings.TrimSuffix(output, "\n"))
	}
}

// ReportsFailedRun reports whether a result of run_script has an exit code other than 0. It reads the
// result as text or as JSON, after a client has wrapped that in JSON of its own.
func ReportsFailedRun(wrapped []byte) bool {
	firstDigit := regexp.MustCompile(`(?:"exit |exitCode\\*": ?)(-?\d)`).FindSubmatch(wrapped)
	return firstDigit != nil && string(firstDigit[1]) != "0"
}
