package trial

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

const (
	casesFolder = "evals"
	casesFile   = "evals.json"
	exampleCase = `{"evals": [{"prompt": "...", "checks": [{"type": "contains", "value": "4711"}]}]}`

	// triggerTurns is enough to see whether an agent loads a skill. The rest of the work would be paid for in vain.
	triggerTurns = 4

	// A case's own numbers are a third party's, and spend the user's money.
	mostRepeats    = 50
	longestTimeout = time.Hour
	maxCaseBytes   = 16 << 20
)

// triggerFiles are the names under which other tools keep cases that only say whether a skill should load.
var triggerFiles = []string{"eval_queries.json", "trigger_eval.json"}

// ErrNoCases is in the error for a skill or folder that has no file of cases.
var ErrNoCases = errors.New("no cases")

// A Case is a prompt, and what should come of it.
type Case struct {
	ID     string
	Prompt string
	Files  []tree.File // in the working folder at the start

	Checks       []Check
	Expectations []Expectation
	Reference    string // a good result in prose, for the judge

	// ShouldTrigger says whether the agent should load the skill. It is nil if the case does not say.
	ShouldTrigger *bool

	Repeats  int
	MaxTurns int
	Timeout  time.Duration

	digest string
}

// An Expectation is prose that the judge holds a run to.
type Expectation struct {
	Text   string
	Weight float64
}

// IsTask reports whether a run of the case can be graded, and so compared with the baseline.
func (c *Case) IsTask() bool { return len(c.Checks)+len(c.Expectations) > 0 }

// fullPrompt also names the case's files that the prompt does not, as other tools' harnesses do.
func (c *Case) fullPrompt() string {
	var unnamed []string
	for _, f := range c.Files {
		if !strings.Contains(c.Prompt, f.Path) {
			unnamed = append(unnamed, f.Path)
		}
	}
	if len(unnamed) == 0 {
		return c.Prompt
	}
	return c.Prompt + "\n\nInput files, in the working folder: " + text.ShortList(unnamed, 20)
}

// A Suite is the cases of one skill.
type Suite struct {
	Cases []*Case
	// Skipped says which cases cannot be run, and why.
	Skipped []string
	// Digest covers all that the cases say, and their files. How they are spelled does not count.
	Digest string
	// From is the absolute path of cases that do not lie in the skill, and otherwise "".
	From string
}

// CasesOf reads the cases in a skill's evals folder.
func CasesOf(name string, files *tree.Tree) (*Suite, error) {
	r := reader{skill: name, fsys: files.AsFolder().FS(), suite: &Suite{}}
	err := r.readFolder(casesFolder)
	if errors.Is(err, ErrNoCases) {
		return nil, fault.Invalidf("%s has %w; write some in %s/%s, such as: %s",
			name, err, casesFolder, casesFile, exampleCase)
	}
	return r.finish(name, err)
}

// CasesAt reads a skill's cases from a file, a folder of cases, or a folder that has an evals folder. Their
// files must lie in that folder or, if it is named evals, in the one above.
func CasesAt(name, location string) (*Suite, error) {
	abs, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(abs)
	if err != nil {
		return nil, fault.Invalidf("cannot read %s: %w", location, disk.Cause(err))
	}

	dir, file := abs, ""
	if !info.IsDir() {
		dir, file = filepath.Dir(abs), filepath.Base(abs)
	} else if disk.IsDir(filepath.Join(abs, casesFolder)) {
		dir = filepath.Join(abs, casesFolder)
	}
	top, folder := dir, "."
	if filepath.Base(dir) == casesFolder {
		top, folder = filepath.Dir(dir), casesFolder
	}

	root, err := os.OpenRoot(top) // no link leads out of it
	if err != nil {
		return nil, fault.Invalidf("cannot read %s: %w", top, disk.Cause(err))
	}
	defer root.Close()

	r := reader{skill: name, fsys: root.FS(), suite: &Suite{From: abs}}
	if file != "" {
		return r.finish(location, r.readJSON(path.Join(folder, file)))
	}
	return r.finish(location, r.readFolder(folder))
}

// A reader gathers cases from the files of a skill or a plugin.
type reader struct {
	skill string
	fsys  fs.FS
	suite *Suite
}

