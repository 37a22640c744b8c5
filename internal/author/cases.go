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

const maxCasesBytes = 64 << 20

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

// OwnerOf returns the name and folder of the skill whose evals folder holds a file.
func OwnerOf(path string, limits skill.Limits) (name, folder string) {
	abs, err := filepath.Abs(path)
	if err != nil || filepath.Base(filepath.Dir(abs)) != filepath.Dir(EvalsFile) {
		return "", ""
	}
	folder = filepath.Dir(filepath.Dir(abs))
	s, err := skill.Open(disk.Dir(folder), ".", skill.WithLimits(limits), skill.WithFolderName(filepath.Base(folder)))
	if err != nil {
		return "", ""
	}
	return s.Name, folder
}

// CasesIn reads a file of cases, which may be a pipe.
func CasesIn(path, owner string) ([]Case, error) {
	f, err := os.Open(path)
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxCasesBytes+1))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	if len(data) > maxCasesBytes {
		return nil, fmt.Errorf("%s is over the limit of %s; split it", path, text.Size(maxCasesBytes))
	}
	cases, err := parseCases(path, data, owner)
	if err == nil && cases == nil {
		err = fmt.Errorf(`%s holds no cases; write one on each line: {"query": "...", "expected": "skill-name"}`, path)
	}
	return cases, err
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
	for dec := json.NewDecoder(strings.NewReader(src)); ; {
		start := len(src) - len(strings.TrimLeft(src[dec.InputOffset():], " \t\n"))
		records, err := nextRecords(dec)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			cases, err = appendCases(cases, records, owner)
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.HasSuffix(file, ".json") {
			start = min(int(syntax.Offset), len(src))
		}
		if err != nil {
			return nil, fmt.Errorf(`%s:%d: %w; a case is {"query": "...", "expected": "skill-name"}`, file, 1+strings.Count(src[:start], "\n"), err)
		}
	}
	return cases, nil
}

func nextRecords(dec *json.Decoder) ([]record, error) {
	var raw json.RawMessage
	if err := dec.Decode(&raw); err != nil {
		return nil, err
	}
	if raw[0] != '[' {
		raw = slices.Concat([]byte("["), raw, []byte("]"))
	}
	var records []record
	err := json.Unmarshal(raw, &records)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %s", strings.ToLower(cmp.Or(wrong.Field, "a case")), wrong.Value)
	}
	return records, err
}

func appendCases(cases []Case, records []record, owner string) ([]Case, error) {
	for i, r := range records {
		var err error
		if r.Evals != nil || r.Cases != nil {
			cases, err = appendCases(cases, append(r.Evals, r.Cases...), cmp.Or(owner, r.SkillName))
		} else {
			var c Case
			if c, err = r.asCase(cmp.Or(owner, r.SkillName)); c.Expected != nil {
				cases = append(cases, c)
			}
		}
		if err != nil && len(records) > 1 {
			return nil, fmt.Errorf("case %d: %w", i+1, err)
		} else if err != nil {
			return nil, err
		}
	}
	return cases, nil
}

func (r record) asCase(owner string) (Case, error) {
	c := Case{Query: cmp.Or(r.Query, r.Prompt, r.Question), Negative: r.ShouldTrigger != nil && !*r.ShouldTrigger}
	if strings.TrimSpace(c.Query) == "" {
		return c, errors.New("it has no query, prompt or question")
	}
	if json.Unmarshal(r.Group, &c.Group) != nil {
		c.Group = string(r.Group) // a number names a group as well
	}
	c.Expected = slices.Concat(names(r.Expected), names(r.ExpectedSkill))
	if c.Negative = c.Negative || c.Expected == nil && string(r.ExpectedSkill) == "null"; owner != "" && (c.Expected == nil || c.Negative) {
		c.Expected = []string{owner}
	}
	if c.Negative {
		return c, nil
	}
	if c.Expected = append(c.Expected, names(r.Acceptable)...); len(c.Expected) == 0 {
		return c, errors.New("it names no expected skill")
	}
	return c, nil
}

// names reads a string, or a list of them.
func names(raw json.RawMessage) []string {
	var list []string
	if json.Unmarshal(raw, &list) != nil {
		list = make([]string, 1)
		_ = json.Unmarshal(raw, &list[0]) // anything else names nothing
	}
	return slices.DeleteFunc(list, func(name string) bool { return strings.TrimSpace(name) == "" })
}
