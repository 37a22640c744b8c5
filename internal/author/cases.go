package author

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// EvalsFile is where a skill keeps its own cases.
const EvalsFile = "evals/evals.json"

const (
	maxCasesBytes = 64 << 20
	exampleCase   = `{"query": "...", "expected": "skill-name"}`
)

// A Case is a query, and the skills that should or should not be found by it.
type Case struct {
	Query    string
	Expected []string // any of them will do
	Group    string
	Negative bool // none of them should come first
}

// A record is a case in any spelling that authors use, or a file that lists some.
type record struct {
	Query, Prompt, Question string
	Group                   json.RawMessage
	Expected                json.RawMessage
	ExpectedSkill           json.RawMessage `json:"expected_skill"`
	Acceptable              json.RawMessage `json:"acceptable_skills"`
	ShouldTrigger           *bool           `json:"should_trigger"`

	SkillName    string `json:"skill_name"`
	Evals, Cases []record
}

// OwnerOf returns the name and folder of the skill whose evals folder holds a file, or two empty strings.
func OwnerOf(path string, limits skill.Limits) (name, folder string) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", ""
	}
	evals := filepath.Dir(abs)
	if filepath.Base(evals) != filepath.Dir(EvalsFile) {
		return "", ""
	}

	folder = filepath.Dir(evals)
	s, err := skill.Open(disk.Dir(folder), ".", skill.WithLimits(limits), skill.WithFolderName(filepath.Base(folder)))
	if err != nil {
		return "", ""
	}
	return s.Name, folder
}

// CasesIn reads a file of cases, which may be a pipe.
func CasesIn(path, owner string) ([]Case, error) {
	data, err := readAtMost(path, maxCasesBytes+1)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	if len(data) > maxCasesBytes {
		return nil, fmt.Errorf("%s is over the limit of %s; split it", path, text.Size(maxCasesBytes))
	}

	cases, err := parseCases(path, data, owner)
	if err != nil {
		return nil, err
	}
	if cases == nil {
		return nil, fmt.Errorf("%s holds no cases; write one on each line: %s", path, exampleCase)
	}
	return cases, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// Cases reads the skill's own cases. The error is fs.ErrNotExist if it has none.
func (t Target) Cases() ([]Case, error) {
	s, err := t.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", t.Path, err)
	}
	data, err := s.ReadFile(EvalsFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	return parseCases(filepath.Join(t.Path, EvalsFile), data, s.Name)
}

// parseCases reads JSON values, one after another: cases, lists of them, or
// objects with a list in evals or cases. A case that names no skill is the owner's.
func parseCases(file string, data []byte, owner string) ([]Case, error) {
	src, err := text.Read(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	src = text.Unix(src)

	var cases []Case
	decoder := json.NewDecoder(strings.NewReader(src))
	for {
		rest := strings.TrimLeft(src[decoder.InputOffset():], " \t\n")
		start := len(src) - len(rest)

		records, err := nextRecords(decoder)
		if errors.Is(err, io.EOF) {
			return cases, nil
		}
		if err != nil {
			return nil, caseError(file, src, start, err)
		}
		cases, err = appendCases(cases, records, owner)
		if err != nil {
			return nil, caseError(file, src, start, err)
		}
	}
}

// caseError names the line on which a faulty value starts. In a .json file, which is one long
// value, a syntax error has its own line.
func caseError(file, src string, offset int, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.HasSuffix(file, ".json") {
		offset = min(int(syntax.Offset), len(src))
	}
	line := 1 + strings.Count(src[:offset], "\n")
	return fmt.Errorf("%s:%d: %w; a case is %s", file, line, err, exampleCase)
}

// nextRecords decodes the next value, which is a record or a list of records.
func nextRecords(decoder *json.Decoder) ([]record, error) {
	var raw json.RawMessage
	if err := decoder.Decode(&raw); err != nil {
		return nil, err
	}
	if raw[0] != '[' {
		raw = slices.Concat([]byte("["), raw, []byte("]"))
	}

	var records []record
	err := json.Unmarshal(raw, &records)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.ToLower(cmp.Or(wrong.Field, "a case"))
		return nil, fmt.Errorf("%s cannot be a JSON %s", field, wrong.Value)
	}
	return records, err
}

func appendCases(cases []Case, records []record, owner string) ([]Case, error) {
	for i, r := range records {
		var err error
		cases, err = r.appendTo(cases, cmp.Or(owner, r.SkillName))
		if err != nil && len(records) > 1 {
			return nil, fmt.Errorf("case %d: %w", i+1, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// appendTo appends the cases that a record lists, or the case that it is.
func (r record) appendTo(cases []Case, owner string) ([]Case, error) {
	if r.Evals != nil || r.Cases != nil {
		return appendCases(cases, slices.Concat(r.Evals, r.Cases), owner)
	}

	c, err := r.asCase(owner)
	if err != nil {
		return nil, err
	}
	if c.Expected == nil { // a negative case about no skill tests nothing
		return cases, nil
	}
	return append(cases, c), nil
}

func (r record) asCase(owner string) (Case, error) {
	c := Case{Query: cmp.Or(r.Query, r.Prompt, r.Question)}
	if strings.TrimSpace(c.Query) == "" {
		return c, errors.New("it has no query, prompt or question")
	}
	if err := json.Unmarshal(r.Group, &c.Group); err != nil {
		c.Group = string(r.Group) // a number names a group as well
	}

	c.Expected = slices.Concat(names(r.Expected), names(r.ExpectedSkill))
	mustNotTrigger := r.ShouldTrigger != nil && !*r.ShouldTrigger
	expectsNoSkill := c.Expected == nil && string(r.ExpectedSkill) == "null"
	c.Negative = mustNotTrigger || expectsNoSkill
	if owner != "" && (c.Expected == nil || c.Negative) {
		c.Expected = []string{owner}
	}
	if c.Negative {
		return c, nil
	}

	c.Expected = append(c.Expected, names(r.Acceptable)...)
	if len(c.Expected) == 0 {
		return c, errors.New("it names no expected skill")
	}
	return c, nil
}

// names reads a string, or a list of strings.
func names(raw json.RawMessage) []string {
	var list []string
	if err := json.Unmarshal(raw, &list); err != nil {
		var single string
		_ = json.Unmarshal(raw, &single) // anything else names nothing
		list = []string{single}
	}
	return slices.DeleteFunc(list, func(name string) bool { return strings.TrimSpace(name) == "" })
}