func (r reader) readFolder(folder string) error {
	for _, name := range append([]string{casesFile}, triggerFiles...) {
		file := path.Join(folder, name)
		if !r.has(file) {
			continue
		}
		if err := r.readJSON(file); err != nil {
			return err
		}
	}

	entries, _ := fs.ReadDir(r.fsys, folder) // a folder that is missing has no cases
	var unknown []string
	for _, entry := range entries {
		inside := path.Join(folder, entry.Name())
		if !r.has(path.Join(inside, promptFile)) && !r.has(path.Join(inside, caseFile)) {
			unknown = append(unknown, entry.Name())
			continue
		}
		if err := r.add(r.readPluginCase(inside)); err != nil {
			return fmt.Errorf("%s: %w", inside, err)
		}
	}

	switch {
	case len(r.suite.Cases)+len(r.suite.Skipped) > 0:
		return nil
	case r.has(path.Join(folder, casesFile)):
		return fmt.Errorf("%w, since %s is empty", ErrNoCases, casesFile)
	case len(unknown) > 0:
		return fmt.Errorf("%w that knack can read, only %s", ErrNoCases, text.ShortList(unknown, 3))
	}
	return ErrNoCases
}

func (r reader) has(name string) bool {
	_, err := fs.Stat(r.fsys, name)
	return err == nil
}

// A skipError is a case that is well formed, and that knack does not run.
type skipError struct{ id, reason string }

func (e *skipError) Error() string { return "case " + e.id + " is skipped: " + e.reason }

// add takes what the reading of one case returned.
func (r reader) add(c *Case, err error) error {
	if skipped, ok := errors.AsType[*skipError](err); ok {
		r.suite.Skipped = append(r.suite.Skipped, skipped.Error())
		return nil
	}
	if err != nil {
		return err
	}
	if strings.TrimSpace(c.Prompt) == "" {
		return errors.New("it has no prompt, question or query")
	}
	if c.Repeats < 0 || c.MaxTurns < 0 || c.Timeout < 0 {
		return errors.New("runs, max_turns and timeout_seconds cannot be negative")
	}
	if !c.IsTask() && c.MaxTurns == 0 {
		c.MaxTurns = triggerTurns
	}
	c.Repeats = min(c.Repeats, mostRepeats)
	c.Timeout = min(c.Timeout, longestTimeout)

	if err := c.seal(); err != nil {
		return err
	}
	// A copy would count as a second, independent case, and so narrow the interval for nothing.
	isCopy := func(other *Case) bool { return other.digest == c.digest }
	if i := slices.IndexFunc(r.suite.Cases, isCopy); i >= 0 {
		return r.add(nil, &skipError{id: c.ID, reason: "it is the same as case " + r.suite.Cases[i].ID})
	}

	given := c.ID
	for n := 2; slices.ContainsFunc(r.suite.Cases, func(other *Case) bool { return other.ID == c.ID }); n++ {
		c.ID = fmt.Sprintf("%s (%d)", given, n)
	}
	r.suite.Cases = append(r.suite.Cases, c)
	return nil
}

// seal computes the digest of all that a run of the case depends on.
func (c *Case) seal() error {
	content := *c
	content.ID = ""
	content.Repeats = 0
	encoded, err := json.Marshal(content)
	c.digest = hashOf(string(encoded))
	return err
}

func (r reader) finish(where string, err error) (*Suite, error) {
	if err != nil {
		return nil, fault.Invalidf("%s: %w", where, err)
	}
	if len(r.suite.Cases) == 0 && len(r.suite.Skipped) > 0 {
		return nil, fault.Invalidf("%s has no case that can be run: %s", where, text.ShortList(r.suite.Skipped, 3))
	}
	if len(r.suite.Cases) == 0 {
		return nil, fault.Invalidf("%s has %w; write some, such as: %s", where, ErrNoCases, exampleCase)
	}

	var digests []string
	for _, c := range r.suite.Cases {
		digests = append(digests, c.digest)
	}
	slices.Sort(digests)
	r.suite.Digest = "sha256:" + hashOf(digests...)
	return r.suite, nil
}

// readText reads a file in any encoding of Unicode, and gives it Unix line ends.
func (r reader) readText(name string) (string, error) {
	data, err := readRegular(r.fsys, name, maxCaseBytes)
	if err != nil {
		return "", err
	}
	src, err := text.Read(data)
	return text.Unix(src), err
}

// readRegular reads a file, and refuses a pipe, a device, and more bytes than a limit.
func readRegular(fsys fs.FS, name string, limit int64) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, disk.Cause(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("it is over the limit of %s", text.Size(limit))
	}
	return fs.ReadFile(fsys, name)
}
