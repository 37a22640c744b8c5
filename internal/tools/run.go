package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools/script"
)

// RunScript is the name of the tool that runs programs.
const RunScript = "run_script"

type runArgs struct {
	File     string   `json:"file"`
	Code     string   `json:"code"`
	Language string   `json:"language"`
	Args     []string `json:"args"`
	Save     string   `json:"save"`
}

// A program is what is about to be run.
type program struct {
	path     string
	language script.Language
	skill    *catalog.Skill // nil if it is the agent's own
	declared []string       // the variables that its skill asks for
}

type ran struct {
	*script.Outcome
	Saved     string `json:"saved,omitempty"` // the file that runs it again
	SaveError string `json:"saveError,omitempty"`
}

// Run returns the tool. Own is the folder of the agent's own scripts.
func Run(s *Session, runner script.Runner, own string) Tool {
	return Tool{
		Name:        RunScript,
		Description: "Run a skill's script, one that you have saved, or a short program. It runs on the user's machine with their powers.",
		InputSchema: Schema{
			Type: "object",
			Properties: map[string]Schema{
				"file":     {Type: "string", Description: "skills/NAME/scripts/FILE, or scripts/FILE for one that you saved."},
				"code":     {Type: "string", Description: "A program, instead of file."},
				"language": {Type: "string", Enum: script.Names()},
				"args":     {Type: "array", Items: &Schema{Type: "string"}, Description: "Passed as they are, with no shell."},
				"save":     {Type: "string", Description: "With code: keep it under this name, such as report.py, if it exits 0."},
			},
		},
		Call: typed(s.Catalog, func(ctx context.Context, view *catalog.View, args runArgs) (Result, error) {
			return running{s, view, runner, own}.call(ctx, args)
		}),
	}
}

type running struct {
	session *Session
	view    *catalog.View
	runner  script.Runner
	own     string
}

