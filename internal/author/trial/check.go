package trial

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/knack/knack/internal/author/trial/runner"
)

// What a check counts.
const (
	patternCheck = "pattern" // matches of Pattern in Target
	fileCheck    = "file"    // files that the agent wrote, and that match Target's path
	toolCheck    = "tool"    // calls like Call
	orderCheck   = "order"   // 1 if the first call like Call came before the first like Then
)

// The sources of a target.
const (
	inAnswer    = "last_message"
	inTrace     = "trace"
	inFileNames = "files"
	inFile      = "file"
)

// matchTimeout bounds a third party's pattern, which can backtrack without end.
const matchTimeout = 2 * time.Second

// sameTools lists the names that clients give to one tool, so that a case serves with every runner.
var sameTools = [][]string{
	{"bash", "shell", "run_shell_command", "command_execution", "exec_command"},
	{"read", "read_file"},
	{"write", "write_file"},
	{"edit", "replace", "apply_patch", "file_change"},
}

// A Check is graded without a model. It passes if it counts from Least to Most of something.
type Check struct {
	Kind        string
	Text        string
	Weight      float64
	Least, Most int

	Pattern    string
	Target     target
	Call, Then call
}

// An outcome is what a run left behind.
type outcome struct {
	transcript *runner.Transcript
	dir        *scratch
}

func (c Check) passes(o outcome) (bool, error) {
	count, err := c.count(o)
	return count >= c.Least && count <= c.Most, err
}

func (c Check) count(o outcome) (int, error) {
	switch c.Kind {
	case patternCheck:
		return countMatches(c.Pattern, o.textOf(c.Target))
	case fileCheck:
		glob := globPattern(c.Target.Path)
		others := func(name string) bool { return !glob.MatchString(name) }
		return len(slices.DeleteFunc(o.dir.written(), others)), nil
	case toolCheck:
		positions, err := c.Call.positionsIn(o.transcript)
		return len(positions), err
	}

	first, err := c.Call.positionsIn(o.transcript)
	if err != nil {
		return 0, err
	}
	then, err := c.Then.positionsIn(o.transcript)
	if len(first) > 0 && len(then) > 0 && first[0] < then[0] {
		return 1, err
	}
	return 0, err
}

func (o outcome) textOf(t target) string {
	switch t.Source {
	case inTrace:
		var lines []string
		for _, step := range o.transcript.Steps {
			lines = append(lines, strings.TrimSpace(step.Text+" "+step.Tool+" "+string(step.Input)))
		}
		return strings.Join(lines, "\n")
	case inFileNames:
		return strings.Join(o.dir.written(), "\n")
	case inFile:
		return o.dir.text(t.Path)
	}
	return o.transcript.Answer
}

// positionsIn returns the steps that are such a call. A call that was refused counts, since the agent made it.
func (c call) positionsIn(transcript *runner.Transcript) ([]int, error) {
	var positions []int
	for i, step := range transcript.Steps {
		if !isSameTool(c.Tool, step.Tool) {
			continue
		}
		matches, err := countMatches(c.InputMatch, string(step.Input))
		if err != nil {
			return nil, err
		}
		if matches > 0 {
			positions = append(positions, i)
		}
	}
	return positions, nil
}

func isSameTool(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	hasBoth := func(names []string) bool { return slices.Contains(names, a) && slices.Contains(names, b) }
	return a == b || slices.ContainsFunc(sameTools, hasBoth)
}

// compile reads a pattern. Cases are written for JavaScript and Python, so it must allow lookaround.
func compile(pattern string) (*regexp2.Regexp, error) {
	compiled, err := regexp2.Compile(pattern, regexp2.RE2)
	if err != nil {
		return nil, fmt.Errorf("the pattern %.80q is not valid: %.120s", pattern, err.Error())
	}
	compiled.MatchTimeout = matchTimeout
	return compiled, nil
}

func countMatches(pattern, in string) (int, error) {
	if pattern == "" {
		return 1, nil
	}
	compiled, err := compile(pattern)
	if err != nil {
		return 0, err
	}

	deadline := time.Now().Add(matchTimeout) // the pattern's own limit holds for each match
	count := 0
	match, err := compiled.FindStringMatch(in)
	for match != nil && time.Now().Before(deadline) {
		count++
		match, err = compiled.FindNextMatch(match)
	}
	if err != nil || match != nil {
		return 0, fmt.Errorf("the pattern %.80q took over %v; make it simpler", pattern, matchTimeout)
	}
	return count, nil
}

// globPattern matches paths. In a glob, * stays within a name, and **/ stands for any folders.
func globPattern(glob string) *regexp.Regexp {
	wildcards := strings.NewReplacer(`\*\*/`, `(?:.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`)
	return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(glob)) + "$")
}
