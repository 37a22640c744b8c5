package trial

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2"
)

const checkTypes = "contains, not_contains, regex, not_regex, file_exists, file_not_exists, file_contains, " +
	"tool_used, tool_not_used or tool_order"

// A checkSpec is a check or an expectation as it is written: in knack's spelling, in that of Claude Code's
// graders, or in that of NVIDIA's assertions. A bare string is an expectation.
type checkSpec struct {
	Type, Name, Text, Criteria string
	Weight                     float64
	Arm                        string

	Value, Phrase, Pattern scalar
	Flags, Match           string
	Target                 target

	Path     string
	Exists   *bool
	Contains scalar

	Tool          string
	InputMatch    string `json:"input_match"`
	Min, Max      *int
	Before, After call
}

func (s *checkSpec) UnmarshalJSON(data []byte) error {
	type fields checkSpec
	if data[0] == '"' {
		return json.Unmarshal(data, &s.Text)
	}
	return json.Unmarshal(data, (*fields)(s))
}

// A scalar is text that may be written as a number.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if _, err := strconv.ParseFloat(string(data), 64); err == nil {
		*s = scalar(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// A target is what a pattern is looked for in. It is written as the source alone, or as an object.
type target struct{ Source, Path string }

func (t *target) UnmarshalJSON(data []byte) error {
	type fields target
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Source)
	}
	return json.Unmarshal(data, (*fields)(t))
}

// A call describes calls of a tool. It is written as the tool's name alone, or as an object.
type call struct {
	Tool       string
	InputMatch string `json:"input_match"`
}

func (c *call) UnmarshalJSON(data []byte) error {
	type fields call
	if data[0] == '"' {
		return json.Unmarshal(data, &c.Tool)
	}
	return json.Unmarshal(data, (*fields)(c))
}

// addTo gives a case the check or the expectation.
func (s checkSpec) addTo(c *Case) error {
	if s.Weight < 0 || s.Weight > 1e6 {
		return errors.New("a weight must be between 0 and 1,000,000")
	}
	weight := cmp.Or(s.Weight, 1)

	if s.Type == "" || s.Type == "llm" {
		prose := strings.TrimSpace(cmp.Or(s.Text, s.Criteria))
		if prose == "" {
			return errors.New(`an expectation has no "text"`)
		}
		c.Expectations = append(c.Expectations, Expectation{Text: prose, Weight: weight})
		return nil
	}

	check, err := s.check()
	if err != nil {
		return fmt.Errorf("the check %.40q: %w", cmp.Or(s.Name, s.Type), err)
	}
	if loadsSkills(check.Call.Tool) || loadsSkills(check.Then.Tool) {
		return fmt.Errorf(`the check %.40q is about loading a skill, which only one arm can do, `+
			`so any skill would seem to help; use "should_trigger" instead`, cmp.Or(s.Name, s.Type))
	}
	for _, pattern := range []string{check.Pattern, check.Call.InputMatch, check.Then.InputMatch} {
		if _, err := compile(pattern); err != nil {
			return err
		}
	}
	check.Weight = weight
	check.Text = cmp.Or(s.Text, s.Name, s.describe())
	c.Checks = append(c.Checks, check)
	return nil
}

// loadsSkills reports whether a tool is the one with which knack or a coding agent loads a skill.
func loadsSkills(tool string) bool {
	tool = strings.ToLower(tool)
	return tool == "skill" || tool == "activate_skill" || strings.HasSuffix(tool, "load_skill")
}

// literal returns the text that a check looks for, in any of its spellings.
func (s checkSpec) literal() scalar { return cmp.Or(s.Value, s.Phrase, s.Contains) }

func (s checkSpec) describe() string {
	words := []string{
		s.Type, s.Path, s.Tool, s.InputMatch, s.Before.Tool, s.After.Tool, string(cmp.Or(s.literal(), s.Pattern)),
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func (s checkSpec) check() (Check, error) {
	// "not" may stand anywhere, as in not_contains and file_not_exists.
	kind := strings.ReplaceAll(strings.ToLower(s.Type), "-", "_")
	isNegated := strings.Contains(kind, "not_")
	kind = strings.TrimPrefix(strings.Replace(kind, "not_", "", 1), "output_")

	// A check that names both a file and a text is about that text in that file, whichever its type stresses.
	in := s.Target
	if s.Path != "" && cmp.Or(s.literal(), s.Pattern) != "" {
		in = cmp.Or(in, target{Source: inFile, Path: s.Path})
		if kind == "file" || kind == "file_exists" {
			kind = "file_contains"
		}
	}

	check := Check{Least: 1, Most: math.MaxInt32}
	var err error
	switch kind {
	case "contains", "contains_phrase", "regex", "pattern", "matches", "contains_pattern":
		err = s.fillPattern(&check, in, strings.HasSuffix(kind, "contains") || kind == "contains_phrase")
	case "file_contains":
		err = s.fillPattern(&check, target{Source: inFile, Path: s.Path}, s.Pattern == "")
	case "file_exists", "file":
		check.Kind = fileCheck
		check.Target.Path, err = insidePath(cmp.Or(s.Path, string(s.Value)))
		isNegated = isNegated || s.Exists != nil && !*s.Exists
	case "tool_used", "tool":
		err = s.fillCall(&check)
	case "tool_order":
		check.Kind = orderCheck
		check.Call = s.Before
		check.Then = s.After
		if s.Before.Tool == "" || s.After.Tool == "" {
			err = errors.New(`it needs a tool in "before" and in "after"`)
		}
	default:
		err = errors.New("there is no such type; use " + checkTypes)
	}

	if isNegated || s.Match == "not_contains" {
		check.Least = 0
		check.Most = 0
	}
	return check, err
}

func (s checkSpec) fillPattern(check *Check, in target, isLiteral bool) error {
	check.Kind = patternCheck
	check.Pattern = string(cmp.Or(s.Pattern, s.literal()))
	if check.Pattern == "" {
		return errors.New(`it needs a "value" or a "pattern"`)
	}
	if isLiteral {
		check.Pattern = regexp2.Escape(check.Pattern)
	}
	for _, flag := range "ims" {
		if strings.ContainsRune(s.Flags, flag) {
			check.Pattern = "(?" + string(flag) + ")" + check.Pattern
		}
	}

	if number, isCount := strings.CutPrefix(s.Match, "count:"); isCount {
		count, err := strconv.Atoi(strings.TrimSpace(number))
		if err != nil {
			return fmt.Errorf("%.20q is not a count", number)
		}
		check.Least = count
		check.Most = count
	}

	var err error
	check.Target.Source = cmp.Or(in.Source, inAnswer)
	switch check.Target.Source {
	case inAnswer, inTrace, inFileNames:
	case inFile:
		check.Target.Path, err = insidePath(in.Path)
	default:
		err = fmt.Errorf("the target %.40q is not last_message, trace, files or a file", in.Source)
	}
	return err
}

func (s checkSpec) fillCall(check *Check) error {
	check.Kind = toolCheck
	check.Call = call{Tool: cmp.Or(s.Tool, string(s.Value), s.Name), InputMatch: s.InputMatch}
	if check.Call.Tool == "" {
		return errors.New(`it needs a "tool"`)
	}
	if s.Max != nil {
		check.Most = *s.Max
		check.Least = min(check.Least, check.Most)
	}
	if s.Min != nil {
		check.Least = *s.Min
	}
	return nil
}