func (r running) call(ctx context.Context, args runArgs) (Result, error) {
	var p program
	var err error
	switch args.Save = strings.TrimPrefix(args.Save, "scripts/"); {
	case (args.File == "") == (args.Code == ""):
		err = fault.Invalidf("give either file or code")
	case args.Save != "" && (args.Code == "" || args.Save != filepath.Base(args.Save) || strings.HasPrefix(args.Save, ".") ||
		strings.Contains(args.Save, `\`) || strings.ContainsFunc(args.Save, text.IsControl)):
		err = fault.Invalidf("save goes with code, and is a plain file name such as report.py")
	case args.File != "":
		p, err = r.locate(args)
	default:
		var scratch string
		if scratch, err = os.MkdirTemp("", "knack-run-"); err == nil {
			defer os.RemoveAll(scratch)
			p, err = r.draft(scratch, args)
		}
	}
	if err != nil {
		return Result{}, err
	}
	outcome, err := r.runner.Run(ctx, p.language, p.path, args.Args, p.declared)
	if err != nil {
		return Result{}, err
	}
	result := ran{Outcome: outcome}
	if args.Save != "" {
		result.Saved, result.SaveError = r.save(args, outcome)
	}
	structured, err := json.Marshal(result)
	return Result{Text: r.describe(result), Structured: structured, Failed: outcome.ExitCode != 0, Skill: p.skill}, err
}

func (r running) draft(scratch string, args runArgs) (p program, err error) {
	if p.language, err = script.LanguageOf(args.Language, args.Save, []byte(args.Code)); err != nil {
		return p, err
	}
	if args.Save != "" {
		if later, err := script.LanguageOf("", args.Save, []byte(args.Code)); err != nil || later.Name != p.language.Name {
			return p, fault.Invalidf("end save with %s, so that it can be run again", p.language.Extension())
		}
		if disk.Exists(filepath.Join(r.own, args.Save)) {
			return p, fault.Invalidf("scripts/%s exists, and is not overwritten; choose another name", args.Save)
		}
	}
	if err := p.language.Check([]byte(args.Code)); err != nil {
		return p, fmt.Errorf("cannot run the code: %w", err)
	}
	// A name can change how a program runs: json.py imports itself.
	p.path = filepath.Join(scratch, cmp.Or(args.Save, "program"+p.language.Extension()))
	return p, os.WriteFile(p.path, []byte(args.Code), 0o600)
}

func (r running) save(args runArgs, trial *script.Outcome) (file, whyNot string) {
	if trial.ExitCode != 0 {
		return "", "it did not exit 0"
	}
	if err := disk.Replace(filepath.Join(r.own, args.Save), nil, []byte(args.Code), 0o644); err != nil {
		return "", err.Error()
	}
	return "scripts/" + args.Save, ""
}

// locate finds a script where it lies, through the same confined reads as a load.
func (r running) locate(args runArgs) (p program, err error) {
	var content []byte
	switch parts := strings.SplitN(path.Clean(strings.ReplaceAll(args.File, `\`, "/")), "/", 3); {
	case len(parts) >= 2 && parts[0] == "scripts":
		name := path.Join(parts[1:]...)
		p.path = filepath.Join(r.own, filepath.FromSlash(name))
		if content, err = fs.ReadFile(disk.Dir(r.own), name); err != nil {
			return p, fault.Invalidf("you have saved no %.100q; a skill's script is skills/NAME/scripts/FILE", args.File)
		}
	case len(parts) == 3 && parts[0] == "skills" && strings.HasPrefix(parts[2], "scripts/"):
		if p, content, err = r.inSkill(parts[1], parts[2]); err != nil {
			return p, err
		}
	default:
		return p, fault.Invalidf("file is skills/NAME/scripts/FILE, or scripts/FILE")
	}
	if p.language, err = script.LanguageOf(args.Language, p.path, content); err == nil {
		err = p.language.Check(content)
	}
	if err != nil {
		return p, fmt.Errorf("cannot run %.100q: %w", args.File, err)
	}
	return p, nil
}

func (r running) inSkill(name, file string) (p program, content []byte, err error) {
	loaded, err := r.session.load(r.view, name)
	if err != nil {
		return p, nil, err
	}
	if loaded.Trust == catalog.Community {
		return p, nil, fault.Invalidf("nobody has reviewed %s, so its scripts do not run; the user can read it with: knack review %[1]s", loaded.Name)
	}
	if content, err = loaded.ReadFile(file); err != nil {
		return p, nil, err
	}
	folder := loaded.Folder()
	if folder == "" {
		return p, nil, fault.Invalidf("%s has no folder on disk to run from", loaded.Name)
	}
	for _, v := range loaded.Requires.Env {
		p.declared = append(p.declared, v.Name)
	}
	r.view.Used(loaded)
	p.path, p.skill = filepath.Join(folder, filepath.FromSlash(file)), loaded.Listed
	return p, content, nil
}

func (r running) describe(o ran) string {
	var b strings.Builder
	if fmt.Fprintf(&b, "exit %d\n", o.ExitCode); o.TimedOut {
		fmt.Fprintf(&b, "It was stopped after %v (scripts.timeout_seconds).\n", r.runner.Timeout)
	} else if o.Signal != "" {
		fmt.Fprintf(&b, "A signal ended it: %s.\n", o.Signal)
	}
	if len(o.Withheld) > 0 {
		fmt.Fprintf(&b, "It did not get %s; the user can allow any variable but KNACK_* in scripts.allow_env.\n", text.Line(text.List(o.Withheld, "and")))
	}
	for _, stream := range [][2]string{{"stdout", o.Stdout}, {"stderr", o.Stderr}} {
		if stream[1] != "" {
			fmt.Fprintf(&b, "--- %s ---\n%s\n", stream[0], strings.TrimSuffix(stream[1], "\n"))
		}
	}
	if o.Saved != "" {
		fmt.Fprintf(&b, "Saved. Run it again with file %s\n", o.Saved)
	} else if o.SaveError != "" {
		fmt.Fprintf(&b, "It was not saved: %s\n", o.SaveError)
	}
	return b.String()
}

// TellsOfFailedRun reads a result of the tool, as text or as JSON, that a client has
// wrapped in JSON of its own.
func TellsOfFailedRun(wrapped []byte) bool {
	code := regexp.MustCompile(`(?:"exit |exitCode\\*": ?)(-?\d)`).FindSubmatch(wrapped)
	return code != nil && string(code[1]) != "0"
}
